"""What the database and the storage folders share: many sessions, some of them children of others."""

from collections.abc import Callable, Iterable, Iterator

from wakeline.process.readers.base.source import Source
from wakeline.process.readers.delegation import adopt
from wakeline.process.readers.opencode.records import Entry, Session
from wakeline.process.readers.opencode.session import read_session
from wakeline.process.trajectory import Trajectory


def top_sessions(sessions: list[Session]) -> list[Session]:
    ids = {session.id for session in sessions}
    return [session for session in sessions if session.parent not in ids or session.parent == session.id]


def read_store(
    source: Source, format: str, sessions: list[Session], messages: Callable[[str], Iterable[Entry]]
) -> Iterator[Trajectory]:
    children: dict[str | None, list[Session]] = {}
    for session in sessions:
        if session.parent != session.id:
            children.setdefault(session.parent, []).append(session)
    by_id = {session.id: session for session in sessions}
    for top in (
        [by_id[id] for id in source.sessions if id in by_id] if source.sessions else top_sessions(sessions)
    ):
        family = [top]
        for member in family:
            family.extend(children.pop(member.id, ()))
        run, *subagents = (read_session(source, format, member, messages(member.id)) for member in family)
        adopt(run, subagents)
        yield run
