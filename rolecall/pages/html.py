"""One self-contained HTML file from a template."""

import base64
import hashlib
import html
import os
from collections.abc import Iterable
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rolecall.data.atomic_files import replace_file

from .highlight import pieces
from .wording import count_of, left_out_below, no_predictions_for

COLOURS = 10  # as many as page.css has


class Page(str):
    """HTML, which a notebook displays."""

    def save(self, path: str | os.PathLike[str]) -> None:
        replace_file([self], Path(path).resolve())

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and ids apart from the notebook's.
        style = "width: 100%; height: 32em; border: 1px solid #ccc; resize: vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self)}"></iframe>'

    def __repr__(self) -> str:
        return f"<HTML page of {len(self):,} characters>"


def fill(template: str, *, script: str | None = None, **values: Any) -> Page:
    """The page's policy lets it fetch nothing, and run no script but the one named here."""
    code = _asset(script) if script else None
    allowed = code and base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = _environment().get_template(template)
    return Page(page.render(style=_asset("page.css"), script=code, script_digest=allowed, **values))


def type_colours(commonest_first: Iterable[str]) -> dict[str, int]:
    return {name: rank % COLOURS for rank, name in enumerate(commonest_first)}


def _asset(name: str) -> Markup:
    return Markup(resources.files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {each.__name__: each for each in (pieces, count_of, left_out_below, no_predictions_for)}
    environment.filters |= {"number": "{:,}".format, "percent": lambda share: f"{100 * share:.1f}"}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment
