"""What the commands that write a page share."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from rolecall.data.writing import refuse_overwriting
from rolecall_core.errors import RolecallError

logger = logging.getLogger("rolecall")

PageOption = Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")]


def check_page_file(output: Path, inputs: Iterable[str | Path | None]) -> None:
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise RolecallError(f"{output} is no name for a page. Give -o a file that ends in .html.")
    refuse_overwriting((Path(name) for name in inputs if name and Path(name).is_file()), output)


def announce(output: Path) -> None:
    logger.info("Wrote %s. Open it in a browser.", output)
