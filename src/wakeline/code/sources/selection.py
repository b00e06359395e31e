"""Sorting a tree's files into those to parse, those to consult and those to leave out."""

from msgspec.structs import replace

from wakeline.code.settings import AuditSettings
from wakeline.code.sources.kinds import (
    ending_of,
    foreign_file,
    foreign_folder,
    is_relevant,
    path_matcher,
    unread_language,
)
from wakeline.code.sources.manifests import TEMPLATES
from wakeline.code.sources.tree import SourceFile, Tree, is_within
from wakeline.core.skipped import Skipped

NOT_READ = "is not read"
_EXCLUDED = "excluded in the settings"
_MAY_USE_OWN_CODE = (_EXCLUDED, "generated", "a translation")
_FAULTS = ("syntax error", "cannot be read", "unknown encoding", "larger than")


def is_fault(entry: Skipped) -> bool:
    """Whether the file should have been read, and could not be."""
    is_video = entry.path.endswith(".ts")  # MPEG streams have the ending too
    return entry.reason.startswith(_FAULTS) or (entry.reason.startswith("not text") and not is_video)


def is_blind_spot(entry: Skipped) -> bool:
    """Whether it is the project's own code, and nothing is known of it."""
    return is_fault(entry) or entry.reason.endswith(NOT_READ)


class Selection:
    """A tree's files, sorted by what is done with them."""

    def __init__(self, tree: Tree, settings: AuditSettings) -> None:
        self.sources: list[SourceFile] = []
        self.others: dict[str, SourceFile] = {}
        self.left_out: dict[str, Skipped] = {}  # by the file's path; a folder's files share an entry
        self._tree = tree
        self._paths = {file.path for file in tree.files}
        self._folders: dict[str, Skipped | None] = {"": None}
        self._is_excluded = path_matcher(settings.exclude)
        self._is_included = path_matcher(settings.include)
        for file in sorted(tree.files, key=lambda file: file.path):
            if is_relevant(file.path) or self._was_asked_for(file.path):
                self._place(file)

    def _was_asked_for(self, path: str) -> bool:
        """A hidden file is read if the hidden part of its path was named."""
        return any(
            place and is_within(path, place) and "/." not in path[len(place) :] for place in self._tree.focus
        )

    def _place(self, file: SourceFile) -> None:
        reason = self._reason(file.path)
        if language := unread_language(file.path):
            self.left_out[file.path] = reason or Skipped(file.path, f"{language} {NOT_READ}")
            if file.path.endswith(TEMPLATES):
                self.others[file.path] = file
        elif not ending_of(file.path):
            if reason is None:
                self.others[file.path] = file
        elif reason is None:
            self.sources.append(file)
        else:
            self.left_out[file.path] = reason
            if reason.reason in _MAY_USE_OWN_CODE:
                self.sources.append(replace(file, words_only=True))

    def _reason(self, path: str) -> Skipped | None:
        if self._is_excluded(path):
            return Skipped(path, _EXCLUDED)
        if self._is_included(path) or path in self._tree.focus:
            return None
        why = foreign_file(path, self._paths)
        return self._folder_reason(path.rpartition("/")[0]) or (Skipped(path, why) if why else None)

    def _folder_reason(self, folder: str) -> Skipped | None:
        unknown = []
        while folder not in self._folders:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        reason = self._folders[folder]
        for folder in reversed(unknown):
            was_named = any(is_within(place, folder) for place in self._tree.focus)
            if reason is None and not was_named and (why := foreign_folder(folder, self._paths)):
                reason = Skipped(f"{folder}/", why)
            self._folders[folder] = reason
        return reason
