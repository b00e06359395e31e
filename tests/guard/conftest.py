import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.guard.sessions import Session
from wakeline.guard.hook import state_folder
from wakeline.guard.install import install

CART = "def total(prices):\n    return sum(prices)\n"
TEST = """\
from cart import total


def test_total():
    assert total([1, 2]) == 3
    assert total([]) == 0
"""


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)
    return done.stdout.decode()


def services():
    """The guard's processes of this test, known by the scratch home that they run in."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if "wakeline.guard.service" in process.cmdline() and Path(process.cwd()) == Path(state_folder()):
                found.append(process)
    return found


@pytest.fixture(autouse=True)
def no_service_is_left(scratch_home):
    yield
    for process in services():
        process.kill()


@pytest.fixture
def project(tmp_path):
    """A synthetic repository with one module and its test, all committed."""
    folder = tmp_path / "shop"
    folder.mkdir()
    files = {"cart.py": CART, "test_cart.py": TEST, "notes.txt": "notes\n", ".gitignore": "__pycache__\n"}
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Start")
    return folder


@pytest.fixture
def start(project):
    """Starts a session in the project, with the guard installed."""
    install(["claude"], None)
    return partial(Session, project)
