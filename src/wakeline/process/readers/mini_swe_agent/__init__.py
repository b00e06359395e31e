"""mini-swe-agent."""

from wakeline.process.readers.base.profile import Profile

PROFILES = (Profile(name="mini-swe-agent", title="mini-swe-agent", fresh_shell=True),)
