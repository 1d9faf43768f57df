"""What would spoil a training run: faulty rows, texts in two splits, misspelt labels, and no text without events."""

import logging
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import combinations
from unicodedata import normalize

from dataset_scripts.io.reading import list_faults
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record, has_partial_triggers
from rolecall_core.sentences import sentences_of
from rolecall_core.values import show

from .corpus import Corpus, Location, read_corpus

logger = logging.getLogger("rolecall")

FEW_WITHOUT_EVENTS = 0.05
_PLACES_SHOWN = 3


def read_training_corpus(
    name_or_path: Location,
    data_dir: Location | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    *,
    skip_invalid: bool = False,
    is_weak: bool = False,
) -> Corpus:
    """Read a corpus, and run the checks of `rolecall inspect` on it."""
    corpus = read_corpus(name_or_path, data_dir, format, encoding, keep_faults=True, unique_ids=not is_weak)
    if corpus.faults and (corpus.broken_files or not skip_invalid):
        remedy = (
            "--skip-invalid leaves out single documents, and cannot pass over a file that is unreadable."
            if corpus.broken_files
            else "Correct the data, or add --skip-invalid to train without the documents that have faults."
        )
        raise RolecallError(f"{list_faults(corpus.faults)}\n{remedy}")
    if corpus.faults:
        logger.warning("Leaving out the documents with these faults (%d):", len(corpus.faults))
    for message in [*corpus.faults, *(() if is_weak else find_risks(corpus))]:
        logger.warning("%s", message)
    return corpus


def find_risks(corpus: Corpus) -> Iterator[str]:
    """Yield a warning for each thing that is no fault, but that would mislead a model or its scores."""
    yield from _shared_texts(corpus)
    yield from _lookalike_labels(corpus)
    without, total = sentences_without_events(corpus.splits.get("train", []))
    if without < total * FEW_WITHOUT_EVENTS:
        yield (
            f"Only {without:,} of the {total:,} training sentences ({without / total:.1%}) have no event, so a model "
            "that reads raw text will see events everywhere. Add texts of the same kind in which nothing happens: "
            'records with "events": [], CSV rows with only a text, or empty .ann files.'
        )


def sentences_without_events(records: Sequence[Record]) -> tuple[int, int]:
    """Count the sentences in which no event starts, and all sentences, in the records that label every trigger."""
    without = total = 0
    for record in records:
        if not has_partial_triggers(record):
            starts = [start for start, _ in sentences_of(record)]
            at = (event["trigger"]["start"] if event["trigger"] else event["sentence"][0] for event in record["events"])
            without += len(starts) - len({max(bisect_right(starts, offset), 1) for offset in at})
            total += len(starts)
    return without, total


def _shared_texts(corpus: Corpus) -> Iterator[str]:
    """Texts that differ only in white space or letter case count as one."""
    places = {
        split: {
            "".join(record["text"].casefold().split()): place
            for record, place in zip(records, corpus.places[split], strict=True)
        }
        for split, records in corpus.splits.items()
        if len(corpus.splits) > 1
    }
    for one, other in combinations(places, 2):
        if shared := [text for text in places[one] if text and text in places[other]]:
            pairs = "".join(f"\n  {places[one][text]} and {places[other][text]}" for text in shared[:_PLACES_SHOWN])
            more = f"\n  and {len(shared) - _PLACES_SHOWN:,} more" * (len(shared) > _PLACES_SHOWN)
            yield (
                f"Texts in both {one} and {other}: {len(shared):,}. Scores on them are too good, "
                f"so keep each in one split.{pairs}{more}"
            )


def _lookalike_labels(corpus: Corpus) -> Iterator[str]:
    places: dict[tuple[str, str], str] = {}
    for split, records in corpus.splits.items():
        for record, place in zip(records, corpus.places[split], strict=True):
            for event in record["events"]:
                places.setdefault(("types", event["type"]), place)
                for argument in event["arguments"]:
                    places.setdefault(("roles", argument["role"]), place)
    spellings: dict[tuple[str, str], list[str]] = {}
    for (kind, label), place in places.items():
        letters = "".join(filter(str.isalnum, normalize("NFKC", label).casefold()))
        spellings.setdefault((kind, letters), []).append(f"{show(label)} ({place})")
    for (kind, _), found in spellings.items():
        if len(found) > 1:
            yield f"These look alike, but count as different {kind}: {', '.join(found)}. Spell each label one way."
