"""The `fastclust` command."""

import sys

from .._runtime.extras import require


def main() -> None:
    """Run the command line, or say in one line how to install it."""
    try:
        require("click", "cli")
    except ImportError as error:
        sys.exit(f"Error: {error}")
    from .commands import program

    program(prog_name="fastclust")
