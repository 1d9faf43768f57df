"""A `datasets` builder for each named corpus. Its cache is keyed by the content of the files and of the readers."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from datasets import DatasetInfo, Features, GeneratorBasedBuilder, SplitGenerator

from dataset_scripts.corpora.named import CORPORA
from dataset_scripts.io.arrow_schema import SCHEMA
from dataset_scripts.io.reading import Reading, list_faults
from dataset_scripts.io.split_folders import SplitFiles
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, to_row


class CorpusBuilder(GeneratorBasedBuilder):
    corpus: ClassVar[str]

    def __init__(self, data_dir: str | Path | None = None, encoding: str = "utf-8", **options: Any) -> None:
        self._encoding = encoding
        self._files = CORPORA[self.corpus].find_files(None if data_dir is None else Path(data_dir))
        key = content_hash(self._files, encoding)
        super().__init__(dataset_name=f"rolecall_{self.corpus}", config_id=f"default-{key}", **options)

    def _info(self) -> DatasetInfo:
        return DatasetInfo(features=Features.from_arrow_schema(SCHEMA))

    def _split_generators(self, dl_manager: object) -> list[SplitGenerator]:
        """Reading happens here, because `datasets` hides the message of an error in `_generate_examples`."""
        reading, read = Reading(self._encoding, faults=[]), CORPORA[self.corpus].read
        splits = {split: reading.collect(read(files, reading))[1] for split, files in self._files.items()}
        reading.report_notes()
        if reading.faults:
            raise RolecallError(list_faults(reading.faults))
        if empty := [split for split, records in splits.items() if not records]:
            raise RolecallError(f"The {empty[0]} split of {self.corpus} holds no records. Restore or remove its files.")
        return [SplitGenerator(split, {"records": tuple(records)}) for split, records in splits.items()]

    def _generate_examples(self, records: tuple[Record, ...]) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(map(to_row, records))


class Ace05(CorpusBuilder):
    corpus = "ace05"


class Casie(CorpusBuilder):
    corpus = "casie"


class Eden(CorpusBuilder):
    corpus = "eden"


class Mlee(CorpusBuilder):
    corpus = "mlee"


class MleeTextEE(CorpusBuilder):
    corpus = "mlee-textee"


class Phee(CorpusBuilder):
    corpus = "phee"


class Rams(CorpusBuilder):
    corpus = "rams"


class WikiEvents(CorpusBuilder):
    corpus = "wikievents"


BUILDERS = {builder.corpus: builder for builder in (Ace05, Casie, Eden, Mlee, MleeTextEE, Phee, Rams, WikiEvents)}


def content_hash(splits: SplitFiles, encoding: str) -> str:
    root = Path(__file__).parents[1]
    sources = sorted(file for name in ("dataset_scripts", "rolecall_core") for file in root.glob(f"{name}/**/*.py"))
    digest = hashlib.sha256(encoding.encode())
    groups: dict[str, Sequence[Path]] = {**splits, "code": sources}
    for group, files in groups.items():
        for file in files:
            content = file.read_bytes() if file.is_file() else b""
            digest.update(f"{group}/{file.name!a}/{len(content)}/".encode() + content)
    return digest.hexdigest()[:16]
