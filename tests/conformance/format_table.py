"""The table of docs/formats.md, from the readers. Run this module to write it."""

import re
from pathlib import Path

from wakeline.process.readers.registry import profile_of, readers
from wakeline.process.trajectory import Gap

PAGE = Path(__file__).parents[2] / "docs/formats.md"
_GAPS = {
    Gap.RESULTS: "tool results and failures",
    Gap.EXIT_CODES: "exit codes",
    Gap.READS: "what the model read",
    Gap.COMPACTION: "compactions",
    Gap.REFUSALS: "refusals",
}


def _places(profile):
    places = dict.fromkeys(f"`{f'{home.root}/{home.inside}'.rstrip('/')}`" for home in profile.homes)
    variables = dict.fromkeys(f"`{name}`" for home in profile.homes for name in home.variables)
    return ", ".join(places) + f" ({', '.join(variables)})" * bool(variables)


def _row(format):
    profile = profile_of(format.agent)
    lacks = ", ".join(filter(None, [*map(_GAPS.get, format.gaps), format.lacks]))
    return f"| `{format.name}` | {profile.title} | {format.found or _places(profile)} | {lacks} |\n"


def current_page():
    formats = [format for reader in readers() for format in getattr(reader, "FORMATS", ())]
    formats.sort(key=lambda format: (not profile_of(format.agent).homes, format.name))
    table = "| Format | Agent | Where it is found | What it cannot show |\n|---|---|---|---|\n"
    table += "".join(map(_row, formats))
    return re.sub(r"(?s)(?<=`\. -->\n).*(?=<!-- End)", lambda _: f"\n{table}\n", PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page())
