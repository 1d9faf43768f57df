"""Which documents a model is scored on, and whether it is given their triggers."""

import logging
from collections.abc import Iterable
from typing import Any

from rolecall_core.record import Event, Record, has_partial_triggers

from .corpus import Corpus
from .held_out import warn_of_doubt
from .training_data import unseen_part

logger = logging.getLogger("rolecall")


def default_split(corpus: Corpus) -> str:
    return "test" if len(corpus.splits) > 1 else next(iter(corpus.splits))


def unmarked(gold: Iterable[Record]) -> list[Record]:
    """Return gold as a model's input. Given events would keep each attribute that the model does not predict."""
    return [{**record, "events": [_unmarked(event) for event in record["events"]]} for record in gold]


def _unmarked(event: Event) -> Event:
    copy = event.copy()
    copy.pop("attributes", None)
    return copy


def fair_task(config: Any, gold: list[Record], given_triggers: bool) -> tuple[list[Record], bool]:
    if data := getattr(config, "training_data", None):
        gold = unseen_part(gold, data)
    elif getattr(config, "provenance", None):
        logger.warning(
            "Only the folder that training wrote knows which documents the model was trained on, so this copy is "
            "scored on all that it is given. To score the held-out part of the training data, evaluate that folder."
        )
    warn_of_doubt(gold)
    if not given_triggers and not getattr(config, "trigger_head", True):
        logger.info("The model has no trigger head, so it is given the gold triggers.")
        return gold, True
    if not given_triggers and hasattr(config, "trigger_head") and any(map(has_partial_triggers, gold)):
        logger.info("The data labels only some of its triggers, so the model is given those.")
        return gold, True
    return gold, given_triggers
