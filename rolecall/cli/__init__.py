"""The `rolecall` command. Its modules import torch only inside the commands that need it."""

import logging
import os
import sys
from collections.abc import Sequence

import typer

from rolecall_core.errors import RolecallError

from . import convert, demo, evaluate, extract, inspect, score, train

app = typer.Typer(
    help="Turn text into events: what happened, the word that says so, and who fills each role.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={
        "token_normalize_func": lambda flag: flag.replace("_", "-"),
        "help_option_names": ["-h", "--help"],
    },
)
app.command()(demo.demo)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(train.train)
for command in extract.extract, evaluate.evaluate, score.score, convert.convert, inspect.inspect:
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, with notes on standard error and a user's mistake as one message."""
    # Loading reports list a backbone's unused heads as if they were faults. Real faults raise errors here.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    # PyTorch then asks Linux for huge pages. Faulting in small ones takes a quarter of a small model's training step.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logger = logging.getLogger("rolecall")
    handler = logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        app(arguments, prog_name="rolecall")
    except (RolecallError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
