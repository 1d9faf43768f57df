"""The model's logits as events and arguments, with offsets into the unchanged text."""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any

import torch

from rolecall_core.record import Argument, Event

from .configuration_rose import RoseConfig
from .gather import following
from .siblings_rose import Answer, tell_apart
from .windows_rose import Window

# Overlapping triggers are rival readings, and the likeliest wins, unless the model is this sure of both.
SURE = 0.95
FURTHER = 0.25  # a further event of one type needs less, since it is dropped if it finds no arguments of its own
OPTIONS = 8  # the answers of a slot among which events on one trigger may choose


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
                for nth in [first, *takewhile(lambda nth: nth > FURTHER, further)]:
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
    scores, words = (starts + best_ends).topk(min(OPTIONS, ends.shape[-1]))
    last_words = words + widths.gather(2, words)
    for window, *row in zip(windows, words.tolist(), (last_words + 1).tolist(), scores.exp().tolist(), strict=True):
        slots = zip(*row, strict=True)
        for _, group in groupby(window.mentions, lambda mention: (mention.start, mention.end, mention.event["type"])):
            siblings = list(group)
            roles = [slot.role for slot in siblings[0].prompt.slots]
            options = [[list(map(Answer, *next(slots))) for _ in roles] for _ in siblings]
            chosen = [
                [best if best.score >= config.argument_threshold else best._replace(start=0) for best, *_ in own]
                for own in options
            ]
            if len(siblings) > 1:
                tell_apart(
                    chosen, options, [one.event.get("score", 1) for one in siblings], roles, config.sibling_threshold
                )
            for mention, answers in zip(siblings, chosen, strict=True):
                mention.event["arguments"] = _arguments(window, roles, answers)


def _arguments(window: Window, roles: Sequence[str], answers: Sequence[Answer]) -> list[Argument]:
    found: dict[tuple[int, int, str], float] = {}
    for role, (start, end, score) in zip(roles, answers, strict=True):
        if start:
            key = window.start + start - 1, window.start + end - 1, role
            found[key] = max(score, found.get(key, 0))
    return [
        Argument(role=role, **window.document.span(start, end), score=round(score, 4))
        for (start, end, role), score in sorted(found.items())
    ]
