"""The time that the guard's hooks take: early and late in a session, and at the end of a change to Django."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.audit import django
from benchmarks.measure import report
from benchmarks.review import FILES, edit, repository
from tests.guard.conftest import services
from tests.guard.sessions import Session
from wakeline.guard.install import install

_CALLS, _TIMED = 2000, 100
_SETTLING_SECONDS = 30


class _TimedSession(Session):
    def __init__(self, folder):
        self.seconds = []
        super().__init__(folder)

    def hook(self, event, **fields):
        started = time.perf_counter()
        said = super().hook(event, **fields)
        self.seconds.append(time.perf_counter() - started)
        return said

    def work(self, number):
        """A read, an edit, a failing and a passing test in turn."""
        name = f"part{number // 4}.py"
        match number % 4:
            case 0:
                self.run(f"cat {name}", "".join(f"value_{number}_{line} = {line}\n" for line in range(100)))
            case 1:
                self.edit(name, "", f"value = {number}\n")
            case 2:
                self.run(f"pytest test_{name}", f"FAILED test_{name} - assert {number} == 0", code=1)
            case 3:
                self.run(f"pytest --lf test_{name}", "3 passed")


def _bare_python():
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "pass"], check=True)
    return time.perf_counter() - started


def _per_call(folder):
    """The three are timed in turns, so that a busy machine slows them alike."""
    late = _TimedSession(folder)
    for number in range(_CALLS):
        late.work(number)
    late.seconds, early, bare = [], [], []
    for number in range(_TIMED):
        young = _TimedSession(folder)
        for step in range(10 + number % 4):
            young.work(step)
        early += young.seconds[-2:]
        late.work(_CALLS + number)
        bare += [_bare_python(), _bare_python()]
    report("python -c pass", f"{1000 * median(bare):.1f} ms")
    for name, seconds in (("10", early), (f"{_CALLS:,}", late.seconds)):
        figure = f"{1000 * median(seconds):.1f} ms, {median(seconds) / median(bare):.2f} times"
        report(f"a hook with its shell, at call {name}", figure, "at most 2.5 times")


def _at_the_end(package):
    folder, seconds, cpu = repository(package), [], []
    for variant in range(5):
        edit(package, folder, 2 * variant)
        session = _TimedSession(folder)
        for name in FILES:
            session.edit(f"django/{name}", "", "")
        edit(package, folder, 2 * variant + 1)
        time.sleep(_SETTLING_SECONDS / (1 + 5 * variant))  # the model's time, in which the cache is filled
        (service,) = services()
        before = sum(service.cpu_times()[:2])
        session.end()
        cpu.append(sum(service.cpu_times()[:2]) - before)
        seconds.append(session.seconds[-1])
    figure = f"{median(seconds):.2f} s ({median(cpu):.2f} s CPU; the first {seconds[0]:.2f} s)"
    report("the check at the end, ten files of Django", figure, "under 1 s")


def main():
    package = django()
    with tempfile.TemporaryDirectory() as home:
        for name in [name for name in os.environ if name.startswith(("XDG_", "CLAUDE_", "PYTHONDONT"))]:
            del os.environ[name]
        os.environ |= {"HOME": home, "WAKELINE_CACHE_DIR": f"{home}/cache"}
        install(["claude"], None)
        (folder := Path(home, "shop")).mkdir()
        try:
            _per_call(folder)
            _at_the_end(package) if package else report("the check at the end", "Django did not install")
        finally:
            for service in services():
                service.kill()


if __name__ == "__main__":
    main()
