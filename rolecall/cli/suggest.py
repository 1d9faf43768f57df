"""`rolecall suggest`."""

import logging
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

import rolecall
from dataset_scripts.formats.label_studio_writer import config_for
from rolecall.data.corpus import read_corpus
from rolecall.data.writing import OutputFormat, check_output, refuse_overwriting, write_records
from rolecall.extraction.columns import Columns
from rolecall.extraction.documents import Documents
from rolecall.extraction.rejects import Rejects
from rolecall.extraction.survey import cut
from rolecall.labelling import suggestions
from rolecall.labelling.passages import passages_in
from rolecall.pages.wording import count_of
from rolecall_core.errors import RolecallError

from .convert import announce_config
from .extract import REJECTS_STATUS
from .options import (
    BatchSizeOption,
    DelimiterOption,
    DeviceOption,
    EncodingOption,
    IdColumnOption,
    InputFormatOption,
    ModelArgument,
    Precision,
    PrecisionOption,
    TextColumnsOption,
    ToOption,
    TrustOption,
    pipeline_options,
)
from .progress import counted

logger = logging.getLogger("rolecall")


def suggest(
    model: ModelArgument,
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Unlabelled texts, as for extract.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .xlsx, .csv or .jsonl file to write.")],
    wanted: Annotated[int, typer.Option("--number", "-n", min=1, help="How many passages to suggest.")] = 100,
    labelled: Annotated[
        list[str] | None, typer.Option("--labelled", help="Labelled data, whose texts to leave out. Repeatable.")
    ] = None,
    sentences: Annotated[
        int | None,
        typer.Option("--sentences", min=1, help="A passage's sentences. By default, as many as the model reads."),
    ] = None,
    to: ToOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the output, if it exists.")] = False,
    text_columns: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    delimiter: DelimiterOption = None,
    format: InputFormatOption = None,
    encoding: EncodingOption = "utf-8",
    batch_size: BatchSizeOption = None,
    precision: PrecisionOption = Precision.auto,
    device: DeviceOption = None,
    trust_remote_code: TrustOption = False,
) -> None:
    """Pick the passages most worth labelling next, with the model's predictions filled in."""
    to, _ = check_output(output, to, delimiter)
    refuse_overwriting(map(Path, [*inputs, *(labelled or [])]), output)
    if output.is_file() and not overwrite:
        raise RolecallError(f"{output} exists, and may hold your corrections. Name a new file, or add --overwrite.")
    columns = Columns(tuple(text_columns or ()), id_column)
    documents = Documents(inputs, columns=columns, format=format, encoding=encoding, output=output)
    corpora = [read_corpus(path, encoding=encoding, unique_ids=False) for path in labelled or []]
    pipeline = rolecall.load(model, **pipeline_options(batch_size, False, precision, device, trust_remote_code, None))
    config = pipeline.model.config
    if not getattr(config, "trigger_head", True):
        raise RolecallError(f"{model} has no trigger head, so it cannot tell which passages hold events.")
    known = [record for corpus in corpora for record in corpus.records()]
    with Rejects(None) as rejects:
        read = counted(chain.from_iterable(cut(documents, rejects.add)), None)
        size = sentences or 1 + 2 * getattr(config, "context_sentences", 0)
        passages = passages_in(read, size, known, getattr(config, "training_data", None))
        chosen = suggestions.suggest(pipeline, passages, wanted)
    if not chosen:
        raise RolecallError("The input has no passage that is not labelled already. Give other texts.")
    write_records(chosen, output, to, delimiter)
    if to == OutputFormat.label_studio:
        roles = {role["role"] for entry in config.schema for role in entry["roles"]}
        announce_config(config_for([entry["type"] for entry in config.schema], roles, config.attributes))
    logger.info(
        "Wrote %s with %s to %s, best first.%s",
        count_of(len(chosen), "passage"),
        count_of(sum(len(record["events"]) for record in chosen), "predicted event"),
        output,
        " The input has no others that are new." * (len(chosen) < wanted),
    )
    if rejects.count:
        logger.warning("Rejected %s.", count_of(rejects.count, "row"))
        raise typer.Exit(REJECTS_STATUS)
