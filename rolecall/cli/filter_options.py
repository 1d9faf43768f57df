"""The filters that `view` and `convert` share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from rolecall.data.selection import Selection

DATE_COLUMN_HELP = "By default one such as date or published."
DATE_FORMAT_HELP = "dmy, mdy, ymd, excel, or a pattern such as %d.%m.%Y."
TAG_SEPARATOR_HELP = "What parts the tags in a cell, or none."

_HELP = {
    "type": "Only events of this type.",
    "trigger": "Only events with this trigger.",
    "role": "Only events with an argument in this role.",
    "filler": "Only events with this argument. With --role, in that role.",
    "other_role": "Only events with a second argument, in this role.",
    "other_filler": "Only events with this second argument. With --other-role, in that role.",
    "attribute": "Only events with this attribute.",
    "without_attribute": "Only events without this attribute.",
    "date": "Only documents of this period: 2024, 2024-03, 2024-03-05, or a range such as 2024-03..2024-06.",
    "date_column": DATE_COLUMN_HELP,
    "date_format": DATE_FORMAT_HELP,
    "tag": "Only documents with this tag.",
    "tag_column": "The column of tags. By default, tags.",
    "tag_separator": TAG_SEPARATOR_HELP,
}


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of a `Selection`, in the place of its parameter `selection`."""

    @wraps(command)
    def run(**options: Any) -> None:
        given = {name: value for name in _HELP if (value := options.pop(name))}
        command(**options, selection=Selection(**given))

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "selection"]
    run.__signature__ = inspect.Signature([*own, *map(_parameter, _HELP)])  # type: ignore[attr-defined]
    return run


def _parameter(name: str) -> inspect.Parameter:
    kind = str | None if getattr(Selection, name) is None else list[str] | None
    panel = "Filters. All must hold. Repeat one to allow several values."
    option = typer.Option(f"--{name.replace('_', '-')}", help=_HELP[name], rich_help_panel=panel)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option])
