"""Whether training ended with a useless model, and the likely cause."""

from collections import Counter
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from rolecall_core.record import Record

from .validation import score_names

USELESS, LEARNT = 0.1, 0.5  # F1, on held-out documents and on those that were trained on
SAMPLE = 30  # documents
FEW_EVENTS, MOST_NAMED = 50, 8


def why_useless(trainer: Any, trained: Sequence[Record]) -> str:
    """Return nothing for a usable model. One that fails even on its training documents had too few steps."""
    config, steps = trainer.model.config, trainer.state.global_step
    held_out = _weakest(config, config.provenance["scores"], trainer.eval_dataset)
    eventful = [record for record in trained if record["events"]]
    if (held_out and held_out[0] >= USELESS) or not eventful:
        return ""
    sample = Random(0).sample(eventful, min(SAMPLE, len(eventful)))
    known = _weakest(config, {key: found["f1"] for key, found in trainer.validator.scores(sample).items()}, sample)
    if known is None or (held_out or known)[0] >= USELESS:
        return ""
    seen = f"its {known[1]} is {100 * known[0]:.1f} on documents that it was trained on"
    unseen = f", and its {held_out[1]} {100 * held_out[0]:.1f} on the validation documents" if held_out else ""
    counts = Counter(event["type"] for record in eventful for event in record["events"])
    rare = sorted((count, name) for name, count in counts.items() if count < FEW_EVENTS)
    named = ", ".join(f"{name} ({count})" for count, name in rare[:MOST_NAMED])
    more = f", and {len(rare) - MOST_NAMED} more" * (len(rare) > MOST_NAMED)
    few = f" These types have fewer than {FEW_EVENTS} events, so label more of them: {named}{more}." * bool(rare)
    if known[0] < LEARNT:
        cause = f"too few steps. It had {steps:,}: raise --max-steps or --num-train-epochs, or leave both out."
    elif rare:
        cause = "too few examples."
    else:
        cause = "validation documents that differ from the training documents, in their text or their labels."
    return f"The model is of little use: {seen}{unseen}. The likely cause is {cause}{few}"


def _weakest(config: Any, scores: Mapping[str, float], gold: Sequence[Record]) -> tuple[float, str] | None:
    """Return the lowest F1 and its name, among those for which the gold has something to find."""
    events = [event for record in gold for event in record["events"]]
    has_arguments = any(event["arguments"] for event in events)
    keys = [key for key in score_names(config)[0] if key != "attr_c" and (has_arguments if "arg" in key else events)]
    return min(((scores[key], key) for key in keys if key in scores), default=None)
