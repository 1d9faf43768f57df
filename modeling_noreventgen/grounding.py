"""A generated record as events with offsets into the text, and a list of what could not be placed."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from rolecall_core.occurrences import Candidates, distance_between, place_anchors
from rolecall_core.record import Argument, Event, Invalid
from rolecall_core.schema import one_value_each

from .grammar import Clause, Grammar, Phrase, Tokens
from .source import Source

Offsets = tuple[int, int]  # in the reading


def add_events(
    generated: Iterable[tuple[Source, Sequence[int], Sequence[float]]], grammar: Grammar, tokenizer: Any
) -> None:
    """Add to each source's record the events in its generated ids, given with their probabilities.

    Where the pieces of a long sentence overlap, several may find an event. The one where it is most central wins.
    """
    winners: dict[object, tuple[int, Source, list[Event]]] = {}
    for source, ids, probabilities in generated:
        piece = source.piece
        for event, anchor in _Grounding(source, grammar, tokenizer).events(ids, probabilities):
            word = source.document.words_over(*anchor)[0] if anchor else piece.own_start
            margin = max(piece.own_start - word, word + 1 - piece.own_end, 0)
            key = id(source.document), piece.sentence, event["type"], anchor
            if key not in winners or margin < winners[key][0]:
                winners[key] = margin, source, []
            if winners[key][1] is source:
                winners[key][2].append(event)
    for _, source, events in winners.values():
        source.document.record["events"] += events


class _Grounding:
    def __init__(self, source: Source, grammar: Grammar, tokenizer: Any) -> None:
        self.source, self.grammar, self.tokenizer = source, grammar, tokenizer
        self.document = source.document

    def events(self, ids: Sequence[int], probabilities: Sequence[float]) -> list[tuple[Event, Offsets | None]]:
        """Return each distinct event with its anchor: its trigger or, if it has none, its rarest argument."""
        parse = self.grammar.parse(ids)
        for tokens in parse.stray:
            self._reject("malformed", tokens)
        if parse.unfinished is not None:
            self._reject("unfinished", parse.unfinished)
        clauses = []
        for clause in parse.events:
            if clause.head.label is not None:
                clauses.append(clause)
                continue
            self._reject("type", clause.head.tokens)
            for argument in clause.arguments:
                self._reject("orphan", argument.tokens, role=argument.label)
        events: dict[object, tuple[Event, Offsets | None]] = {}
        for clause, anchor in zip(clauses, place_anchors(list(map(self._candidates, clauses))), strict=True):
            event = self._event(clause, anchor, probabilities)
            identity = event["type"], anchor, *((a["role"], a["start"], a["end"]) for a in event["arguments"])
            events.setdefault(identity if event["trigger"] else len(events), (event, anchor))
        return list(events.values())

    def _event(self, clause: Clause, anchor: Offsets | None, probabilities: Sequence[float]) -> Event:
        name, text = str(clause.head.label), self.document.reading.text
        trigger = anchor if self.grammar.use_triggers else None
        span = self.document.original_span
        event: Event = {"type": name, "trigger": span(*trigger) if trigger else None, "arguments": []}
        event["score"] = math.prod(probabilities[clause.head.start : clause.head.end])
        if clause.attributes:
            event["attributes"] = one_value_each(clause.attributes)
        if trigger is None:
            event["sentence"] = self._sentence()
            if self.grammar.use_triggers:
                self._reject("trigger", clause.head.tokens, name)
            elif clause.head.tokens:
                self._reject("malformed", clause.head.tokens, name)
        placed: dict[tuple[int, int, str], float] = {}
        for phrase in clause.arguments:
            if phrase.label is None:
                self._reject("role", phrase.tokens, name)
            elif not (found := self._find(phrase)):
                self._reject("argument", phrase.tokens, name, phrase.label)
            elif free := [offsets for offsets in found if (*offsets, phrase.label) not in placed]:
                if self.tokenizer.unk_token_id in phrase.tokens and len({text[slice(*at)] for at in free}) > 1:
                    # Different words that the tokenizer cannot tell apart. Arguments are written in the text's order.
                    free = [at for at in free if all(at > other[:2] for other in placed)][:1] or free
                nearest = min(
                    free, key=lambda offsets: 0 if offsets == anchor != trigger else distance_between(offsets, anchor)
                )
                placed[*nearest, phrase.label] = math.prod(probabilities[phrase.start : phrase.end + 1])
        event["arguments"] = [
            Argument(role=role, **span(start, end), score=score) for (start, end, role), score in sorted(placed.items())
        ]
        return event

    def _candidates(self, clause: Clause) -> Candidates:
        arguments = [found for argument in clause.arguments if (found := self._find(argument))]
        if self.grammar.use_triggers:
            anchor = self._find(clause.head)
        else:
            anchor = arguments.pop(arguments.index(min(arguments, key=len))) if arguments else []
        return Candidates(anchor, arguments, [phrase[:2] for phrase in (clause.head, *clause.arguments)])

    def _find(self, phrase: Phrase) -> list[Offsets]:
        """Return the whole-word occurrences of a span or, if it has none, those of its string."""
        document, piece = self.document, self.source.piece
        if ranges := self.source.occurrences(phrase.tokens):
            return [document.characters(*words) for words in ranges]
        if not (words := self._spell(phrase.tokens).split()):
            return []
        pattern = re.compile(r"\s+".join(map(re.escape, words)))
        found = [match.span() for match in pattern.finditer(document.reading.text, *document.characters(*piece[:2]))]
        return [at for at in found if document.characters(*document.words_over(*at)) == at] or found

    def _sentence(self) -> list[int]:
        return list(self.document.reading.to_original(*self.source.piece.sentence))

    def _spell(self, tokens: Tokens) -> str:
        brackets = {self.grammar.open: " (", self.grammar.close: ")"}
        pieces = [
            brackets.get(token) or self.tokenizer.convert_ids_to_tokens(token) or self.tokenizer.unk_token
            for token in tokens
        ]
        return self.tokenizer.convert_tokens_to_string(pieces).strip()

    def _reject(self, kind: str, tokens: Tokens, name: str | None = None, role: str | None = None) -> None:
        entry = Invalid(kind=kind, type=name, role=role, text=self._spell(tokens), sentence=self._sentence())
        self.document.record.setdefault("invalid", []).append(entry)
