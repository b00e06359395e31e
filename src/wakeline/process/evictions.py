"""Noticing that old results have left the context, also where the log has no mark for it."""

from wakeline.process.trajectory import Compaction, Event, Turn

_KEPT_SHARE, _LEAST_DROP = 0.85, 15_000  # tokens


class EvictionWatcher:
    """Follows one agent. Plug-ins and harnesses prune in silence, and only the next prompt's size tells."""

    def __init__(self) -> None:
        self._context = 0
        self._model: str | None = None

    def update(self, event: Event) -> bool:
        """Whether what came before `event` may be gone."""
        if type(event) is Compaction:
            self._context = 0
            return event.evicted is None
        if not (type(event) is Turn and event.context_tokens):
            return False
        before = self._context if event.model == self._model else 0
        self._context, self._model = event.context_tokens, event.model
        return self._context < min(before * _KEPT_SHARE, before - _LEAST_DROP)
