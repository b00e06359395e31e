"""Where the `wakeline` command starts. Only a subcommand pays for loading the option parser."""

import sys

from wakeline.cli.overview import overview
from wakeline.core.version import VERSION


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["--version"]:
        print(f"wakeline {VERSION}")
    elif arguments[:1] in (["--help"], ["-h"]):
        print(overview(), end="")
    else:
        from wakeline.cli.app import run

        run()


if __name__ == "__main__":
    main()
