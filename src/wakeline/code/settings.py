"""The `[audit]` table."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Severity = Literal["info", "warning", "error"]
Limit = Annotated[int, Meta(ge=0)]
COGNITIVE_LIMIT = 15


class RuleSettings(Struct, frozen=True):
    """One table under `[audit.rules]`."""

    enabled: Annotated[bool | None, Meta(description="Switch the rule on or off.")] = None
    limit: Annotated[Limit | None, Meta(description="The highest value that is no finding.")] = None
    cognitive_limit: Annotated[
        Limit | None,
        Meta(description="For `high_complexity`: the highest cognitive complexity that is no finding (15)."),
    ] = None
    severity: Annotated[Severity | None, Meta(description="The severity of the rule's findings.")] = None
    exclude: Annotated[
        tuple[str, ...], Meta(description="Paths that this rule leaves alone, as in `.gitignore`.")
    ] = ()


class Contract(Struct, frozen=True):
    """One `[[audit.contracts]]` table."""

    type: Annotated[
        Literal["layers", "forbidden", "independent", "limit"], Meta(description="The kind of contract.")
    ]
    name: Annotated[str, Meta(description="What findings call the contract.")] = ""
    layers: Annotated[
        tuple[str, ...],
        Meta(description="For `layers`: from the highest down. `a | b` share a layer and are independent."),
    ] = ()
    modules: Annotated[
        tuple[str, ...],
        Meta(description="The modules that the contract binds, as dotted names or paths; `*` is one part."),
    ] = ()
    forbidden: Annotated[
        tuple[str, ...], Meta(description="For `forbidden`: own or outside modules not to be imported.")
    ] = ()
    metric: Annotated[str, Meta(description="For `limit`: a rule that has a limit, or `cognitive`.")] = ""
    max: Annotated[Limit | None, Meta(description="For `limit`: the highest value allowed.")] = None
    indirect: Annotated[bool, Meta(description="Whether a chain of imports breaks the contract too.")] = True
    type_imports: Annotated[bool, Meta(description="Whether type-only imports count.")] = True
    allow: Annotated[
        tuple[str, ...], Meta(description="Imports that are let through, each as `importer -> imported`.")
    ] = ()


class AuditSettings(Struct, frozen=True):
    """The `[audit]` table."""

    select: Annotated[
        tuple[str, ...], Meta(description="The rules to run: names, levels, `default` or `all`.")
    ] = ("default",)
    ignore: Annotated[tuple[str, ...], Meta(description="Rules or levels not to run.")] = ()
    exclude: Annotated[
        tuple[str, ...],
        Meta(description="Paths to leave out, as in `.gitignore`, from the top of the project."),
    ] = ()
    include: Annotated[
        tuple[str, ...], Meta(description="Paths to audit although their names look vendored or built.")
    ] = ()
    include_tests: Annotated[bool, Meta(description="Report findings in test files too.")] = False
    library: Annotated[
        bool | None,
        Meta(description="Whether outside code may use the public names. Default: judged from the layout."),
    ] = None
    entry_points: Annotated[
        tuple[str, ...],
        Meta(description="Modules or definitions that are used from outside, as dotted names with `*`."),
    ] = ()
    baseline: Annotated[
        str | None, Meta(description="A file of accepted findings, from the settings file's folder.")
    ] = None
    fail_on: Annotated[
        tuple[str, ...],
        Meta(description="Exit 1 on findings of these severities (or worse), levels or rules."),
    ] = ()
    rules: Annotated[dict[str, RuleSettings], Meta(description="Settings per rule.")] = {}
    contracts: Annotated[tuple[Contract, ...], Meta(description="The architecture to hold to.")] = ()
