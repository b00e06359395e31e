from pathlib import Path

from tests.release.surface import surface
from tools import reference


def test_all_that_the_released_manual_shows_is_still_there():
    shown = Path(__file__).with_name("surface.txt").read_text().splitlines()
    assert sorted(set(shown).difference(surface())) == []


def test_the_reference_is_current():
    written = {page.name: page.read_text(encoding="utf-8") for page in reference.FOLDER.iterdir()}
    assert written == reference.pages(), "Run: make reference"
