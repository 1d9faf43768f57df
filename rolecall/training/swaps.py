"""Training text in which arguments are swapped for other fillers of their role, so that a model learns from context."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from random import Random
from typing import Any

import torch
from transformers import TrainerCallback

from rolecall_core.record import Event, Record, Span, span_at
from rolecall_core.sentences import sentences_of
from rolecall_core.words import split_words

Node = tuple[str, str]  # an event type, and one of its roles
Rows = list[dict[str, Any]]


class FillerSwapper:
    def __init__(self, records: Sequence[Record]) -> None:
        self.records = records
        self.sentences = [sentences_of(record) for record in records]
        self.fillers = list(map(_swappable, records, self.sentences))
        texts = defaultdict(set)
        for record, fillers in zip(records, self.fillers, strict=True):
            for (start, end), nodes in fillers.items():
                for node in nodes:
                    texts[node].add(record["text"][start:end])
        self.texts = {node: sorted(own) for node, own in texts.items()}

    def swap(self, index: int, share: float, random: Random) -> Record:
        """Return a copy with about this share of its fillers replaced, each from those of its rarest role."""
        record, fillers = self.records[index], self.fillers[index]
        places = [place for place in fillers if random.random() < share]
        swapped = [random.choice(min(map(self.texts.__getitem__, fillers[place]), key=len)) for place in places]
        starts, ends = [start for start, _ in places], [end for _, end in places]
        kept = (record["text"][start:end] for start, end in zip([0, *ends], [*starts, None], strict=True))
        text = "".join(old + new for old, new in zip(kept, [*swapped, ""], strict=True))
        shifts = [0, *accumulate(len(new) - end + start for new, (start, end) in zip(swapped, places, strict=True))]

        def move(offsets: Sequence[int]) -> list[int]:
            return [offset + shifts[bisect_right(ends, offset)] for offset in offsets]

        def moved(span: Any) -> Any:
            return span and {**span, **span_at(text, *move([span["start"], span["end"]]))}

        events: list[Event] = [
            {"type": event["type"], "trigger": moved(event["trigger"]), "arguments": [*map(moved, event["arguments"])]}
            for event in record["events"]
        ]
        sentences = list(map(move, self.sentences[index]))
        copy: Record = {"text": text, "events": events, "sentences": sentences, "meta": record.get("meta", {})}
        if "words" in record:  # a new filler gets the usual words
            untouched = (
                word for word in record["words"] if bisect_right(ends, word[0]) == bisect_left(starts, word[1])
            )
            copy["words"] = list(map(move, untouched))
        return copy


def _swappable(record: Record, sentences: Sequence[tuple[int, int]]) -> dict[tuple[int, int], list[Node]]:
    """Return in order the arguments that touch no trigger and hold no edge of a span or sentence, with their roles."""
    fillers: dict[tuple[int, int], list[Node]] = defaultdict(list)
    triggers: list[Span] = [event["trigger"] for event in record["events"] if event["trigger"]]
    in_trigger = {offset for trigger in triggers for offset in range(trigger["start"], trigger["end"])}
    for event in record["events"]:
        for argument in event["arguments"]:
            fillers[argument["start"], argument["end"]].append((event["type"], argument["role"]))
    edges = sorted({edge for span in (*fillers, *sentences) for edge in span})
    return {
        (start, end): nodes
        for (start, end), nodes in sorted(fillers.items())
        if edges[bisect_right(edges, start)] == end
        and in_trigger.isdisjoint(range(start, end))
        and _stands_alone(record["text"], start, end)
    }


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Say whether any other words could stand in a span's place without running into their neighbours."""
    neighbours = text[start - 1 : start] + text[end : end + 1]
    return text[start:end] == text[start:end].strip() and all(len(split_words(f"x{c}x")) > 1 for c in neighbours)


class SwappedRows(TrainerCallback):
    """Training rows that are drawn anew for each epoch, from the seed and the epoch alone."""

    def __init__(
        self, records: Sequence[Record], rows_of: Callable[[list[Record]], Rows], size: int, share: float, seed: int
    ) -> None:
        self.swapper, self.rows_of = FillerSwapper(records), rows_of
        self.size, self.share, self.seed = size, share, seed
        self.epoch = torch.tensor(0).share_memory_()  # a data loader's workers may outlive an epoch
        self.drawn_for = -1
        self.rows: Rows = []

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.epoch.fill_(int(state.epoch or 0))

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, Any]:
        if self.drawn_for != (epoch := int(self.epoch)):
            self.drawn_for, random = epoch, Random(f"{self.seed} {epoch}")
            self.rows.clear()
            self.rows = self.rows_of(
                [self.swapper.swap(n, self.share, random) for n in range(len(self.swapper.records))]
            )
            random.shuffle(self.rows)
        # Every epoch has the same steps. Where swaps change the number of windows, a few at random wait or come twice.
        return self.rows[index % len(self.rows)]
