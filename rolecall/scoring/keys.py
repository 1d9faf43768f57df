"""The names of the scores, and of the groups of them that can be asked for."""

from collections.abc import Iterable

from rolecall_core.errors import RolecallError

DETECTION_KEYS = ("trg_i", "trg_c", "evt_c")
IN_ORDER_KEYS = ("arg_i_in_order", "arg_c_in_order")
UNATTACHED_KEYS = ("arg_i_unattached", "arg_c_unattached")
POOLED_KEYS = ("arg_i_pooled", "arg_c_pooled")  # given only when asked for
KEYS = (*DETECTION_KEYS, "arg_i", "arg_c", *IN_ORDER_KEYS, *UNATTACHED_KEYS, *POOLED_KEYS, "attr_c")
DEFAULT_KEYS = tuple(key for key in KEYS if key not in POOLED_KEYS)
GROUPS = {"textee": ("trg_i", "trg_c", *UNATTACHED_KEYS, *POOLED_KEYS), "all": KEYS}


def split_names(given: str | Iterable[str]) -> list[str]:
    """Return names that are given as a list, joined by commas, or both."""
    joined = ",".join(map(str, given)) if isinstance(given, Iterable) and not isinstance(given, str) else str(given)
    return joined.lower().replace(",", " ").split()


def expand_keys(given: str | Iterable[str], prefix: str = "") -> list[str]:
    """Replace each group by its keys. A name may start with `prefix`, which its keys then keep."""
    keys: list[str] = []
    for name in split_names(given):
        bare = name.removeprefix(prefix)
        if bare not in (*KEYS, *GROUPS):
            raise RolecallError(
                f"There is no score {name}. The scores are: {', '.join(KEYS)}. Groups of them are: {', '.join(GROUPS)}."
            )
        keys += (name.removesuffix(bare) + key for key in GROUPS.get(bare, [bare]))
    return list(dict.fromkeys(keys))
