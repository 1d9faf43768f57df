"""Numbers and names in words, for messages and pages."""

from pathlib import Path

from dataset_scripts.io.files import name_of


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def left_out_below(min_score: float) -> str:
    return f"Predicted events and arguments that score less than {min_score} are left out."


def source_name(path: Path) -> str:
    return f"the folder “{path.resolve().name}”" if path.is_dir() else name_of(Path(path.name))


def no_predictions_for(missing: int, documents: int) -> str:
    return (
        f"The predictions lack {missing:,} of the {count_of(documents, 'gold document')}, so all events in "
        f"{'it' if missing == 1 else 'those'} count as missed."
    )


def duration(seconds: float) -> str:
    size, unit = next(
        (size, unit) for size, unit in ((3600, "hours"), (60, "minutes"), (0, "seconds")) if seconds >= 2 * size
    )
    return f"{seconds / (size or 1):,.1f} {unit}"
