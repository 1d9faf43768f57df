"""`rolecall demo`."""

import logging
import tempfile
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

import rolecall
from rolecall.data import read_corpus

from .event_table import print_events

logger = logging.getLogger("rolecall")

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS = 8


def demo(
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", help="A new folder in which to keep the model.")
    ] = None,
) -> None:
    """Train a small model on the bundled news sample, and show what it finds in sentences that it has never seen."""
    from rolecall.training.run import Run, train

    logger.info("The sample is model-written and model-labelled, so its scores are no benchmark.")
    with (
        resources.as_file(resources.files("rolecall") / "samples") as samples,
        tempfile.TemporaryDirectory() as scratch,
    ):
        folder = output_dir or Path(scratch)
        train(
            Run(
                "rose", read_corpus(samples / "news_en.jsonl"), folder, BACKBONE, arguments={"num_train_epochs": EPOCHS}
            )
        )
        texts = (samples / "news_en_unseen.txt").read_text(encoding="utf-8").splitlines()
        print()
        print_events(rolecall.load(folder)(texts))
    if output_dir is None:
        logger.info("The model was not kept. To keep it, run `rolecall demo --output-dir FOLDER`.")
    else:
        logger.info('Try your own text: rolecall extract %s --text "..."', output_dir)
