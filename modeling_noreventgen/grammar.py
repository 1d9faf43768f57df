"""The linear form of a sentence's events, `((Type trigger (role argument) ... (attribute) ...) ...)`, as token ids."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rolecall_core.document import tokenize
from rolecall_core.schema import label_in_words, label_key

from .configuration_noreventgen import NorEventGenConfig

Tokens = tuple[int, ...]
# Maps a token to what may follow it, or to the label that it completes. No label's tokens start another's.
Trie = dict[int, "Trie | str"]
# An attribute stands where a role may, and has no span. Its label starts with this, in case a role has the same name.
ATTRIBUTE = "\0"


class Phrase(NamedTuple):
    """What follows an opening bracket: a type and its trigger, or a role and its argument."""

    label: str | None  # None if the tokens start with no label
    tokens: Tokens  # those after the label
    start: int = 0  # where its bracket opens in the record
    end: int = 0  # where the next bracket is


@dataclass
class Clause:
    head: Phrase
    arguments: list[Phrase] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)


@dataclass
class Parse:
    events: list[Clause] = field(default_factory=list)
    unfinished: Tokens | None = None  # if a bracket is left open: what follows the last whole event
    stray: list[Tokens] = field(default_factory=list)  # tokens that stand where the grammar has none


class Grammar:
    def __init__(self, config: NorEventGenConfig, tokenizer: Any) -> None:
        self.open, self.close = config.open_id, config.close_id
        self.use_triggers = config.use_triggers
        marks = [ATTRIBUTE + name for name in config.attributes]
        roles = {entry["type"]: [role["role"] for role in entry["roles"]] + marks for entry in config.schema}
        self.attributes = {label_key(name): name for name in config.attributes}
        self.type_tokens = self._spell(list(roles), config.wording, tokenizer)
        self.role_tokens = self._spell(sorted(set().union(*roles.values())), config.wording, tokenizer)
        self.types, self.roles = _trie(self.type_tokens), _trie(self.role_tokens)
        self.roles_of = {name: _trie({role: self.role_tokens[role] for role in own}) for name, own in roles.items()}

    def _spell(self, labels: list[str], wording: Mapping[str, str], tokenizer: Any) -> dict[str, Tokens]:
        """Write labels as words. Twins get a number, and a label that starts another ends with a colon."""

        def encode(text: str) -> Tokens:
            return self.without_brackets(tokenize(tokenizer, [text])[0], tokenizer.unk_token_id)

        spelt: dict[str, Tokens] = {}
        twins: Counter[Tokens] = Counter()
        for label in labels:
            words = wording.get(name := label.removeprefix(ATTRIBUTE)) or label_in_words(name)
            tokens = plain = encode(words)
            while not tokens or tokens in spelt.values():
                twins[plain] += 1
                tokens = plain + encode(str(twins[plain] + 1))
            spelt[label] = tokens
        colon = encode("a:")[-1]
        for label in sorted(labels, key=lambda label: len(spelt[label])):
            others = [tokens for other, tokens in spelt.items() if other != label]
            while any(tokens[: len(spelt[label])] == spelt[label][: len(tokens)] for tokens in others):
                if spelt[label] in others:  # its colon has made it another label: `a` beside `a:`
                    spelt[label] = (*spelt[label][:-1], *encode("1"))
                else:
                    spelt[label] += (colon,)
        return spelt

    def without_brackets(self, ids: Iterable[int], unknown: int) -> Tokens:
        return tuple(unknown if token in (self.open, self.close) else token for token in ids)

    def linearise(self, events: Iterable[Clause]) -> list[int]:
        ids = [self.open]
        for event in events:
            ids += [self.open, *self.type_tokens[str(event.head.label)], *event.head.tokens]
            for argument in event.arguments:
                ids += [self.open, *self.role_tokens[str(argument.label)], *argument.tokens, self.close]
            for name in sorted({self.attributes.get(label_key(mark), "") for mark in event.attributes} - {""}):
                ids += [self.open, *self.role_tokens[ATTRIBUTE + name], self.close]
            ids.append(self.close)
        return [*ids, self.close]

    def parse(self, ids: Sequence[int]) -> Parse:
        """Read any sequence of ids. Whatever is not part of a whole event ends up as unfinished or stray."""
        parse, depth, settled = Parse(), 0, 0
        brackets = [at for at, token in enumerate(ids) if token in (self.open, self.close)]
        stray = [tuple(ids[: brackets[0] if brackets else len(ids)])]
        for at, end in zip(brackets, [*brackets[1:], len(ids)], strict=False):
            opens, tokens = ids[at] == self.open, tuple(ids[at + 1 : end])
            depth = depth + 1 if opens else max(depth - 1, 0)
            if opens and depth == 2:
                event = Clause(_phrase(self.types, tokens, at, end))
            elif opens and depth == 3:
                phrase = _phrase(self.roles, tokens, at, end)
                if phrase.label and phrase.label.startswith(ATTRIBUTE):
                    event.attributes.append(phrase.label.removeprefix(ATTRIBUTE))
                    stray.append(phrase.tokens)
                else:
                    event.arguments.append(phrase)
            else:
                if not opens and depth == 1:
                    parse.events.append(event)
                stray.append(tokens)
                if depth <= 1:
                    parse.stray += filter(None, stray)
                    stray, settled = [], end
        if not brackets:
            parse.stray += filter(None, stray)
        if depth or not ids:
            parse.unfinished = tuple(ids[settled:])
        return parse


def _trie(spelt: Mapping[str, Tokens]) -> Trie:
    root: Trie = {}
    for label, tokens in spelt.items():
        node: Any = root
        for token in tokens[:-1]:
            node = node.setdefault(token, {})
        node[tokens[-1]] = label
    return root


def _phrase(labels: Trie, tokens: Tokens, start: int, end: int) -> Phrase:
    node: Trie | str = labels
    for count, token in enumerate(tokens, 1):
        if isinstance(node, str) or token not in node:
            break
        if isinstance(node := node[token], str):
            return Phrase(node, tokens[count:], start, end)
    return Phrase(None, tokens, start, end)
