"""Readers turn one log format each into trajectories.

A reader is a module, or any object, with the two functions of `Reader`. A package adds one under the
entry point group `wakeline.readers`.
"""

from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.reader import NoRunError, Reader

__all__ = ["AgentBuilder", "NoRunError", "Reader", "RunBuilder", "Source"]
