"""What a checkpoint records of its training. It may be published, so it names no path and no secret."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import Enum
from pathlib import Path, PureWindowsPath
from typing import Any

from dataset_scripts.corpora.named import CORPORA
from rolecall.data.corpus import Corpus
from rolecall_core.card import Drafter, Provenance, Source
from rolecall_core.record import LABELLED_BY, Record, is_checked

_ALWAYS = (
    *("seed", "learning_rate", "per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs"),
    *("max_steps", "warmup_steps", "lr_scheduler_type", "optim", "weight_decay", "max_grad_norm", "bf16", "world_size"),
)
# These change how a run is watched or kept, and not what it learns, so they may differ when it resumes.
INCIDENTAL = ("save_", "logging_", "log_", "hub_", "dataloader_", "disable_", "resume_", "push_", "use_cpu")
_MODEL_ID = re.compile(r"\w[\w.-]*/[^/\\]+(?<!\.gguf)")


def describe_training(
    backbone: str,
    corpus: Corpus,
    credit: str | None,
    language: str,
    documents: int,
    arguments: Any,
    chosen: Collection[str],
) -> Provenance:
    settings = {}
    for name in (*_ALWAYS, *sorted(name for name in chosen if not name.startswith(INCIDENTAL))):
        value = getattr(arguments, name)
        if isinstance(value, Enum | int | float):  # free text may be a path or a token
            settings[name] = value.value if isinstance(value, Enum) else value
    if settings["max_steps"] > 0:
        del settings["num_train_epochs"]
    else:
        del settings["max_steps"]
    is_named = corpus.name in CORPORA and corpus.language is not None
    return Provenance(
        backbone=_source(backbone),
        data=Source(name=corpus.name, on_hub=False) if is_named else _source(corpus.name),
        credit=credit or (CORPORA[corpus.name].credit if is_named else ""),
        language=language,
        documents=documents,
        settings=settings,
    )


def drafters_of(records: Iterable[Record]) -> list[Drafter]:
    """A local server may know a model by its file's path, of which only the last part is given."""
    marks = defaultdict(list)
    for record in records:
        if name := str(record.get("meta", {}).get(LABELLED_BY) or ""):
            marks[name if _MODEL_ID.fullmatch(name) else PureWindowsPath(name).name].append(is_checked(record))
    return [Drafter(name=name, documents=len(own), checked=sum(own)) for name, own in sorted(marks.items())]


def ancestry(config: Any) -> list[dict[str, Any]]:
    """Return what the model that training goes on from was trained on, and so on back. Credit is owed for it all."""
    before = getattr(config, "provenance", None) or {}
    kept = {key: before[key] for key in ("data", "documents", "credit", "weak_documents", "drafters") if key in before}
    return [kept, *before.get("earlier", ())] if kept else []


def _source(name: str) -> Source:
    if Path(name).exists():
        return Source(name=Path(name).resolve().name, on_hub=False)
    return Source(name=name, on_hub=name.count("/") == 1)
