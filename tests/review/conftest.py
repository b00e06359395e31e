import pytest

from tests.review.repository import Repository
from wakeline.api.review import review_edits


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "shop", {"shop/__init__.py": "", "shop/cart.py": "RATE = 1\n"})


@pytest.fixture
def rules(tmp_path):
    """The rules that find something between two versions, as the guard asks."""

    def run(before, after):
        for path, text in after.items():
            (tmp_path / "app" / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "app" / path).write_text(text)
        earlier = {path: before[path].encode() if path in before else None for path in before | after}
        return [finding.rule for finding in review_edits(tmp_path / "app", earlier, cache=False)]

    return run
