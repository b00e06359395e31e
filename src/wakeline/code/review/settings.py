"""The `[review]` table. Rules, exclusions and contracts come from `[audit]`."""

from typing import Annotated

from msgspec import Meta, Struct

from wakeline.code.settings import AuditSettings, Limit


class Limits(Struct, frozen=True):
    """The `[review.limits]` table."""

    modules_touched: Annotated[Limit, Meta(description="The most source modules to change at once.")] = 8
    call_depth: Annotated[Limit, Meta(description="The most functions in a new or deepened call chain.")] = 6
    new_cycles: Annotated[Limit, Meta(description="The most import cycles to create or enlarge.")] = 0
    longest_new_function: Annotated[
        Limit, Meta(description="The most code lines in a function that is added or grows.")
    ] = 45


class ReviewSettings(Struct, frozen=True):
    """The `[review]` table."""

    base: Annotated[
        str | None, Meta(description="What changes are compared with. Default: the default branch.")
    ] = None
    limits: Annotated[Limits, Meta(description="The highest signature values that are no breach.")] = Limits()
    limits_from_history: Annotated[
        bool, Meta(description="Take the limits from the repository's own past changes.")
    ] = False
    fail_on: Annotated[
        tuple[str, ...],
        Meta(
            description="Exit 1 on a verdict, a breached value, or new findings of a severity, level or rule."
        ),
    ] = ()


class Policy(Struct, frozen=True):
    """All the settings that judge a change."""

    audit: AuditSettings
    review: ReviewSettings
