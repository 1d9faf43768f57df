"""The `rolecall` command. Its modules import torch only inside the commands that need it."""

import logging
import os
import sys
from collections.abc import Sequence

import typer

from rolecall.extraction.process import tune_process
from rolecall_core.errors import RolecallError

from . import (
    analyze,
    convert,
    demo,
    evaluate,
    explain,
    extract,
    inspect,
    label,
    report,
    score,
    suggest,
    sweep,
    train,
    view,
)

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
app.command("train", cls=train.RecipeCommand, context_settings=train.OPEN_FLAGS)(train.train)
app.command(cls=sweep.ListCommand, context_settings=train.OPEN_FLAGS)(sweep.sweep)
app.command()(label.label)
for command in extract.extract, suggest.suggest, evaluate.evaluate, score.score, convert.convert, inspect.inspect:
    app.command()(command)
for page in view.view, analyze.analyze, explain.explain, report.report:
    app.command()(page)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, with notes on standard error and a user's mistake as one message."""
    # Loading reports list a backbone's unused heads as if they were faults. Real faults raise errors here.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    tune_process()
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logger = logging.getLogger("rolecall")
    handler = logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    try:
        app(arguments, prog_name="rolecall")
    except (ValueError, OSError) as error:
        # A checkpoint's own code has its own copy of the class.
        if not isinstance(error, RolecallError | OSError) and type(error).__name__ != RolecallError.__name__:
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
