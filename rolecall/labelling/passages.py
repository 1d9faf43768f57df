"""Documents as passages of whole sentences, less those that are labelled already."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from rolecall.data.repeats import KnownTexts
from rolecall.data.training_data import TrainingData, labelled_digests, text_digest
from rolecall_core.record import PASSAGE_OF, Record
from rolecall_core.sentences import sentences_of

logger = logging.getLogger("rolecall")


def passages_in(
    documents: Iterable[Record], sentences: int, labelled: Sequence[Record], data: TrainingData | None
) -> Iterator[Record]:
    """A passage is the same slice of its document in every run, so a model that was trained on it knows it again."""
    if not labelled and "also_labelled" not in (data or {}):
        logger.warning("The model does not remember all its labelled texts. To leave them out, give --labelled.")
    digests, known = labelled_digests(data), KnownTexts(labelled)
    for number, document in enumerate(documents, 1):
        digest = text_digest(document["text"])
        ranges = [] if digest in digests else sentences_of(document)
        for first in range(0, len(ranges), sentences):
            start, end = ranges[first][0], ranges[first : first + sentences][-1][1]
            source = {"id": document.get("id"), "document": number, "start": start, "end": end, "digest": digest}
            meta = {**document.get("meta", {}), PASSAGE_OF: source}
            meta.pop("partial_triggers", None)  # It spoke of the document's own labels.
            passage: Record = {"text": document["text"][start:end], "events": [], "meta": meta}
            if text_digest(passage["text"]) not in digests and not (labelled and passage in known):
                yield passage
