"""Options that several commands share."""

from enum import StrEnum
from math import isnan
from pathlib import Path
from typing import Annotated, Any

import typer

from dataset_scripts.corpora.named import CORPORA
from dataset_scripts.formats.detection import FORMATS
from rolecall.data.writing import OutputFormat

DATASET_HELP = f"A named corpus ({', '.join(CORPORA)}), a file, a folder or a Hub id."
FORMAT_HELP = f"One of {', '.join(FORMATS)}. By default, suffixes and keys tell."


class Model(StrEnum):
    rose = "rose"
    noreventgen = "noreventgen"


class Precision(StrEnum):
    auto = "auto"
    fp32 = "fp32"
    bf16 = "bf16"
    int8 = "int8"


def _refuse_nan(value: float) -> float:
    if isnan(value):  # which passes any range
        raise typer.BadParameter("Give a number from 0 to 1.")
    return value


MinScoreOption = Annotated[
    float,
    typer.Option(
        "--min-score",
        min=0,
        max=1,
        callback=_refuse_nan,
        help="Leave out the predicted events and arguments that score less.",
    ),
]
MinPrecisionOption = Annotated[
    float | None,
    typer.Option("--min-precision", min=0, max=1, help="Keep the events that are right this often, such as 0.85."),
]
ModelOption = Annotated[Model, typer.Option("--model", help="The kind of model.")]
UnconstrainedOption = Annotated[
    bool, typer.Option("--unconstrained", help="Let NorEventGen write any token, as in its paper.")
]
NoEarlyExitOption = Annotated[
    bool, typer.Option("--no-early-exit", help="Have RoSE read every sentence with all its layers.")
]
ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help="A checkpoint's folder or Hub id.")]
DatasetArgument = Annotated[str, typer.Argument(metavar="NAME|PATH", help=DATASET_HELP)]
DatasetOption = Annotated[str, typer.Option("--dataset", metavar="NAME|PATH", help=DATASET_HELP)]
DataDirOption = Annotated[Path | None, typer.Option("--data-dir", help="A local copy of a named corpus.")]
FormatOption = Annotated[str | None, typer.Option("--format", help=FORMAT_HELP)]
InputFormatOption = Annotated[
    str | None, typer.Option("--format", help=f"{FORMAT_HELP} Also html, eml, text, or lines for a text on each line.")
]
TextColumnsOption = Annotated[
    list[str] | None, typer.Option("--text-column", help="The text's column. Repeat it for a title and a body.")
]
IdColumnOption = Annotated[str | None, typer.Option("--id-column", help="The id's column.")]
ToOption = Annotated[
    OutputFormat | None, typer.Option("--to", help="What to write. By default, the output's suffix tells.")
]
EncodingOption = Annotated[str, typer.Option("--encoding", help="The input files' encoding, such as cp1252.")]
DelimiterOption = Annotated[
    str | None, typer.Option("--delimiter", help="For CSV output: comma (the default), semicolon or tab.")
]
SkipInvalidOption = Annotated[
    bool, typer.Option("--skip-invalid", help="List the documents that have faults, and train without them.")
]
GivenTriggersOption = Annotated[
    bool, typer.Option("--given-triggers", help="Fill in the arguments of the input's own events, and find no others.")
]
BatchSizeOption = Annotated[
    int | None,
    typer.Option("--batch-size", min=1, help="The most rows in a batch. By default, a token budget decides."),
]


TrustOption = Annotated[
    bool, typer.Option("--trust-remote-code", help="Run the checkpoint's own code, and not the installed code.")
]
DeviceOption = Annotated[
    str | None, typer.Option("--device", help="Such as cpu, cuda:1 or mps. By default, a GPU if there is one.")
]
PrecisionOption = Annotated[
    Precision,
    typer.Option("--precision", help="auto is bf16 on a GPU that has it, and otherwise fp32. int8 is for CPUs."),
]


def pipeline_options(
    batch_size: int | None,
    unconstrained: bool,
    precision: Precision,
    device: str | None,
    trust_remote_code: bool,
    min_precision: float | None,
    no_early_exit: bool = False,
) -> dict[str, Any]:
    """Return the options of `rolecall.load`. Those that some pipelines lack are left out unless they were given."""
    options = {"batch_size": batch_size, "precision": precision.value, "device": device}
    given = {"constrained": False if unconstrained else None, "min_precision": min_precision}
    given["early_exit"] = False if no_early_exit else None
    return options | {"trust_remote_code": trust_remote_code} | {k: v for k, v in given.items() if v is not None}
