"""Which words and which events share a pass of the model. Events that do not fit one pass go to another."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rolecall_core.document import Document
from rolecall_core.record import Event

from .configuration_rose import RoseConfig
from .prompts_rose import Prompt

FRAME_TOKENS = 2  # the backbone's own, before and after the text
MARKER_TOKENS = 2


class Mention(NamedTuple):
    event: Event
    start: int  # the trigger's words
    end: int
    rank: int  # n for the n-th event on this trigger
    prompt: Prompt


@dataclass
class Window:
    document: Document
    start: int  # in words
    end: int
    mentions: list[Mention]  # none in a trigger pass


def event_windows(
    document: Document, events: Sequence[Event], prompts: Mapping[str, Prompt], config: RoseConfig, limit: int
) -> Iterator[Window]:
    """Group events into windows of whole pieces, with at most `limit` tokens of text each."""
    pieces = document.pieces

    def tokens(first: int, last: int) -> int:
        return document.token_count(pieces[first].start, pieces[last].end)

    def is_narrow(first: int, last: int) -> bool:
        return pieces[last].end - pieces[first].start <= config.window_words

    def widen(first: int, last: int, steps: int, room: int, narrow: bool = False) -> tuple[int, int]:
        for _ in range(steps):
            before = first, last
            for left, right in (1, 0), (0, 1):
                wider = max(first - left, 0), min(last + right, len(pieces) - 1)
                if tokens(*wider) <= room and (not narrow or is_narrow(*wider)):
                    first, last = wider
            if (first, last) == before:
                break
        return first, last

    groups: list[_Group] = []
    for mention in _mentions(document, events, prompts):
        home, tail = document.piece_of(mention.start), document.piece_of(mention.end - 1)
        first, last = widen(home, tail if tokens(home, tail) <= limit else home, config.context_sentences, limit)
        cost = len(mention.prompt.input_ids) + MARKER_TOKENS
        if groups:
            group = groups[-1]
            joined = min(group.first, first), max(group.last, last)
            if (
                (home - group.home <= config.context_sentences or is_narrow(*joined))
                and tokens(*joined) <= min(limit, group.room - cost)
                and len(group.mentions) < config.max_events_per_pass
            ):
                group.first, group.last = joined
                group.room -= cost
                group.mentions.append(mention)
                continue
        groups.append(_Group(home, first, last, config.max_length - FRAME_TOKENS - cost, [mention]))
    for group in groups:
        first, last = widen(group.first, group.last, config.window_words, group.room, narrow=True)
        if config.attributes or any(mention.prompt.slots for mention in group.mentions):
            yield Window(document, pieces[first].start, pieces[last].end, group.mentions)


@dataclass
class _Group:
    home: int  # the piece of its first trigger
    first: int
    last: int
    room: int  # the tokens that its prompts and markers leave for text
    mentions: list[Mention]


def _mentions(document: Document, events: Sequence[Event], prompts: Mapping[str, Prompt]) -> Iterator[Mention]:
    """Order events by trigger, then by type, and otherwise as given. Their arguments play no part."""
    if not document.pieces:
        return
    placed = [
        (document.word_range(event["trigger"]), event["type"], event)
        for event in events
        if event["trigger"] is not None and event["type"] in prompts
    ]
    seen: Counter[int] = Counter()
    for (start, end), name, event in sorted(placed, key=lambda item: item[:2]):
        # Triggers that start on one token share a position, so they are counted together.
        seen[document.first_tokens[start]] += 1
        yield Mention(event, start, end, seen[document.first_tokens[start]], prompts[name])
