"""Joining runs to their tasks and outcomes."""
