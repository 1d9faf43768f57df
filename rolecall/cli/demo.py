"""`rolecall demo`."""

import logging
import tempfile
from importlib import resources
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

import rolecall
from rolecall.data.corpus import read_corpus
from rolecall.training.plan import Run

from .event_table import print_events
from .options import Model, ModelOption
from .page_files import announce

logger = logging.getLogger("rolecall")

PAGE = Path("rolecall-demo.html")


class Demo(NamedTuple):
    language: str
    backbone: str
    epochs: int


DEMOS = {
    Model.rose: Demo("en", "sentence-transformers/all-MiniLM-L6-v2", 8),
    Model.noreventgen: Demo("no", "google-t5/t5-small", 14),
}


def demo(
    model: ModelOption = Model.rose,
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", help="A new folder in which to keep the model.")
    ] = None,
) -> None:
    """Train a small model on bundled news, English for RoSE and Norwegian for NorEventGen, and run it on new text."""
    from rolecall.training.run import train

    language, backbone, epochs = DEMOS[model]
    logger.info("The sample is model-written and model-labelled, so its scores are no benchmark.")
    with resources.as_file(resources.files("rolecall")) as package, tempfile.TemporaryDirectory() as scratch:
        corpus, folder = read_corpus(package / f"samples/news_{language}.jsonl"), output_dir or Path(scratch)
        schedule, credit = {"num_train_epochs": epochs}, "rolecall's bundled sample, model-written and model-labelled"
        train(Run(model.value, corpus, folder, backbone, language, arguments=schedule, data_credit=credit))
        texts = (package / f"samples/news_{language}_unseen.txt").read_text(encoding="utf-8").splitlines()
        print()
        print_events(records := rolecall.load(folder)(texts))
    rolecall.render(records, title="Events in new sentences").save(PAGE)
    announce(PAGE)
    if output_dir is None:
        logger.info("The model was not kept. To keep it, add --output-dir FOLDER.")
    else:
        logger.info('Try your own text: rolecall extract %s --text "..."', output_dir)
