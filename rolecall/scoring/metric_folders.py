"""Where the `evaluate` modules are."""

from pathlib import Path

from rolecall_core.errors import RolecallError

_NAMES = ("arg_i", "arg_c", "trg_i", "trg_c", "evt_c", "attr_c")


def metric_path(name: str) -> str:
    """Return the absolute path that `evaluate.load` takes for a metric, such as `arg_c`, `trg_c` or `attr_c`."""
    if name not in _NAMES:
        raise RolecallError(f"There is no metric {name!r}. Use one of: {', '.join(_NAMES)}.")
    root = Path(__file__).absolute().parents[2]
    installed = root / "rolecall_metrics"
    return str((installed if installed.is_dir() else root / "metrics") / name)
