"""Aider, which keeps a chat history in each repository."""

from wakeline.process.readers.base.profile import Home, Profile

HISTORY = ".aider.chat.history.md"
PROFILES = (
    Profile(
        name="aider",
        title="Aider",
        own_formats=("aider",),
        homes=(Home(f"~/{HISTORY}", variables=("AIDER_CHAT_HISTORY_FILE",)),),
        project_files=(HISTORY,),
        is_sidecar=lambda path: path.name == ".aider.input.history" or ".aider.tags." in path.parent.name,
        instructions="CONVENTIONS.md",
        fresh_shell=True,
    ),
)
