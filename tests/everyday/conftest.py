import pytest

from examples import sessions


@pytest.fixture(scope="session")
def weeks(tmp_path_factory):
    """The three synthetic weeks of the examples."""
    folder = tmp_path_factory.mktemp("weeks")
    sessions.main(folder)
    return folder


@pytest.fixture
def own_logs(scratch_home):
    """Where a bare command looks."""
    return scratch_home / ".claude/projects/-srv-shop"
