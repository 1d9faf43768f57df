"""What a checkpoint remembers of the documents that it was trained on, and finding them again."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterable, Sequence
from typing import NotRequired, TypedDict

from rolecall_core.record import PASSAGE_OF, Record

logger = logging.getLogger("rolecall")


class TrainingData(TypedDict):
    """It holds digests and no text, and is never uploaded. Release 0.1.0 kept at most 1,000 of each kind."""

    fingerprint: str  # of every text and label that training or validation used
    trained: str  # the digests of the training texts
    held_out: str
    also_trained: NotRequired[str]  # those of weakly labelled texts, and those of the model that it started from
    also_labelled: NotRequired[str]  # those of the other splits, and all that were labelled for that earlier model


def describe(
    trained: Sequence[Record],
    held_out: Sequence[Record],
    validation: Sequence[Record],
    *,
    weak: Sequence[Record],
    labelled: Iterable[Record],
    earlier: TrainingData | None,
) -> TrainingData:
    def digests(records: Iterable[Record]) -> set[str]:
        return {text_digest(record["text"]) for record in records}

    used = *trained, *held_out, *validation, *weak
    return TrainingData(
        fingerprint=text_digest(json.dumps([[record["text"], record["events"]] for record in used])),
        trained=" ".join(sorted(digests(trained))),
        held_out=" ".join(sorted(digests(held_out))),
        also_trained=" ".join(sorted(digests(weak) | trained_digests(earlier))),
        also_labelled=" ".join(
            sorted((digests(labelled) | labelled_digests(earlier)) - digests([*trained, *held_out]))
        ),
    )


def trained_digests(data: TrainingData | None) -> set[str]:
    return {*data["trained"].split(), *data.get("also_trained", "").split()} if data else set()


def labelled_digests(data: TrainingData | None) -> set[str]:
    return (
        {*data["trained"].split(), *data["held_out"].split(), *data.get("also_labelled", "").split()} if data else set()
    )


def is_among(record: Record, digests: Collection[str]) -> bool:
    """Whether the text is one of these, or a passage that was cut from one."""
    source = record.get("meta", {}).get(PASSAGE_OF)
    return text_digest(record["text"]) in digests or (isinstance(source, dict) and str(source.get("digest")) in digests)


def unseen_part(gold: list[Record], data: TrainingData) -> list[Record]:
    """Given the data that a model was trained on, even reordered or added to, return the part that was held out."""
    digests = [text_digest(record["text"]) for record in gold]
    trained, held_out = set(data["trained"].split()), set(data["held_out"].split())
    seen = trained.intersection(digests)
    if 2 * len(seen) > len(trained) and not held_out.isdisjoint(digests):
        part = [record for record, digest in zip(gold, digests, strict=True) if digest in held_out]
        message = (
            "The model was trained on this data, so only the %d of its %d documents that were held out are scored."
        )
        logger.warning(message, len(part), len(gold))
        return part
    known = trained_digests(data)
    if count := sum(is_among(record, known) for record in gold):
        logger.warning(
            "The model was trained on at least %d of these %d documents, which flatters it.", count, len(gold)
        )
    return gold


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
