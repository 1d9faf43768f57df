"""`rolecall evaluate`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

import rolecall
from rolecall.data.corpus import corpus_name, read_corpus
from rolecall.data.evaluation_task import default_split, fair_task, unmarked
from rolecall.data.writing import refuse_overwriting, write_records
from rolecall_core.errors import RolecallError
from rolecall_core.record import above_score
from rolecall_core.schema import follow_schema

from .options import (
    BatchSizeOption,
    DataDirOption,
    DatasetOption,
    DeviceOption,
    EncodingOption,
    FormatOption,
    GivenTriggersOption,
    MinPrecisionOption,
    MinScoreOption,
    ModelArgument,
    NoEarlyExitOption,
    Precision,
    PrecisionOption,
    TrustOption,
    UnconstrainedOption,
    pipeline_options,
)
from .progress import counted
from .score_table import ByOption, JsonOption, KeysOption, Match, MatchOption, print_scores, report_invalid

logger = logging.getLogger("rolecall")

_FILES = ("gold.jsonl", "predictions.jsonl", "scores.json")


def evaluate(
    model: ModelArgument,
    dataset: DatasetOption,
    data_dir: DataDirOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    split: Annotated[str | None, typer.Option("--split", help="By default, test, or the only split.")] = None,
    given_triggers: GivenTriggersOption = False,
    min_score: MinScoreOption = 0.0,
    min_precision: MinPrecisionOption = None,
    match: MatchOption = Match.offsets,
    by: ByOption = None,
    keys: KeysOption = "",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help=f"A folder in which to keep {', '.join(_FILES)}.")
    ] = None,
    as_json: JsonOption = False,
    batch_size: BatchSizeOption = None,
    unconstrained: UnconstrainedOption = False,
    no_early_exit: NoEarlyExitOption = False,
    precision: PrecisionOption = Precision.auto,
    device: DeviceOption = None,
    trust_remote_code: TrustOption = False,
) -> None:
    """Run a model over labelled data, and score it."""
    corpus = read_corpus(dataset, data_dir, format, encoding)
    split = split or default_split(corpus)
    gold = corpus.split(split)
    if output is not None:
        if output.exists() and not output.is_dir():
            raise RolecallError(f"{output} is a file. Give -o a folder.")
        for name in _FILES:
            if (output / name).exists() and not (output / _FILES[-1]).exists():
                raise RolecallError(
                    f"{output / name} exists, and is not from an earlier evaluation. Name another folder."
                )
            refuse_overwriting([] if corpus_name(dataset) else [Path(dataset)], output / name)
    options = pipeline_options(
        batch_size, unconstrained, precision, device, trust_remote_code, min_precision, no_early_exit
    )
    pipeline = rolecall.load(model, **options)
    gold, given_triggers = fair_task(pipeline.model.config, gold, given_triggers)
    follow_schema(pipeline.model.config.schema, gold)
    if len(corpus.splits) > 1:
        logger.info("Scoring the %s documents of the %s split.", f"{len(gold):,}", split)
    found = counted(pipeline.stream(unmarked(gold), given_triggers=given_triggers), len(gold))
    predictions = [above_score(record, min_score) for record in found]
    scores = rolecall.score(gold, predictions, match=match.value, by=by, keys=keys)
    if output is not None:
        gold_file, predictions_file, scores_file = (output / name for name in _FILES)
        write_records(gold, gold_file)
        write_records(predictions, predictions_file)
        scores_file.write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
    print_scores(scores, as_json=as_json)
    report_invalid(predictions)
