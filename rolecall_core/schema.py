"""The schema: event types, their roles, and how many fillers each role may have."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NotRequired, TypedDict
from unicodedata import normalize

from .errors import RolecallError
from .record import Record

logger = logging.getLogger("rolecall")

SLOT_COVERAGE = 0.99


class RoleSchema(TypedDict):
    role: str
    slots: int


class TypeSchema(TypedDict):
    type: str
    roles: list[RoleSchema]
    prompt: NotRequired[str]  # wording with each role in braces: "{Attacker} attacked {Target}"


# Lists, not mappings: a saved config comes back with its keys sorted, and weights depend on the order.
Schema = list[TypeSchema]


def derive_schema(records: Iterable[Record]) -> Schema:
    """List the types and roles in use, with enough slots for 99% of each role's arguments."""
    # A role's second filler in one event needs a second slot, and so on.
    needs: dict[str, dict[str, list[int]]] = {}
    for record in records:
        for event in record["events"]:
            roles = needs.setdefault(event["type"], defaultdict(list))
            fillers = {(argument["role"], argument["start"], argument["end"]) for argument in event["arguments"]}
            for role, count in Counter(role for role, _, _ in fillers).items():
                roles[role] += range(1, count + 1)
    return [
        {
            "type": name,
            "roles": [{"role": role, "slots": covering(roles[role], SLOT_COVERAGE)} for role in sorted(roles)],
        }
        for name, roles in sorted(needs.items())
    ]


def attributes_in(records: Iterable[Record]) -> list[str]:
    return sorted({mark for record in records for event in record["events"] for mark in event.get("attributes", ())})


def one_value_each(attributes: Iterable[str]) -> list[str]:
    """Keep the first of rivals such as `Severity=High` and `Severity=Low`, and sort what is left."""
    first: dict[str, str] = {}
    for attribute in attributes:
        first.setdefault(attribute.partition("=")[0], attribute)
    return sorted(first.values())


def covering(values: Sequence[int], share: float) -> int:
    """Return the smallest limit that admits `share` of the values, or 0 if there are none."""
    return sorted(values)[-1 - int(len(values) * (1 - share))] if values else 0


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """What all spellings of one label share: they differ in letter case, white space or marks that cannot be seen."""
    words = normalize("NFKC", label).casefold().split()
    return "".join(filter(str.isprintable, " ".join(words))).strip()


def spelt(label: str, known: Collection[str]) -> str | None:
    """Return the schema's spelling of a label, if it has one."""
    return label if label in known else next((name for name in known if label_key(name) == label_key(label)), None)


def follow_schema(schema: Schema, records: Iterable[Record]) -> None:
    """Respell the records' types and roles as the schema does, in place. Labels that it lacks stay."""
    roles = {entry["type"]: [role["role"] for role in entry["roles"]] for entry in schema}
    changes: dict[str, None] = {}

    def respelt(label: str, known: Collection[str]) -> str:
        found = spelt(label, known) or label
        changes.update({f'"{label}" as "{found}"': None} if found != label else {})
        return found

    for record in records:
        for event in record["events"]:
            event["type"] = respelt(event["type"], roles)
            for argument in event["arguments"]:
                argument["role"] = respelt(argument["role"], roles.get(event["type"], ()))
    if changes:
        logger.warning("Labels read as the schema spells them: %s.", ", ".join(changes))


def check_labels(schema: Schema, records: Sequence[Record], places: Iterable[str]) -> None:
    """Respell the records' labels as the schema does, and refuse the first type or role that it lacks."""
    follow_schema(schema, records)
    roles = {entry["type"]: [role["role"] for role in entry["roles"]] for entry in schema}
    for record, place in zip(records, places, strict=True):
        for event in record["events"]:
            name = event["type"]
            if name not in roles:
                raise RolecallError(
                    f'{place}: the schema has no event type "{name}". Its types are: {", ".join(roles)}. '
                    "Correct the label, or add it to the schema."
                )
            for argument in event["arguments"]:
                if argument["role"] not in roles[name]:
                    raise RolecallError(
                        f'{place}: the schema has no role "{argument["role"]}" for {name}. '
                        f"Its roles are: {', '.join(roles[name]) or 'none'}. "
                        "Correct the label, or add it to the schema."
                    )


def label_in_words(label: str) -> str:
    """Spell a label as ordinary words: `Justice.ArrestJail` gives `justice arrest jail`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\s._:/-]+", " ", label)
    return spaced.strip().lower() or label
