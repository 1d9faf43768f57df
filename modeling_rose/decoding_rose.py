"""The model's logits as events and arguments, with offsets into the unchanged text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rolecall_core.record import Argument, Event
from rolecall_core.schema import label_key, one_value_each

from .configuration_rose import RoseConfig
from .siblings_rose import Answer, tell_apart
from .windows_rose import Window

# Overlapping triggers are rival readings, and the likeliest wins, unless the model is this sure of both.
SURE = 0.95
FURTHER = 0.25  # a further event of one type needs less, since it is dropped if it finds no arguments of its own
OPTIONS = 8  # the answers of a slot among which events on one trigger may choose

Logits = Mapping[str, NDArray[Any]]  # by their names in `RoseOutput`


def add_events(windows: Sequence[Window], output: Logits, config: RoseConfig) -> None:
    """Add to each window's record an event, as yet without arguments, for each trigger and type found."""
    probabilities = _sigmoid(output["trigger_logits"])
    found = probabilities > config.trigger_threshold
    of_types = _sigmoid(output["type_logits"][found])  # (triggers, types, events)
    candidates = zip(probabilities[found].tolist(), np.argwhere(found).tolist(), of_types.tolist(), strict=True)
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


def add_arguments(windows: Sequence[Window], output: Logits, config: RoseConfig) -> None:
    """Give each window's events the best span of each slot, unless that is unlikely or the slot prefers to be empty."""
    starts, ends = _softmax(output["start_logits"]), _softmax(output["end_logits"])
    empty = starts[..., 0] * ends[..., 0]
    is_open = empty <= 0.5  # Most slots are plainly empty, and need no search.
    best: dict[int, dict[int, Answer]] = defaultdict(dict)
    searched = _answers(starts[is_open], ends[is_open], config.max_span_words, 1)
    for (row, slot), (answer,) in zip(np.argwhere(is_open).tolist(), searched, strict=True):
        best[row][slot] = answer if answer.score >= config.argument_threshold else answer._replace(start=0)
    for row, window in enumerate(windows):
        first = 0
        for _, group in groupby(window.mentions, lambda mention: (mention.start, mention.end, mention.event["type"])):
            siblings = list(group)
            roles = [slot.role for slot in siblings[0].prompt.slots]
            own = [range(first + n * len(roles), first + (n + 1) * len(roles)) for n in range(len(siblings))]
            first, found, nothing = own[-1].stop, best[row], empty[row].tolist()
            if len(siblings) == 1:
                filled = [(role, found[slot]) for role, slot in zip(roles, own[0], strict=True) if slot in found]
                siblings[0].event["arguments"] = _arguments(window, filled)
                continue
            chosen = [[found.get(slot) or Answer(0, 0, nothing[slot]) for slot in slots] for slots in own]
            options = [_answers(starts[row, slots], ends[row, slots], config.max_span_words, OPTIONS) for slots in own]
            likelihoods = [round(one.event.get("score", 1), 4) for one in siblings]
            tell_apart(chosen, options, likelihoods, roles, config.sibling_threshold)
            for mention, answers in zip(siblings, chosen, strict=True):
                mention.event["arguments"] = _arguments(window, list(zip(roles, answers, strict=True)))


def _answers(starts: NDArray[Any], ends: NDArray[Any], longest: int, count: int) -> list[list[Answer]]:
    """Return each slot's likeliest answers, which all start on different words. Both arrays are (slots, words)."""
    slots, words = np.arange(len(starts))[:, None], np.arange(starts.shape[1])
    reach = np.minimum(words[:, None] + np.arange(min(longest, len(words))), words[-1])
    reach[0] = 0
    last = reach[words, ends[:, reach].argmax(-1)]
    scores = starts * ends[slots, last]
    first = np.argsort(-scores, kind="stable")[:, :count]
    parts = first.tolist(), (last[slots, first] + 1).tolist(), scores[slots, first].tolist()
    return [list(map(Answer, *slot)) for slot in zip(*parts, strict=True)]


def add_attributes(windows: Sequence[Window], output: Logits, config: RoseConfig) -> None:
    """Give an event that probably has some attribute the likeliest one, and any other that is probable too.

    Of those that a given event came with, it keeps the ones that the model does not predict.
    """
    known = set(map(label_key, config.attributes))
    for window, row in zip(windows, output["attribute_logits"].tolist(), strict=True):
        for mention, (is_marked, *logits) in zip(window.mentions, row, strict=False):
            ranked = sorted(zip(logits, config.attributes, strict=True), reverse=True) if is_marked > 0 else []
            found = one_value_each(name for rank, (logit, name) in enumerate(ranked) if logit > 0 or not rank)
            given = [name for name in mention.event.pop("attributes", ()) if label_key(name) not in known]
            if given or found:
                mention.event["attributes"] = given + found


# Both are in double precision, since calibration tells apart probabilities that single precision would round to 1.
def _sigmoid(logits: NDArray[Any]) -> NDArray[np.float64]:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-logits, dtype=np.float64))


def _softmax(logits: NDArray[Any]) -> NDArray[np.float64]:
    weights = np.exp(np.subtract(logits, logits.max(-1, keepdims=True), dtype=np.float64))
    return weights / weights.sum(-1, keepdims=True)


def _arguments(window: Window, answers: Sequence[tuple[str, Answer]]) -> list[Argument]:
    found: dict[tuple[int, int, str], float] = {}
    for role, (start, end, score) in answers:
        if start:
            key = window.start + start - 1, window.start + end - 1, role
            found[key] = max(score, found.get(key, 0))
    return [
        Argument(role=role, **window.document.span(start, end), score=score)
        for (start, end, role), score in sorted(found.items())
    ]
