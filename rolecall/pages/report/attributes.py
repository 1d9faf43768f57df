"""Which attributes mark an event, so that the report counts it apart from the plain ones."""

import logging
from collections.abc import Collection, Iterable, Sequence

from rolecall_core.schema import label_key
from rolecall_core.values import show

logger = logging.getLogger("rolecall")


def marking(attributes: Collection[str], as_plain: Sequence[str]) -> list[str]:
    """Return the attributes that `--count-as-plain` does not name. `Severity` names `Severity=High` too."""
    keys = {name: {"all", label_key(name), label_key(name.partition("=")[0])} for name in attributes}
    known = {"all"}.union(*keys.values())
    names = [part for value in as_plain for part in ([value] if label_key(value) in known else value.split(","))]
    if unknown := [name for name in names if name.strip() and label_key(name) not in known]:
        logger.warning(
            "--count-as-plain: no event has these attributes: %s. The events have: %s.",
            *(_listed(unknown), _listed(sorted(attributes)[:50]) or "none"),
        )
    plain = set(map(label_key, names))
    return sorted(name for name in attributes if not keys[name] & plain)


def _listed(names: Iterable[str]) -> str:
    return ", ".join(show(name.strip()) for name in names)
