"""Telling webhooks of incidents."""
