"""The `rolecall` program."""

import atexit
import os
import sys


def run() -> None:
    atexit.register(_leave)  # Registered before those of any library, it runs after them.
    try:
        from .cli import main

        main()
    except BaseException as stop:
        if not isinstance(stop, SystemExit) or stop.code:
            atexit.unregister(_leave)
        raise


def _leave() -> None:
    """Python would go on to take torch and transformers apart, which takes a fifth of a short run."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    run()
