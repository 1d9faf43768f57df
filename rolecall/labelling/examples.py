"""The labelled documents that a language model is shown as examples."""

from rolecall.data.corpus import Location, read_corpus
from rolecall.data.schema_file import Guide
from rolecall_core.errors import RolecallError
from rolecall_core.record import Event, Record
from rolecall_core.schema import Schema, check_labels, spelt
from rolecall_core.values import show


def read_examples(path: Location, schema: Schema, guide: Guide, encoding: str) -> list[Record]:
    corpus = read_corpus(path, encoding=encoding, unique_ids=False)
    if len(corpus.splits) > 1:
        raise RolecallError(f"{path} holds several splits. Give --examples one file, with a few short documents.")
    (records,), (places,) = corpus.splits.values(), corpus.places.values()
    check_labels(schema, records, places)
    for record, place in zip(records, places, strict=True):
        for event in record["events"]:
            _check_event(event, guide, place)
    return records


def _check_event(event: Event, guide: Guide, place: str) -> None:
    if event["trigger"] is None:
        raise RolecallError(f"{place}: an event has no trigger. Give it one, or choose another example.")
    for number, mark in enumerate(event.get("attributes", ())):
        if (known := spelt(mark, guide.attributes)) is None:
            raise RolecallError(
                f"{place}: the schema has no attribute {show(mark)}. Remove it, or list it under `attributes`."
            )
        event["attributes"][number] = known
