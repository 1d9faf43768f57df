"""What may be generated next: the schema's labels, whole words of the input, and brackets where they belong."""

from collections import Counter
from collections.abc import Generator

from .grammar import ATTRIBUTE, Grammar, Tokens, Trie
from .source import Source

# Each rule yields the tokens that it allows, and is sent the one that was chosen.
Choices = list[int]


def record_rule(grammar: Grammar, source: Source) -> Generator[Choices, int, None]:
    """Allow one whole record.

    A greedy decoder can loop. So an argument written more often than it occurs must end its event, and the second
    such event must end the record.
    """
    either, only_close = [grammar.close, grammar.open], [grammar.close]
    events: Counter[object] = Counter()
    surplus = 0
    yield [grammar.open]
    while (yield either if surplus < 2 else only_close) == grammar.open:
        name = yield from _label(grammar.types)
        roles = grammar.roles_of[name]
        after = either if roles else only_close
        trigger, bracket = (yield from _span(source, after)) if grammar.use_triggers else ((), (yield after))
        arguments: Counter[tuple[str, Tokens]] = Counter()
        while bracket == grammar.open:
            role = yield from _label(roles)
            if role.startswith(ATTRIBUTE):
                yield only_close
                arguments[role, ()] += 1
                is_repeat = arguments[role, ()] > 1
            else:
                tokens, _ = yield from _span(source, only_close)
                arguments[role, tokens] += 1
                is_repeat = _is_surplus(arguments[role, tokens], tokens, source)
            bracket = yield only_close if is_repeat else either
        event = name, trigger, *arguments.items()
        events[event] += 1
        surplus += _is_surplus(events[event], max([trigger, *(tokens for _, tokens in arguments)], key=bool), source)


def _label(labels: Trie) -> Generator[Choices, int, str]:
    node: Trie | str = labels
    while not isinstance(node, str):
        node = node[(yield list(node))]
    return node


def _span(source: Source, brackets: Choices) -> Generator[Choices, int, tuple[Tokens, int]]:
    """Allow any run of whole words, then one of the brackets. Return the run and the bracket."""
    text, token = source.tokens, (yield list(source.starts_by_token))
    tokens, reached = [token], [at + 1 for at in source.starts_by_token[token]]
    while True:
        onward = list(dict.fromkeys(text[at] for at in reached if at < len(text)))
        token = yield brackets + onward if any(at in source.ends for at in reached) else onward
        if token in brackets:
            return tuple(tokens), token
        tokens.append(token)
        reached = [at + 1 for at in reached if at < len(text) and text[at] == token]


def _is_surplus(count: int, tokens: Tokens, source: Source) -> bool:
    return count > 1 and count > (len(source.occurrences(tokens)) if tokens else len(source.starts))
