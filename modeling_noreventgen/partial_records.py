"""Greedy choice of each row's next token. The fast decoder and stock `generate` both choose through this."""

from collections.abc import Iterable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from .constraint import Choices, record_rule
from .grammar import Grammar
from .source import Source


class Draft:
    """A record being generated."""

    def __init__(self, source: Source, grammar: Grammar, *, constrained: bool, end_id: int, limit: int) -> None:
        self.source, self.grammar, self.constrained, self.end_id, self.limit = (
            source,
            grammar,
            constrained,
            end_id,
            limit,
        )
        self.restart([])

    def __len__(self) -> int:
        return len(self.source)

    def restart(self, chosen: Iterable[tuple[int, float]]) -> None:
        self.tokens: list[int] = []
        self.probabilities: list[float] = []
        self.done = False
        self._rule = record_rule(self.grammar, self.source) if self.constrained else None
        self.allowed: Choices | None = next(self._rule) if self._rule else None  # None allows every token
        for token, probability in chosen:
            self.add(token, probability)

    def add(self, token: int, probability: float) -> None:
        if token == self.end_id:
            self.done = True
            return
        self.tokens.append(token)
        self.probabilities.append(probability)
        self.done = len(self.tokens) >= self.limit
        if self._rule is not None:
            try:
                self.allowed = self._rule.send(token)
            except StopIteration:
                self.done = True


class Logits(Protocol):
    def __call__(self, columns: Tensor | None) -> Tensor:
        """Return the next token's logits, (rows, columns), for these token ids or for all."""


def choose(drafts: Sequence[Draft], logits: Logits) -> list[int]:
    """Add to each draft its likeliest allowed token, with its probability among that row's allowed tokens."""
    if not drafts[0].constrained:
        probabilities, best = logits(None).float().softmax(-1).max(-1)
        tokens = best.tolist()
    else:
        allowed = [draft.allowed or [] for draft in drafts]
        columns, places = np.unique(np.concatenate(allowed), return_inverse=True)
        is_allowed = np.zeros((len(drafts), len(columns)), dtype=bool)
        is_allowed[np.repeat(np.arange(len(drafts)), [*map(len, allowed)]), places] = True
        scores = logits(torch.from_numpy(columns)).float().cpu().nan_to_num()
        probabilities, best = scores.masked_fill(torch.from_numpy(~is_allowed), -torch.inf).softmax(-1).max(-1)
        tokens = columns[best.numpy()].tolist()
    for draft, token, probability in zip(drafts, tokens, probabilities.tolist(), strict=True):
        draft.add(token, probability)
    return tokens
