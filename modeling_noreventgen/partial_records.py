"""Greedy choice of each row's next token. The fast decoder and stock `generate` both choose through this."""

from collections.abc import Iterable, Sequence
from itertools import chain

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


class Choice:
    """One step's choice for some drafts. `columns` are the tokens that any of them allows, or None for all."""

    def __init__(self, drafts: Sequence[Draft]) -> None:
        self.drafts = drafts
        self.columns: Tensor | None = None
        if drafts[0].constrained:
            allowed = [draft.allowed or [] for draft in drafts]
            columns, places = np.unique(np.fromiter(chain.from_iterable(allowed), np.int64), return_inverse=True)
            self.columns, self.mask = torch.from_numpy(columns), np.full((len(drafts), len(columns)), -np.inf)
            self.mask[np.repeat(np.arange(len(drafts)), [*map(len, allowed)]), places] = 0

    def make(self, logits: Tensor) -> list[int]:  # (rows, columns)
        """Add to each draft its likeliest allowed token, with its probability among that row's allowed tokens."""
        if self.columns is None:
            probabilities, best = logits.float().softmax(-1).max(-1)
            chosen = zip(best.tolist(), probabilities.tolist(), strict=True)
        else:
            scores = np.nan_to_num(logits.float().cpu().numpy()) + self.mask
            shares = 1 / np.exp(scores - scores.max(1, keepdims=True)).sum(1)
            chosen = zip(self.columns.numpy()[scores.argmax(1)].tolist(), shares.tolist(), strict=True)
        tokens = []
        for draft, (token, probability) in zip(self.drafts, chosen, strict=True):
            draft.add(token, probability)
            tokens.append(token)
        return tokens
