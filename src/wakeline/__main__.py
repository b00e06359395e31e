"""Where the `wakeline` command starts. Only a subcommand pays for loading the option parser."""

import gc
import os
import sys

from wakeline.cli.overview import overview
from wakeline.core.version import VERSION

_INTERRUPTED = 130
# Imports and our models form few cycles, so frequent collections only cost time.
_OBJECTS_PER_COLLECTION = 100_000


def main() -> None:
    try:
        if sys.argv[1:2] == ["--version"]:
            _answer(f"wakeline {VERSION}\n")
        elif sys.argv[1:2] in (["--help"], ["-h"]):
            _answer(overview())
        else:
            gc.set_threshold(_OBJECTS_PER_COLLECTION)
            from wakeline.cli.app import run

            run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


def _answer(text: str) -> None:
    try:
        os.write(1, text.encode())
    except BrokenPipeError:
        pass
    except OSError as error:
        print(f"wakeline: Cannot write to standard output: {error.strerror}.", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
