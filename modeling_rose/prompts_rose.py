"""Each event type's prompt, as tokens."""

import re
from enum import IntEnum
from typing import Any, NamedTuple

from rolecall_core.document import tokenize
from rolecall_core.errors import RolecallError
from rolecall_core.schema import TypeSchema, label_in_words

from .configuration_rose import MAX_RANK, RoseConfig


class Marker(IntEnum):
    """The markers of equation 1, as rows of the prompt embeddings."""

    TRIGGER_OPEN = 1
    TRIGGER_CLOSE = 2
    TYPE_OPEN = 3
    TYPE_CLOSE = 4

    def numbered(self, number: int) -> int:
        return self.value + len(Marker) * number


class Slot(NamedTuple):
    offset: int  # within the prompt
    role: str
    node: int


class Prompt(NamedTuple):
    input_ids: list[int]
    prompt_ids: list[int]
    slot_ranks: list[int]
    slots: list[Slot]
    tied: bool  # whether its tokens take the trigger's position


def build_prompts(config: RoseConfig, tokenizer: Any) -> dict[str, Prompt]:
    """Write each type in words, then its roles with one token a slot."""
    nodes = {node: index for index, node in enumerate(config.nodes)}
    role_ids = {role: index for index, role in enumerate(config.roles, 1 + config.num_markers)}
    unknown = tokenizer.unk_token_id

    def words(text: str) -> list[tuple[int, int, int]]:
        return [(token, 0, 0) for token in tokenize(tokenizer, [text.strip()])[0]] if text.strip() else []

    prompts = {}
    for entry in config.schema:
        name, counts = entry["type"], {role["role"]: role["slots"] for role in entry["roles"]}
        tied = config.tie_prompts and "prompt" not in entry
        tokens = words(label_in_words(name))
        if not tied:
            tokens = [(unknown, Marker.TYPE_OPEN.value, 0), *tokens, (unknown, Marker.TYPE_CLOSE.value, 0)]
        slots = []
        texts, roles = split_wording(entry)
        for text, role in zip(texts, roles, strict=False):
            tokens += words(text)
            for rank in range(1, min(counts[role], MAX_RANK) + 1):
                slots.append(Slot(len(tokens), role, nodes[name, role]))
                tokens.append((unknown, role_ids[role], rank))
        tokens += words(texts[-1])
        input_ids, prompt_ids, slot_ranks = ([token[column] for token in tokens] for column in range(3))
        prompts[name] = Prompt(input_ids, prompt_ids, slot_ranks, slots, tied)
    return prompts


def split_wording(entry: TypeSchema) -> tuple[list[str], list[str]]:
    """Return a prompt's roles in order, and the texts before, between and after them."""
    roles = [role["role"] for role in entry["roles"]]
    if "prompt" not in entry:
        return [""] * (len(roles) + 1), roles
    parts = re.split(r"\{([^{}]*)\}", entry["prompt"])
    if sorted(parts[1::2]) != sorted(roles):
        raise RolecallError(
            f'The prompt of {entry["type"]} is "{entry["prompt"]}". It must name each of the type\'s roles once, in '
            f"braces, and no others: {' '.join(f'{{{role}}}' for role in roles)}."
        )
    return parts[::2], parts[1::2]
