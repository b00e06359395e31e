"""Joining the findings of a review to the agent calls that wrote their lines."""

from wakeline.joins.authorship.logs import Logs
from wakeline.joins.authorship.tracing import trace

__all__ = ["Logs", "trace"]
