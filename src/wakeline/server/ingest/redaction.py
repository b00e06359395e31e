"""What may be kept of a payload: all but its secrets, or only its shape."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from wakeline.core.masking import MASK, mask_secrets
from wakeline.core.secrets import names_a_secret
from wakeline.formats.genai_calls import bounded
from wakeline.formats.otlp import LogRecord, Span, SpanEvent

Redact = Callable[[Any], Any]
# Names and short values repeat from span to span.
_SHORT = 200
_mask_short = lru_cache(4096)(mask_secrets)
_NAMES_KEPT = 4096
_harmless_names: set[str] = set()  # that neither hold a secret nor name one
# Masking one text holds the interpreter, and with it every other request, so its length is bounded.
_LONGEST_TEXT = 1_000_000
_LONGEST_SECRET = 1000
# Fields that say what kind of work was done, not on what. A shape keeps their values.
_STRUCTURE = frozenset(
    {
        *("service.name", "service.version", "gen_ai.operation.name", "openinference.span.kind"),
        *("gen_ai.tool.name", "tool.name", "gen_ai.request.model", "llm.model_name", "error.type"),
        *("gen_ai.evaluation.name", "wakeline.kind", "wakeline.name", "wakeline.status"),
    }
)


def mask_text(text: str) -> str:
    return _mask_short(text) if len(text) <= _SHORT else _mask_long(text)


def _mask_long(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return mask_secrets(text)
    # A secret that the cut goes through may not be recognised, so the end goes too.
    return f"{mask_secrets(text[:_LONGEST_TEXT])[:-_LONGEST_SECRET]}… [cut from {len(text):,} characters]"


@lru_cache(4096)
def _field(name: str) -> tuple[str, bool]:
    return mask_secrets(name), names_a_secret(name)


def masked(value: Any) -> Any:
    """A JSON value with its secrets masked."""
    kind = type(value)
    if kind is str:
        return _mask_short(value) if len(value) <= _SHORT else _mask_long(value)
    if kind is list:
        return [masked(item) for item in value]
    return _masked_fields(value) if kind is dict else value


def _masked_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if not _harmless_names.issuperset(fields):
        return _masked_with_names(fields)
    kept = fields.copy()
    for name, value in fields.items():
        if (kind := type(value)) is str:
            kept[name] = _mask_short(value) if len(value) <= _SHORT else _mask_long(value)
        elif kind is list or kind is dict:
            kept[name] = masked(value)
    return kept


def _masked_with_names(fields: dict[str, Any]) -> dict[str, Any]:
    kept = {}
    for name, value in fields.items():
        shown, secret = _field(name if len(name) <= _SHORT else _mask_long(name)[:_SHORT])
        if secret and _could_be_secret(name, value):
            kept[shown] = MASK
        else:
            kept[shown] = masked(value)
        if shown == name and not secret and len(_harmless_names) < _NAMES_KEPT:
            _harmless_names.add(name)
    return kept


def _could_be_secret(name: str, value: Any) -> bool:
    is_measure = isinstance(value, int | float) and name.lower().endswith("token")  # time_to_first_token
    return bool(value) and value is not True and not is_measure


def shape(value: Any) -> Any:
    """A JSON value's field names, lists and nulls, with each text and number replaced by its type."""
    match bounded(value):
        case dict() as fields:
            return {
                mask_text(name): masked(item) if name in _STRUCTURE else shape(item)
                for name, item in fields.items()
            }
        case list() as items:
            return [shape(item) for item in items]
        case str() as text:
            return text and f"<text of {len(text)}>"
        case bool():
            return "<boolean>"
    return None if value is None else "<number>"


REDACTIONS: dict[str, Redact] = {"masked": masked, "shape": shape}


def redacted(record: Span | LogRecord, redact: Redact, resource: dict[str, Any]) -> Span | LogRecord:
    """The record as it is stored. `resource` is its own, already redacted, which many records share."""
    name, attributes = mask_text(record.name), redact(record.attributes)
    if isinstance(record, LogRecord):
        return replace(record, name=name, attributes=attributes, resource=resource, body=redact(record.body))
    return replace(
        record,
        name=name,
        scope=mask_text(record.scope),
        attributes=attributes,
        resource=resource,
        status_message=record.status_message and str(redact(record.status_message)),
        events=record.events
        and [SpanEvent(mask_text(item.name), item.time, redact(item.attributes)) for item in record.events],
    )
