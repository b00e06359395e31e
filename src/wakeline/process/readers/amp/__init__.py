"""Amp."""

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Profile, Role

PROFILES = (
    Profile(
        name="amp",
        title="Amp",
        own_formats=("amp",),
        homes=(Home("<data>/amp", "threads", ("AMP_DATA_DIR",)),),
        tools={
            Role.VIEWER: "look_at read_thread",
            Kind.SEARCH: "finder",
            Kind.WRITE: "undo_edit format_file",
            Kind.INSPECT: "get_diagnostics",
            Kind.NETWORK: "read_web_page",
            Kind.DELEGATE: "oracle librarian",
            Kind.PLAN: "mermaid",
        },
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
