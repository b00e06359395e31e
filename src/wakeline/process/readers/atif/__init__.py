"""Harbor's Agent Trajectory Interchange Format, and published runs that wrap it."""
