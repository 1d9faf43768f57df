"""Records as a `datasets.DatasetDict`, in one fixed Arrow schema."""

import os

from datasets import Dataset, DatasetDict, Features, NamedSplit

from dataset_scripts.builders import BUILDERS
from dataset_scripts.io.arrow_schema import SCHEMA, to_table

from .corpus import corpus_name, expand_home, read_corpus

FEATURES = Features.from_arrow_schema(SCHEMA)


def load_dataset(
    name_or_path: str | os.PathLike[str],
    data_dir: str | os.PathLike[str] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
) -> DatasetDict:
    """Read and check a named corpus, a file, a folder or a Hub dataset, as the splits that it has.

    The rows are records, with null for what is absent and `meta` as a JSON string. A named corpus is cached by its
    files' content, and nothing else is cached, so an edited file is never served stale.
    """
    if (name := corpus_name(name_or_path)) and format is None:
        builder = BUILDERS[name](None if data_dir is None else expand_home(data_dir), encoding)
        builder.download_and_prepare()
        return builder.as_dataset()
    corpus = read_corpus(name_or_path, data_dir, format, encoding)
    # Unlike `Dataset.from_list`, this takes zero rows.
    return DatasetDict(
        {split: Dataset(to_table(records), split=NamedSplit(split)) for split, records in corpus.splits.items()}
    )
