"""`rolecall train`."""

from pathlib import Path
from typing import Annotated

import typer

from rolecall.data_checks import read_training_corpus

from .options import DataDirOption, DatasetOption, EncodingOption, FormatOption, Model, ModelOption, SkipInvalidOption


def train(
    context: typer.Context,
    dataset: DatasetOption,
    output_dir: Annotated[Path, typer.Option("--output-dir", help="A new folder, which becomes the checkpoint.")],
    model: ModelOption = Model.rose,
    data_dir: DataDirOption = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    skip_invalid: SkipInvalidOption = False,
    backbone: Annotated[
        str | None, typer.Option("--backbone", help="A pretrained model's Hub id or folder. By default, by language.")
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
) -> None:
    """Train a model. Any TrainingArguments field is a flag too: --max-steps, --seed, --learning-rate ..."""
    corpus = read_training_corpus(dataset, data_dir, format, encoding, skip_invalid=skip_invalid)

    from rolecall.training import flags, run

    kind = run.MODELS[model.value]
    run.train(
        run.Run(
            model.value,
            corpus,
            output_dir,
            backbone=backbone,
            language=language,
            schema=schema,
            train_splits=tuple(split.strip() for split in train_splits.split(",")),
            settings=flags.parse_settings(settings or [], kind.config_class, kind.fixed_settings),
            arguments=flags.parse_training_flags(context.args, kind.arguments_class),
            overwrite=overwrite,
        )
    )
