"""How labels are worded in a generated record: in the text's language, where there is a translation."""

import logging
import re
from collections.abc import Mapping, Sequence
from importlib import resources

from rolecall.data.schema_file import read_yaml
from rolecall_core.schema import Schema, label_in_words

logger = logging.getLogger("rolecall")


def word_labels(
    schema: Schema, translations: Mapping[str, str], attributes: Sequence[str], learnt: Mapping[str, str]
) -> dict[str, str]:
    """Word each label. Case and punctuation do not matter, and `Justice:Arrest-Jail` is also found as `Arrest-Jail`.

    A label that an earlier model has `learnt` keeps its words.
    """
    known = {_plain(label): words for label, words in translations.items()}
    wording, unmapped = {}, []
    types = [entry["type"] for entry in schema]
    for label in dict.fromkeys([*types, *(role["role"] for entry in schema for role in entry["roles"]), *attributes]):
        parts = re.split(r"[.:/]", label)
        endings = (_plain("".join(parts[start:])) for start in range(len(parts) if label in types else 1))
        if (words := learnt.get(label) or next((known[ending] for ending in endings if ending in known), None)) is None:
            unmapped.append(label)
        wording[label] = words or label_in_words(label)
    if translations and unmapped:
        logger.warning(
            "These labels have no translation, and are used as they are: %s. "
            "Add them under `translations:` in a --schema file.",
            ", ".join(unmapped),
        )
    return wording


def built_in_translations(language: str) -> dict[str, str]:
    if language != "no":
        return {}
    with resources.as_file(resources.files("rolecall.training") / "norwegian_labels.yaml") as path:
        return read_yaml(path, "base")


def _plain(label: str) -> str:
    return re.sub(r"[\W_]+", "", label).casefold()
