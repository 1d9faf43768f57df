"""Numbers in words, for messages and pages."""


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def left_out_below(min_score: float) -> str:
    return f"Predicted events and arguments that score less than {min_score} are left out."


def duration(seconds: float) -> str:
    size, unit = next(
        (size, unit) for size, unit in ((3600, "hours"), (60, "minutes"), (0, "seconds")) if seconds >= 2 * size
    )
    return f"{seconds / (size or 1):,.1f} {unit}"
