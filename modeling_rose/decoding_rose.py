"""The model's logits as events and arguments, with offsets into the unchanged text."""

from collections.abc import Sequence
from itertools import groupby, islice, takewhile
from typing import Any

import torch
from torch import Tensor

from rolecall_core.record import Argument, Event
from rolecall_core.schema import label_key, one_value_each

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
    probabilities = _precise(output.trigger_logits).sigmoid()
    found = probabilities > config.trigger_threshold
    of_types = _precise(output.type_logits[found]).sigmoid()  # (triggers, types, events)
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
                        "score": probability * nth,
                    }
                    document.record["events"].append(event)


def add_arguments(windows: Sequence[Window], output: Any, config: RoseConfig) -> None:
    """Give each window's events the best span of each slot, unless that is unlikely or the slot prefers to be empty."""
    starts, ends = (_precise(logits).log_softmax(-1) for logits in (output.start_logits, output.end_logits))
    best_ends, widths = following(ends, min(config.max_span_words, ends.shape[-1]), -torch.inf).max(-1)
    best_ends[..., 0] = ends[..., 0]
    scores, words = (starts + best_ends).topk(min(OPTIONS, ends.shape[-1]))
    answers = [part.cpu().numpy() for part in (words, words + widths.gather(2, words) + 1, scores.exp())]
    least, least_for_sibling = config.argument_threshold, config.sibling_threshold
    for row, (window, *best) in enumerate(zip(windows, *(part[..., 0].tolist() for part in answers), strict=True)):
        slots = enumerate(map(Answer, *best))
        for _, group in groupby(window.mentions, lambda mention: (mention.start, mention.end, mention.event["type"])):
            siblings = list(group)
            roles = [slot.role for slot in siblings[0].prompt.slots]
            own = [list(islice(slots, len(roles))) for _ in siblings]
            chosen = [
                [answer if answer.score >= least else answer._replace(start=0) for _, answer in each] for each in own
            ]
            if len(siblings) > 1:
                options = [
                    [list(map(Answer, *(part[row, slot].tolist() for part in answers))) for slot, _ in each]
                    for each in own
                ]
                likelihoods = [round(one.event.get("score", 1), 4) for one in siblings]
                tell_apart(chosen, options, likelihoods, roles, least_for_sibling)
            for mention, filled in zip(siblings, chosen, strict=True):
                mention.event["arguments"] = _arguments(window, roles, filled)


def add_attributes(windows: Sequence[Window], output: Any, config: RoseConfig) -> None:
    """Give an event that probably has some attribute the likeliest one, and any other that is probable too.

    Of those that a given event came with, it keeps the ones that the model does not predict.
    """
    known = set(map(label_key, config.attributes))
    for window, row in zip(windows, output.attribute_logits.tolist(), strict=True):
        for mention, (is_marked, *logits) in zip(window.mentions, row, strict=False):
            ranked = sorted(zip(logits, config.attributes, strict=True), reverse=True) if is_marked > 0 else []
            found = one_value_each(name for rank, (logit, name) in enumerate(ranked) if logit > 0 or not rank)
            given = [name for name in mention.event.pop("attributes", ()) if label_key(name) not in known]
            if given or found:
                mention.event["attributes"] = given + found


def _precise(logits: Tensor) -> Tensor:
    """Calibration tells apart probabilities that single precision would round to 1. Apple's GPUs have no double."""
    return logits.float() if logits.is_mps else logits.double()


def _arguments(window: Window, roles: Sequence[str], answers: Sequence[Answer]) -> list[Argument]:
    found: dict[tuple[int, int, str], float] = {}
    for role, (start, end, score) in zip(roles, answers, strict=True):
        if start:
            key = window.start + start - 1, window.start + end - 1, role
            found[key] = max(score, found.get(key, 0))
    return [
        Argument(role=role, **window.document.span(start, end), score=score)
        for (start, end, role), score in sorted(found.items())
    ]
