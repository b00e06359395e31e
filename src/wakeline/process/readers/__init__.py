"""Readers turn one log format each into trajectories.

A reader is a module, or any object, with the two functions of `Reader`. A package adds one under the
entry point group `wakeline.readers`.
"""

from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder, bill
from wakeline.process.readers.base.profile import Home, Profile
from wakeline.process.readers.base.reader import NoRunError, Parser, Reader
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Usage

__all__ = [
    "AgentBuilder",
    "Home",
    "NoRunError",
    "Parser",
    "Profile",
    "Reader",
    "RunBuilder",
    "Source",
    "Usage",
    "bill",
]
