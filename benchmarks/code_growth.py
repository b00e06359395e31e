"""`audit` and `review` on synthetic input that is hard for them, at the usual size and at ten times that."""

from benchmarks.measure import WAKELINE, WORK, measure, report
from benchmarks.review_verdicts import commit, new_repository

_STEPS = 12


def _near_copies(count):
    def step(number, at):
        return f"    t = g{at}(t, a[{at}])\n" if number >> at & 1 else f"    t += [b.h(a, {at})]\n"

    bodies = ("".join(step(number, at) for at in range(_STEPS)) for number in range(count))
    return {
        "a.py": "".join(f"def f{n}(a, b):\n    t = []\n{body}    return t\n" for n, body in enumerate(bodies))
    }


def _namesakes(count):
    return {
        f"m{n}.py": f"def load():\n    return {n}\n\ndef run():\n    return load()\n" for n in range(count)
    }


def _table(count):
    return {
        "a.py": "DATA = [\n" + "".join(f"    ({n}, 'name {n}', {n / 2}),\n" for n in range(count)) + "]\n"
    }


def _cost(command, files):
    folder = new_repository(WORK / "code-growth")
    (folder / "main.py").write_text("x = 1\n")
    commit(folder)
    for name, text in files.items():
        (folder / name).write_text(text)
    return measure([*WAKELINE, command, "--no-cache", "--format", "json"], repeat=1, cwd=folder)


def main():
    for name, command, make, count in (
        ("near-copies", "audit", _near_copies, 300),
        ("modules whose functions share names", "review", _namesakes, 100),
        ("rows of a table", "audit", _table, 60_000),
    ):
        usual, large = (_cost(command, make(size)) for size in (count, 10 * count))
        report(f"{command}, {count:,} {name}", usual)
        report(
            "  ten times that", f"{large}; {large.cpu_seconds / usual.cpu_seconds:.1f} times the CPU", "10"
        )


if __name__ == "__main__":
    main()
