"""Windows as rows of model inputs: the joint context and prompts of equation 1."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from .configuration_rose import RoseConfig
from .prompts_rose import Marker
from .windows_rose import Window

Features = dict[str, Any]


class SpecialIds(NamedTuple):
    """What a row needs of a tokenizer, which would look each of them up again on every use."""

    cls_token_id: int
    sep_token_id: int
    unk_token_id: int


@dataclass
class Row:
    window: Window
    features: Features

    def __len__(self) -> int:
        return len(self.features["input_ids"])


def build_row(window: Window, config: RoseConfig, tokenizer: Any) -> Row:
    """Lay out a window's text, with markers around its triggers, and then its events' prompts."""
    document = window.document
    first_tokens = document.first_tokens[window.start : window.end]
    last_tokens = document.last_tokens[window.start : window.end]
    origin = first_tokens[0]
    ids = [tokenizer.cls_token_id, *document.ids[origin : last_tokens[-1] + 1], tokenizer.sep_token_id]
    if not window.mentions:
        starts, ends = ([0, *[token - origin + 1 for token in tokens]] for tokens in (first_tokens, last_tokens))
        return Row(window, {"input_ids": ids, "word_starts": starts, "word_ends": ends})

    prompt_ids = [0] * len(ids)
    spans = sorted({(mention.start, mention.end) for mention in window.mentions})
    numbers = {span: 0 if config.tie_prompts else number for number, span in enumerate(spans)}
    markers = []  # (the token that it goes before, closing markers first, the marker)
    for (start, end), number in numbers.items():
        markers.append((document.first_tokens[start], 1, Marker.TRIGGER_OPEN.numbered(number)))
        markers.append((document.last_tokens[min(end, window.end) - 1] + 1, 0, Marker.TRIGGER_CLOSE.numbered(number)))
    markers.sort()
    for token, _, marker in reversed(markers):
        ids.insert(token - origin + 1, tokenizer.unk_token_id)
        prompt_ids.insert(token - origin + 1, marker)
    marked = [token for token, _, _ in markers]

    def positions(tokens: list[int]) -> list[int]:
        return [token - origin + 1 + bisect_right(marked, token) for token in tokens]

    word_starts = [0, *positions(first_tokens)]
    text = {"input_ids": ids, "word_starts": word_starts, "word_ends": [0, *positions(last_tokens)]}
    features = defaultdict(list, text, prompt_ids=prompt_ids, position_ids=list(range(len(ids))))
    features["slot_ranks"], features["event_ranks"] = [0] * len(ids), [0] * len(ids)
    next_position = len(ids)
    for index, mention in enumerate(window.mentions):
        prompt, size = mention.prompt, len(mention.prompt.input_ids)
        trigger = word_starts[mention.start - window.start + 1]
        features["trigger_positions"].append(trigger)
        if config.attributes:
            features["event_positions"].append(len(ids))
        features["slot_positions"] += [len(ids) + slot.offset for slot in prompt.slots]
        features["slot_events"] += [index] * len(prompt.slots)
        features["slot_nodes"] += [slot.node for slot in prompt.slots]
        features["slot_ranks"] += prompt.slot_ranks
        features["event_ranks"] += [mention.rank] * size
        ids += prompt.input_ids
        if prompt.tied:
            prompt_ids += prompt.prompt_ids
            features["position_ids"] += [trigger] * size
        else:
            number = numbers[mention.start, mention.end]
            prompt_ids += [Marker(i).numbered(number) if 0 < i <= len(Marker) else i for i in prompt.prompt_ids]
            features["position_ids"] += range(next_position, next_position + size)
            next_position += size
    return Row(window, {name: values or [0] for name, values in features.items()})  # a type may have no roles
