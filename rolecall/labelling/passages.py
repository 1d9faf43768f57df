"""Documents as passages of whole sentences, less those that are labelled already."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from rolecall.data.held_out import MOST_HELD_OUT, TrainingData, text_digest
from rolecall.data.repeats import KnownTexts
from rolecall_core.record import Record
from rolecall_core.sentences import sentences_of

logger = logging.getLogger("rolecall")

SOURCE = "passage_of"  # a key of `meta`


def passages_in(
    documents: Iterable[Record], sentences: int, labelled: Sequence[Record], data: TrainingData | None
) -> Iterator[Record]:
    """A passage is the same slice of its document in every run, so a model that was trained on it knows it again."""
    trained, held_out = (data["trained"].split(), data["held_out"].split()) if data else ([], [])
    if not labelled and not 0 < len(trained) < MOST_HELD_OUT:
        logger.warning("The model does not remember all its labelled texts. To leave them out, give --labelled.")
    digests, known = {*trained, *held_out}, KnownTexts(labelled)
    for number, document in enumerate(documents, 1):
        ranges = [] if text_digest(document["text"]) in digests else sentences_of(document)
        for first in range(0, len(ranges), sentences):
            start, end = ranges[first][0], ranges[first : first + sentences][-1][1]
            source = {"id": document.get("id"), "document": number, "start": start, "end": end}
            meta = {**document.get("meta", {}), SOURCE: source}
            meta.pop("partial_triggers", None)  # It spoke of the document's own labels.
            passage: Record = {"text": document["text"][start:end], "events": [], "meta": meta}
            if text_digest(passage["text"]) not in digests and not (labelled and passage in known):
                yield passage
