"""Figures that may be missing, as reports spell them."""

MISSING = "–"


def decimal(value: float | None, places: int = 2) -> str:
    return MISSING if value is None else f"{value:z.{places}f}"


def percent(share: float | None, places: int = 0) -> str:
    return MISSING if share is None else f"{share:z.{places}%}"


def money(dollars: float | None) -> str:
    """`$0.42`, `$1,250`, and `<$0.01` so that a trifle does not read as nothing."""
    if dollars is None:
        return MISSING
    if 0 < dollars < 0.005:
        return "<$0.01"
    return f"{'-' * (dollars < 0)}${abs(dollars):,.{0 if abs(dollars) >= 100 else 2}f}"
