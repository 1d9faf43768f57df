"""The model's logits as events and arguments, with offsets into the unchanged text."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch

from rolecall_core.record import Argument, Event

from .configuration_rose import RoseConfig
from .gather import following
from .windows_rose import Window

# Overlapping triggers are rival readings, and the likeliest wins, unless the model is this sure of both.
SURE = 0.95


def add_events(windows: Sequence[Window], output: Any, config: RoseConfig) -> None:
    """Add to each window's record an event, as yet without arguments, for each trigger and type found."""
    probabilities = output.trigger_logits.float().sigmoid()
    found = probabilities > config.trigger_threshold
    of_types = output.type_logits[found].float().sigmoid()  # (triggers, types, events)
    candidates = zip(probabilities[found].tolist(), found.nonzero().tolist(), of_types.tolist(), strict=True)
    taken: set[tuple[int, int]] = set()
    for probability, (row, word, width), types in sorted(candidates, key=lambda candidate: -candidate[0]):
        document, start = windows[row].document, windows[row].start + word - 1
        likeliest = max(range(len(types)), key=lambda index: types[index][0])
        words = {(row, covered) for covered in range(word, word + width + 1)}
        if (
            probability * types[likeliest][0] <= config.trigger_threshold
            or document.pieces[document.piece_of(start)].start != windows[row].start
            or (probability <= SURE and not taken.isdisjoint(words))
        ):
            continue
        taken |= words
        for index, (first, *further) in enumerate(types):
            if index == likeliest or first > 0.5:
                for nth in [first, *takewhile(lambda nth: nth > 0.5, further)]:
                    event: Event = {
                        "type": config.schema[index]["type"],
                        "trigger": document.span(start, start + width + 1),
                        "arguments": [],
                        "score": round(probability * nth, 4),
                    }
                    document.record["events"].append(event)


def add_arguments(windows: Sequence[Window], output: Any, config: RoseConfig) -> None:
    """Give each window's events the best span of each slot, unless that is unlikely or the slot prefers to be empty."""
    starts, ends = output.start_logits.float().log_softmax(-1), output.end_logits.float().log_softmax(-1)
    best_ends, widths = following(ends, min(config.max_span_words, ends.shape[-1]), -torch.inf).max(-1)
    best_ends[..., 0] = ends[..., 0]
    scores, words = (starts + best_ends).max(-1)
    widths = widths.gather(2, words[..., None])[..., 0]
    for window, *columns in zip(windows, words.tolist(), widths.tolist(), scores.exp().tolist(), strict=True):
        answers = zip(*columns, strict=True)
        for mention in window.mentions:
            found: dict[tuple[int, int, str], float] = {}
            for slot, (word, width, score) in zip(mention.prompt.slots, answers, strict=False):
                if word and score >= config.argument_threshold:
                    key = window.start + word - 1, window.start + word + width, slot.role
                    found[key] = max(score, found.get(key, 0))
            mention.event["arguments"] = [
                Argument(role=role, **window.document.span(start, end), score=round(score, 4))
                for (start, end, role), score in sorted(found.items())
            ]
