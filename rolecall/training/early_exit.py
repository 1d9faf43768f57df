"""Fitting RoSE's gate for early exit. It learns to foresee the finished model, so it needs text and no labels."""

import logging
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy.stats import binom
from torch import Tensor

from modeling_rose.decoding_rose import add_events
from modeling_rose.exit_gate import GATE_SIZE, ExitGate, mean_state
from modeling_rose.gather import pick
from modeling_rose.rows_rose import Row
from rolecall_core.record import Record
from rolecall_core.runner import Runner

logger = logging.getLogger("rolecall")

MOST_LOST, CONFIDENCE = 1 / 200, 0.8
LEAST_TRIGGERS = int(np.log(1 - CONFIDENCE) / np.log(1 - MOST_LOST)) + 1
FAMILIAR_SHARE = 0.9  # of the held-out sentences. A stranger one never leaves.
LEAST_SAVING = 0.05  # of the tokens. With fewer, the gate costs about what it saves.
MOST_TRAINING_WORDS, STEPS, WORDS_A_STEP = 60_000, 1500, 256


def fit_exit_gate(pipeline: Any, training: Sequence[Record], held_out: Sequence[Record]) -> None:
    """Give a calibrated model a gate, if the held-out documents show that it loses almost nothing and saves time."""
    model, config = pipeline.model.eval(), pipeline.model.config
    too_few = (
        f"Early exit is off: it takes {LEAST_TRIGGERS} triggers in the held-out documents to tell that it is safe."
    )
    if sum(len(record["events"]) for record in held_out) < LEAST_TRIGGERS:
        return logger.info(too_few)
    layer = config.exit_layer or max(config.num_hidden_layers // 3, 1)
    gate = ExitGate(config).to(model.device)
    _learn(gate, pipeline, layer, _sample(pipeline, training))
    rows, measures, triggers = _try(gate, pipeline, layer, _trigger_rows(pipeline, held_out))
    if triggers.sum() < LEAST_TRIGGERS:
        return logger.info(too_few)
    # Of all the triggers that the model will find, few are less promising than the n-th lowest of these.
    spare = int(binom.ppf(1 - CONFIDENCE, int(triggers.sum()), MOST_LOST)) - 1
    gate.limits[0] = measures[:, 0].repeat_interleave(triggers).sort().values[spare] - 1e-4
    gate.limits[1] = measures[:, 1].quantile(FAMILIAR_SHARE)
    leaves = (measures < gate.limits.cpu()).all(1)
    tokens, share = torch.tensor([*map(len, rows)]), leaves.float().mean().item()
    if tokens[leaves].sum() < LEAST_SAVING * tokens.sum():
        return logger.info("Early exit is off: only %.0f%% of the held-out sentences would leave.", 100 * share)
    model.exit_gate, config.exit_layer = gate.to(model.dtype), layer
    config.calibration["early_exit"] = round(share, 4)
    message = "Early exit: %.0f%% of the held-out sentences leave after %d of %d layers, with %d of %d found triggers."
    return logger.info(message, 100 * share, layer, config.num_hidden_layers, triggers[leaves].sum(), triggers.sum())


def _trigger_rows(pipeline: Any, records: Sequence[Record]) -> list[Row]:
    documents = pipeline.processor.read([record | {"events": []} for record in records])
    return [row for document in documents for row in pipeline.processor.trigger_rows(document)]


def _sample(pipeline: Any, records: Sequence[Record]) -> list[Row]:
    rows: list[Row] = []
    words = 0
    for record in random.Random(0).sample(records, len(records)):
        for row in _trigger_rows(pipeline, [record]):
            rows.append(row)
            if (words := words + row.window.end - row.window.start) >= MOST_TRAINING_WORDS:
                return rows
    return rows


def _passes(pipeline: Any, layer: int, rows: list[Row]) -> Iterator[tuple[list[Row], Tensor, Tensor, Any]]:
    """Yield each batch, its words' states at the gate, which of those are real, and the model's output."""
    runner = Runner(pipeline.model)
    for batch in runner.batches(rows):
        inputs = pipeline.processor.collate([row.features for row in batch])
        inputs = {name: runner.on_device(values) for name, values in inputs.items()}
        with torch.no_grad():
            output = pipeline.model(**inputs, output_hidden_states=True)
        yield batch, pick(output.hidden_states[layer], inputs["word_starts"]).float(), inputs["word_starts"] > 0, output


def _learn(gate: ExitGate, pipeline: Any, layer: int, rows: list[Row]) -> None:
    """A word's logit says more than whether it is a trigger, so that is what the gate learns to guess."""
    parts = [
        (words[is_word], output.trigger_logits.amax(-1)[is_word].float(), mean_state(words, is_word))
        for _, words, is_word, output in _passes(pipeline, layer, rows)
    ]
    states, logits, sentences = map(torch.cat, zip(*parts, strict=True))
    spread = sentences.T.cov(correction=0).cpu()
    variances, axes = torch.linalg.eigh(spread)
    gate.centre.copy_(sentences.mean(0))
    gate.whitening.copy_(axes / (variances + 0.1 * variances.mean() + 1e-9).sqrt())

    centre, scale = states.mean(0), states.std(0) + 1e-6
    states, logits = states.sub_(centre).div_(scale).cpu(), ((logits - logits.mean()) / (logits.std() + 1e-6)).cpu()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        hidden, output = torch.nn.Linear(states.shape[1], GATE_SIZE), torch.nn.Linear(GATE_SIZE, 1)
        head = torch.nn.Sequential(torch.nn.Dropout(0.1), hidden, torch.nn.ReLU(), output)
        optimizer = torch.optim.AdamW(head.parameters(), 3e-3, weight_decay=0.1)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
        for chosen in torch.randint(len(states), (STEPS, WORDS_A_STEP)):
            F.mse_loss(head(states[chosen])[:, 0], logits[chosen]).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
    gate.hidden_weight.copy_(hidden.weight.detach()).div_(scale)
    gate.hidden_bias.copy_(hidden.bias.detach()).sub_(gate.hidden_weight @ centre)
    gate.output_weight.copy_(output.weight.detach())


def _try(gate: ExitGate, pipeline: Any, layer: int, rows: list[Row]) -> tuple[list[Row], Tensor, Tensor]:
    """Return the rows in a new order, the gate's measures of each, and the triggers that the model finds in it."""
    ordered, measures = [], []
    for batch, words, is_word, output in _passes(pipeline, layer, rows):
        logits = {name: output[name].float().cpu().numpy() for name in ("trigger_logits", "type_logits")}
        add_events([row.window for row in batch], logits, pipeline.model.config)
        ordered += batch
        measures.append(gate.measure(words, is_word).cpu())
    found = Counter(
        (id(document), document.pieces[document.piece_of(start)].start)
        for document in {id(row.window.document): row.window.document for row in rows}.values()
        for start, _ in {
            document.word_range(event["trigger"]) for event in document.record["events"] if event["trigger"]
        }
    )
    counts = [found[id(row.window.document), row.window.start] for row in ordered]
    return ordered, torch.cat(measures), torch.tensor(counts)
