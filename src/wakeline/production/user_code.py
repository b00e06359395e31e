"""The team's own functions: loading one by name, and running scorers on a trace."""

import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, reduce
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt
from wakeline.production.model.event import Event


def load_function(name: str) -> Callable[..., Any]:
    """`package.module:function`, also from the current folder, or `path/file.py:function`."""
    home, _, attribute = name.rpartition(":")
    if not home or not attribute:
        raise WakelineError(f"'{name}' names no function. Write module:function or file.py:function.")
    try:
        module = _from_file(Path(home).absolute()) if home.endswith(".py") else _from_module(home)
        function: Any = reduce(getattr, attribute.split("."), module)
    except (Exception, SystemExit) as error:
        raise WakelineError(
            f"Cannot load {name}: {type(error).__name__}: {excerpt(str(error), 200)}"
        ) from error
    if not callable(function):
        raise WakelineError(f"{name} is not a function.")
    loaded: Callable[..., Any] = function
    return loaded


def _from_module(name: str) -> ModuleType:
    _make_importable(Path.cwd())
    return import_module(name)


@cache
def _from_file(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"wakeline_user_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError(f"{path} is not a Python file")
    _make_importable(path.parent)
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _make_importable(folder: Path) -> None:
    # Last, so that a file there cannot stand in for an installed package.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


Scorer = Callable[[Sequence[Event]], float | None]


def scores_of(
    events: Sequence[Event], scorers: Mapping[str, Scorer], note: Callable[[str], None]
) -> dict[str, float]:
    """A scorer that fails, or gives no number from 0 to 1, costs that one score and is noted."""
    scores = {}
    for name, scorer in scorers.items():
        try:
            value = scorer(events)
            score = None if value is None else float(value)
        except Exception as error:
            note(f"The scorer {excerpt(name)} raised {type(error).__name__}, and gave no score")
            continue
        if score is not None and 0 <= score <= 1:
            scores[name] = score
        elif score is not None:
            note(f"The scorer {excerpt(name)} gave a number that is not between 0 and 1, which was left out")
    return scores
