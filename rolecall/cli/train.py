"""`rolecall train`."""

from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rolecall.data.checks import read_training_corpus
from rolecall.training.plan import Run
from rolecall.training.recipe import expand_recipe

from .options import DataDirOption, DatasetOption, EncodingOption, FormatOption, Model, SkipInvalidOption

OPEN_FLAGS = {"allow_extra_args": True, "ignore_unknown_options": True}


class RecipeCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, expand_recipe(args))

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[RECIPE.yaml]", "[OPTIONS]"]


def describe_run(
    context: typer.Context,
    dataset: DatasetOption,
    output_dir: Annotated[Path, typer.Option("--output-dir", help="A new folder, which becomes the checkpoint.")],
    model: Annotated[
        Model | None,
        typer.Option("--model", help="The kind of model. By default rose, or that of a --backbone checkpoint."),
    ] = None,
    data_dir: DataDirOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    skip_invalid: SkipInvalidOption = False,
    backbone: Annotated[
        str | None,
        typer.Option("--backbone", help="A pretrained model, or a checkpoint to go on from. By default, by language."),
    ] = None,
    weak_labels: Annotated[
        list[str] | None,
        typer.Option(
            "--weak-labels", metavar="PATH", help="More records to train on, labelled by a model. Repeatable."
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option("--language", help="The text's language code. By default, the corpus's, or en.")
    ] = None,
    schema: Annotated[
        Path | None, typer.Option("--schema", help="A YAML schema. By default, it is derived from the training data.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="FIELD=VALUE", help="Set a config field. Repeatable.")
    ] = None,
    train_splits: Annotated[
        str, typer.Option("--train-splits", help="The splits to train on, such as train,validation.")
    ] = "train",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Use a folder that is not empty, replacing any model in it.")
    ] = False,
    data_credit: Annotated[
        str | None, typer.Option("--data-credit", help="Who labelled the data, and its licence, for the model card.")
    ] = None,
    trust_remote_code: Annotated[
        bool, typer.Option("--trust-remote-code", help="Run the backbone's own code, and carry it in the checkpoint.")
    ] = False,
) -> Run:
    """Train a model. Any TrainingArguments field is a flag too, such as --seed. Flags override a recipe.

    Other flags are --resume-from-checkpoint, --swap-fillers, --join-sentences, and RoSE's --thin-eventless,
    --train-word-embeddings and --new-weights-factor.
    """
    corpus = read_training_corpus(dataset, data_dir, format, encoding, skip_invalid=skip_invalid)
    weak = [read_training_corpus(path, skip_invalid=skip_invalid, is_weak=True) for path in weak_labels or []]

    from rolecall.training import continuing, flags, run

    name = model.value if model else continuing.kind_of_checkpoint(backbone)
    name = name if name in run.MODELS else Model.rose.value
    kind = run.MODELS[name]
    return Run(
        name,
        corpus,
        output_dir,
        backbone=backbone,
        language=language,
        schema=schema,
        train_splits=tuple(split.strip() for split in train_splits.split(",")),
        settings=flags.parse_settings(settings or [], kind.config_class, kind.fixed_settings),
        arguments=flags.parse_training_flags(context.args, kind.arguments_class),
        overwrite=overwrite,
        data_credit=data_credit,
        trust_remote_code=trust_remote_code,
        weak_labels=weak,
    )


@wraps(describe_run)
def train(**options: Any) -> None:
    described = describe_run(**options)

    from rolecall.training import run

    run.train(described)


def parse_run(arguments: list[str], parent: typer.Context) -> Run:
    """Return the run that `rolecall train ARGUMENTS` would do."""
    parser = typer.Typer(add_completion=False)
    parser.command(cls=RecipeCommand, context_settings=OPEN_FLAGS)(describe_run)
    command = typer.main.get_command(parser)
    with command.make_context("train", arguments, parent) as context:
        return command.invoke(context)
