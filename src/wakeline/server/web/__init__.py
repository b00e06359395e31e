"""What people and programs read: the dashboard, the API, and who may ask."""
