"""The passages most worth labelling next: those that teach a model the most for each word that a person reads."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from rolecall_core.reading import TextReading
from rolecall_core.record import Record
from rolecall_core.words import split_words

DOUBTFUL = 0.05  # An event this likely is not predicted, but is worth a look.
WORTH_WHEN_SURE = 0.25  # of a label, where one that the model is in two minds about is worth 1 more
WORTH_WHEN_EMPTY = 0.01  # so that passages without a doubt fill up the list
START_WORDS = 5  # what it costs to take up a passage at all
POOL = 5  # times the number wanted: the candidates that are kept while the rest of the input is read
LEAST_BLOCK = 2000


class Candidate(NamedTuple):
    passage: Record
    worth: dict[tuple[str, ...], float]  # of its labels: types, their trigger words and their roles
    phrases: frozenset[tuple[str, str]]  # its pairs of words
    words: int


def suggest(pipeline: Any, passages: Iterable[Record], wanted: int) -> list[Record]:
    """Return the passages, best first, with the model's predictions. Memory does not grow with the input."""
    pool: list[Candidate] = []
    with _finding_doubts(pipeline.model.config):
        candidates = map(_candidate, pipeline.stream(passages, calibrated=False))
        while block := list(islice(candidates, max(POOL * wanted, LEAST_BLOCK))):
            pool = list(islice(_best_first(pool + block), POOL * wanted))
    return pipeline([candidate.passage for candidate in pool[:wanted]])


@contextmanager
def _finding_doubts(config: Any) -> Iterator[None]:
    name = "trigger_threshold" if hasattr(config, "trigger_threshold") else "event_threshold"
    usual = getattr(config, name)
    setattr(config, name, min(usual, DOUBTFUL))
    try:
        yield
    finally:
        setattr(config, name, usual)


def _candidate(found: Record) -> Candidate:
    worth: dict[tuple[str, ...], float] = defaultdict(float)
    for event in found["events"]:
        kind, likelihood = event["type"], event["score"]
        worth[kind,] += WORTH_WHEN_SURE * likelihood + 1 - abs(2 * likelihood - 1)
        if event["trigger"]:
            worth[kind, "trigger", event["trigger"]["text"].casefold()] += WORTH_WHEN_SURE * likelihood
        for argument in event["arguments"]:
            worth[kind, argument["role"]] += likelihood * (WORTH_WHEN_SURE + 1 - argument["score"])
    text = TextReading(found["text"]).text.casefold()
    words = [word for start, end in split_words(text) if (word := text[start:end])[0].isalnum()]
    return Candidate(found, worth, frozenset(pairwise(chain([""], words))), len(words))


def _best_first(candidates: list[Candidate]) -> Iterator[Candidate]:
    """Choose greedily. A label is worth less the more of it is chosen, and a passage counts only for its new phrases.

    So rare types get their turn, and copies never do. Gains only fall, so a stale one is an upper bound.
    """
    chosen: Counter[tuple[str, ...]] = Counter()
    phrases: set[tuple[str, str]] = set()

    def gain(candidate: Candidate) -> float:
        worth = sum(own / (1 + chosen[label]) ** 0.5 for label, own in candidate.worth.items()) + WORTH_WHEN_EMPTY
        novelty = len(candidate.phrases - phrases) / max(len(candidate.phrases), 1)
        return worth * novelty / (candidate.words + START_WORDS)

    queue = sorted((-gain(candidate), index) for index, candidate in enumerate(candidates))
    while queue:
        _, index = heapq.heappop(queue)
        if not (now := gain(candidate := candidates[index])):
            continue
        if queue and (-now, index) > queue[0]:
            heapq.heappush(queue, (-now, index))
        else:
            chosen.update(candidate.worth)
            phrases.update(candidate.phrases)
            yield candidate
