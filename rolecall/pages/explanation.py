"""What a RoSE checkpoint has learnt and looks at: its prior graphs, and each slot's RoIF weights over the text."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

import rolecall
from rolecall_core.errors import RolecallError
from rolecall_core.record import Event, Record

from . import charts
from .html import Page, fill


class WeightedWord(NamedTuple):
    start: int
    end: int
    weight: float


class SlotWeights(NamedTuple):
    event: int  # counted from 1
    role: str
    slot: int  # among its role's, counted from 1
    words: list[WeightedWord]  # of the window that the model read. The rest of 1 is on prompts and markers.

    @property
    def on_text(self) -> float:
        return sum(word.weight for word in self.words)

    @property
    def shares(self) -> list[float]:
        """Each word's share of the weight that is on the text."""
        whole = self.on_text or 1
        return [word.weight / whole for word in self.words]


@dataclass
class Explanation:
    nodes: list[tuple[str, str]] = field(repr=False)  # (type, role)
    priors: NDArray[np.float32] | None = field(repr=False)  # (2, nodes, nodes): intra, inter. Row i is given node i.
    record: Record | None = field(repr=False)
    slots: list[SlotWeights] = field(repr=False)

    def page(self, title: str = "Inside RoSE") -> Page:
        labels = [f"{name}: {role}" for name, role in self.nodes]
        maps = {}
        for name, prior in zip(
            ("Intra-event", "Inter-event"), () if self.priors is None else self.priors, strict=False
        ):
            linked = (prior - np.diag(prior.diagonal())) if name == "Intra-event" else prior
            if len(kept := np.flatnonzero(linked.any(0) | linked.any(1))):
                names = [labels[node] for node in kept]
                maps[name] = charts.heat_map(f"{name} prior", names, names, prior[np.ix_(kept, kept)], "then", "given")
        return fill("explanation.html", title=title, maps=maps, explanation=self)

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()


def explain(
    model: Any, document: str | Mapping[str, Any] | None = None, *, event: int | None = None, role: str | None = None
) -> Explanation:
    """`model` is a checkpoint or a pipeline. A record's own triggers are used, and a text's are found.

    `event`, counted from 1, and `role` choose among the slots.
    """
    pipeline = rolecall.load(model) if isinstance(model, str | os.PathLike) else model
    config = pipeline.model.config
    if not hasattr(config, "use_roif"):
        raise RolecallError(f"Only RoSE has prior graphs and RoIF weights, and this model is {config.model_type}.")
    priors = pipeline.model.graph.priors.float().cpu().numpy() if config.use_roge and config.use_prior else None
    if document is None:
        if event is not None or role is not None:
            raise RolecallError("An event or a role is chosen in a text. Give one.")
        return Explanation(config.nodes, priors, None, [])
    if not config.use_roif:
        raise RolecallError(
            "This model was trained with use_roif=false, so it has no RoIF weights. Leave out the text."
        )
    record = pipeline(document, given_triggers=not isinstance(document, str) and bool(document.get("events")))
    slots = sorted(_weights(pipeline, record), key=lambda slot: slot.event)
    chosen = [
        slot for slot in slots if event in (None, slot.event) and (role or slot.role).lower() == slot.role.lower()
    ]
    if not chosen and (event is not None or role is not None):
        choices = ", ".join(dict.fromkeys(f"event {slot.event} {slot.role}" for slot in slots)) or "none"
        raise RolecallError(f"The text has no such slot. Its slots are: {choices}.")
    return Explanation(config.nodes, priors, record, chosen)


def _weights(pipeline: Any, record: Record) -> Iterator[SlotWeights]:
    events: list[Event] = record["events"]
    numbers = {id(event): number for number, event in enumerate(events, 1)}
    [document] = pipeline.processor.read([record])
    for row in pipeline.processor.argument_rows(document, events):
        inputs = {
            name: tensor.to(pipeline.device) for name, tensor in pipeline.processor.collate([row.features]).items()
        }
        with torch.inference_mode():
            weights = iter(pipeline.model(**inputs, output_attentions=True).roif_weights[0].float().cpu().numpy())
        spans = [document.span(word, word + 1) for word in range(row.window.start, row.window.end)]
        tokens = list(zip(row.features["word_starts"][1:], row.features["word_ends"][1:], strict=True))
        for mention in row.window.mentions:
            roles = [slot.role for slot in mention.prompt.slots]
            for place, (role, of_tokens) in enumerate(zip(roles, weights, strict=False), 1):
                words = [
                    WeightedWord(span["start"], span["end"], float(of_tokens[first : last + 1].sum()))
                    for span, (first, last) in zip(spans, tokens, strict=True)
                ]
                yield SlotWeights(numbers[id(mention.event)], role, roles[:place].count(role), words)
