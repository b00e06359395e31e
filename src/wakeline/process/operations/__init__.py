"""From a vendor's tool names and shell lines to operations."""

from wakeline.process.operations.annotation import annotate
from wakeline.process.operations.names import offered_kinds, tool_kind

__all__ = ["annotate", "offered_kinds", "tool_kind"]
