"""From a vendor's tool names and shell lines to operations."""

from wakeline.process.operations.annotation import annotate, pending_call
from wakeline.process.operations.names import offered_kinds, tool_kind

__all__ = ["annotate", "offered_kinds", "pending_call", "tool_kind"]
