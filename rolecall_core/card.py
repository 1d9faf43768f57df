"""A checkpoint's model card, written from its config alone."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any, NotRequired, TypedDict

from huggingface_hub import EvalResult, ModelCardData
from transformers import PreTrainedConfig

CARD_NAME = "README.md"
_MODELS = {"rose": "RoSE (Huang et al.)", "noreventgen": "NorEventGen (You et al.)"}
_HUB_ID = re.compile(r"([\w-]+/)?[\w.-]+", re.ASCII)


class Source(TypedDict):
    name: str  # never a path
    on_hub: bool


class Drafter(TypedDict):
    """A language model that drafted labels of the training data."""

    name: str  # never a path
    documents: int
    checked: int  # those of them that are marked as checked


class Provenance(TypedDict):
    """How a checkpoint was trained, as `config.provenance`. It is published, so it holds no text and no path."""

    backbone: Source
    data: Source
    credit: str
    language: str
    documents: int
    settings: dict[str, Any]
    scores: NotRequired[dict[str, float]]  # F1 on validation data, of these very weights
    weak_documents: NotRequired[int]  # trained on beside the `documents`, with labels from a model
    drafters: NotRequired[list[Drafter]]
    earlier: NotRequired[list[Any]]  # the same of the data, for each checkpoint that it went on from, last first
    doubt: NotRequired[str]  # why the scores are not to be trusted
    changed: NotRequired[bool]  # whether the weights or the settings have changed since


def model_card(config: Any, model: str = ".", tags: Iterable[str] = ()) -> str:
    """`model` is what the usage example loads: a Hub id, or the folder that holds the card."""
    provenance: Provenance | None = getattr(config, "provenance", None)
    name = config.model_type if model == "." else model.rpartition("/")[2]
    metadata = ModelCardData(library_name="transformers", tags=["event-extraction", "rolecall", *tags])
    if provenance is not None:
        metadata.language, metadata.model_name = [provenance["language"]], name
        metadata.base_model = provenance["backbone"]["name"] if provenance["backbone"]["on_hub"] else None
        metadata.datasets = [provenance["data"]["name"]] if provenance["data"]["on_hub"] else None
        metadata.eval_results = None if "doubt" in provenance else _results(provenance) or None
    schema = [[entry["type"], ", ".join(role["role"] for role in entry["roles"])] for entry in config.schema]
    sections = [
        f"---\n{metadata.to_yaml()}\n---",
        f"# {_plain(name)}",
        f"An event extractor: {_MODELS.get(config.model_type, config.model_type)}, as rolecall implements it. "
        "It finds mentions of events, denied and planned ones too, with exact offsets into the text.",
        "## Usage",
        f"It needs torch, transformers and scipy, and not rolecall.{' Run this in its folder.' * (model == '.')}",
        f"```python\n{_usage(config, model)}```",
        "## Schema",
        _table(["event type", "roles"], schema),
        *[f"Attributes that it predicts: {_plain(', '.join(config.attributes))}."] * bool(config.attributes),
        *([] if provenance is None else _training(provenance, "arguments" in config.calibration)),
        "## Settings",
        f"```yaml\n{_settings(config, provenance)}```",
    ]
    return "\n\n".join(sections) + "\n"


def is_generated(card: bytes, config: Any) -> bool:
    """Say whether a card is this config's, unedited. Its release may have had other settings than this one."""
    (text, _, settings), (wanted, _, known) = (
        side.rpartition(b"```yaml\n") for side in (card, model_card(config).encode())
    )
    former = _yaml(config.backbone).encode()
    return text == wanted and set(settings.splitlines()) <= {*known.splitlines(), *former.splitlines()}


def _results(provenance: Provenance) -> list[EvalResult]:
    name = provenance["data"]["name"]
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    # The Hub refuses a card whose dataset type is not shaped like one of its ids. The name may be any text.
    kind = name if _HUB_ID.fullmatch(name) else re.sub(r"[^\w.-]+", "-", letters).strip("-") or "local"
    return [
        EvalResult(
            "event-extraction", kind, name, key, round(f1, 4), metric_name=f"{key} F1", dataset_split="validation"
        )
        for key, f1 in sorted(provenance.get("scores", {}).items())
    ]


def _usage(config: Any, model: str) -> str:
    call = 'extract("Put a sentence or a whole document here.")'
    if not getattr(config, "trigger_head", True) and config.schema:
        event = {"type": config.schema[0]["type"], "trigger": "word"}
        record = json.dumps({"text": "A text, and the word in it that says what happened.", "events": [event]})
        call = f"extract({record}, given_triggers=True)"
    return (
        "from transformers import pipeline\n\n"
        f'extract = pipeline("event-extraction", model={json.dumps(model)}, trust_remote_code=True)\n'
        f"record = {call}\n"
        'print(record["events"])\n'
    )


def _data(provenance: Provenance, title: str) -> str:
    weak = provenance.get("weak_documents", 0)
    return (
        f"- {title}: {provenance['documents']:,} documents of {_plain(provenance['data']['name'])}\n"
        + f"- Also {weak:,} model-labelled documents, which were not validated on\n" * bool(weak)
        + "".join(
            f"- The language model {_plain(each['name'])} drafted the labels of {each['documents']:,} of the training "
            f"documents, of which {each['checked']:,} are marked as checked\n"
            for each in provenance.get("drafters", ())
        )
        + f"- Credit for the data: {_plain(provenance['credit']) or 'not stated'}"
    )


def _training(provenance: Provenance, is_calibrated: bool) -> list[str]:
    sections = [
        "## Training",
        f"- Backbone: {_plain(provenance['backbone']['name'])}\n{_data(provenance, 'Data')}",
        *(_data(earlier, "Before that") for earlier in provenance.get("earlier", ())),
        "## Scores",
    ]
    if is_calibrated:
        sections.append(
            "The `score` of each prediction is calibrated: on validation data, it is the chance of being right."
        )
    if provenance.get("changed"):
        return [*sections, "None are given, because the model has changed since the training described here."]
    if not (scores := provenance.get("scores")):
        return [*sections, "None were measured for these weights."]
    if doubt := provenance.get("doubt"):
        sections.append(f"**These scores are not to be trusted.** In the validation data, {doubt}.")
    given = " Keys that start with `raw_` are from raw text, and `arg_c` is with given triggers."
    return [
        *sections,
        "Exact spans, on the validation data that also chose this checkpoint, so expect a little less on new data."
        + given * ("trg_c" not in scores and "evt_c" not in scores),
        _table(["key", "F1 (%)"], [[key, f"{100 * f1:.1f}"] for key, f1 in sorted(scores.items())]),
    ]


def own_settings(config: Any) -> dict[str, Any]:
    common = {field.name for field in fields(PreTrainedConfig)}
    return {field.name: getattr(config, field.name) for field in fields(config) if field.name not in common}


def _settings(config: Any, provenance: Provenance | None) -> str:
    return _yaml(dict(sorted(provenance["settings"].items() if provenance else ())) | own_settings(config))


def _yaml(values: Mapping[str, Any]) -> str:
    return "".join(
        f"{key}: {json.dumps(value)}\n" for key, value in values.items() if not isinstance(value, list | dict)
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *([*map(_plain, row)] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _plain(text: str) -> str:
    """Keep users' text from acting as Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
