"""Findings while the agent runs: its hooks ask a resident process, which holds each session."""
