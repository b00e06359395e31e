"""Factory's Droid."""

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Profile

SETTINGS = ".settings.json"
PROFILES = (
    Profile(
        name="droid",
        title="Factory Droid",
        own_formats=("droid",),
        homes=(Home("~/.factory", "sessions", ("FACTORY_DIR",), ".jsonl"),),
        is_sidecar=lambda path: path.name.endswith((SETTINGS, f"{SETTINGS}.bak")),
        tools={Kind.NETWORK: "fetch_url", Kind.ASK: "exit_spec_mode"},
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
