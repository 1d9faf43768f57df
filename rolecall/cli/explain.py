"""`rolecall explain`."""

from pathlib import Path
from typing import Annotated

import typer

import rolecall
from rolecall.data.corpus import read_split
from rolecall_core.errors import RolecallError
from rolecall_core.record import Record

from .options import ModelArgument, TrustOption
from .page_files import PageOption, announce, check_page_file


def explain(
    model: ModelArgument,
    records: Annotated[
        str | None, typer.Argument(metavar="[RECORDS]", help="A file with a document whose triggers to use.")
    ] = None,
    text: Annotated[str | None, typer.Option("--text", help="A text in which to find the triggers.")] = None,
    document: Annotated[
        str | None, typer.Option("--id", help="The document in RECORDS. By default, the first.")
    ] = None,
    event: Annotated[int | None, typer.Option("--event", min=1, help="Only this event, counted from 1.")] = None,
    role: Annotated[str | None, typer.Option("--role", help="Only this role's slots.")] = None,
    output: PageOption = Path("explanation.html"),
    trust_remote_code: TrustOption = False,
) -> None:
    """Show a RoSE model's two prior graphs and, for a text, the words that each role slot draws on."""
    check_page_file(output, [records])
    if (records and text is not None) or (document and not records):
        raise RolecallError("Give either --text, or a file of records with --id to choose one of them.")
    chosen = _choose(records, document) if records else text
    pipeline = rolecall.load(model, trust_remote_code=trust_remote_code)
    rolecall.explain(pipeline, chosen, event=event, role=role).page().save(output)
    announce(output)


def _choose(file: str, identifier: str | None) -> Record:
    for record in read_split(file):
        if identifier in (None, record.get("id")):
            return record
    raise RolecallError(f'{file} has no document with the id "{identifier}".')
