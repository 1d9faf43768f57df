"""`rolecall label`: have a language model draft labels."""

import json
import logging
from collections import Counter
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dataset_scripts.formats.label_studio_writer import config_for
from rolecall.data.schema_file import read_guide
from rolecall.data.writing import OutputFormat, check_output, refuse_inside, refuse_overwriting, write_records
from rolecall.extraction.columns import Columns
from rolecall.extraction.documents import Documents, Reject
from rolecall.extraction.rejects import Rejects, rejects_beside
from rolecall.extraction.survey import Survey, survey
from rolecall.labelling.examples import read_examples
from rolecall.labelling.prompts import Prompt
from rolecall.labelling.saved_answers import SavedAnswers
from rolecall.pages.wording import count_of
from rolecall_core.errors import RolecallError
from rolecall_core.record import CHECKED, Record
from rolecall_core.values import check_label

from .convert import announce_config
from .extract import REJECTS_STATUS
from .options import (
    DelimiterOption,
    EncodingOption,
    GivenTriggersOption,
    IdColumnOption,
    InputFormatOption,
    TextColumnsOption,
    ToOption,
)
from .progress import progress_bar

if TYPE_CHECKING:
    from rolecall.labelling.drafting import DraftingRun

logger = logging.getLogger("rolecall")

DEFAULT_SETTINGS = {"temperature": 0, "max_tokens": 2000}
_OWN_FIELDS = ("model", "messages", "stream")


def label(
    inputs: Annotated[list[str], typer.Argument(metavar="INPUT...", help="Texts, in any form that extract reads.")],
    schema: Annotated[Path, typer.Option("--schema", help="A YAML file of event types and their roles.")],
    endpoint: Annotated[
        str,
        typer.Option(
            "--endpoint",
            metavar="URL",
            help="A chat-completions server, such as http://localhost:8080/v1. Its key goes in ROLECALL_API_KEY.",
        ),
    ],
    llm: Annotated[str, typer.Option("--llm", metavar="NAME", help="The model's name on that server.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .xlsx, .csv or .jsonl file to write.")],
    examples: Annotated[
        Path | None, typer.Option("--examples", help="A few labelled documents, which go with every request.")
    ] = None,
    given_triggers: GivenTriggersOption = False,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, help="Try the first N documents, and project the tokens for all.")
    ] = None,
    parallel: Annotated[int, typer.Option("--parallel", min=1, max=256, help="The most requests at a time.")] = 4,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A field of each request, such as max_tokens=8000. null leaves it out."
        ),
    ] = None,
    text_columns: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    format: InputFormatOption = None,
    encoding: EncodingOption = "utf-8",
    to: ToOption = None,
    delimiter: DelimiterOption = None,
) -> None:
    """Have a language model draft labels, to correct or to train on. Repeat the command to resume."""
    from rolecall.labelling.drafting import DraftingRun
    from rolecall.labelling.endpoint import Endpoint

    server = Endpoint(endpoint, check_label(llm, "--llm"), _read_settings(settings or []))
    if output == Path("-"):
        raise RolecallError("The answers are kept beside the output, so give -o a file, such as draft.xlsx.")
    check_output(output, to, delimiter)
    types, guide = read_guide(schema)
    shown = read_examples(examples, types, guide, encoding) if examples else []
    prompt = Prompt(guide, shown, given_triggers=given_triggers)
    columns = Columns(tuple(text_columns or ()), id_column)
    documents = Documents(inputs, columns=columns, format=format, encoding=encoding, keep_events=given_triggers)
    refuse_overwriting([*documents.sources, *filter(None, [examples])], output)
    refuse_inside(documents.sources, output)
    found, saved = survey(documents, limit), SavedAnswers(output)
    saved.check_draft()
    run = DraftingRun(server, prompt, saved, parallel)
    tally: Counter[str] = Counter()
    try:
        with Rejects(rejects_beside(output)) as rejects, closing(_drafts(run, found, rejects, tally)) as drafts:
            write_records(drafts, output, to, delimiter, last_check=saved.check_draft)
        saved.remember_draft()
    finally:
        _report_tokens(run, found if tally["documents"] == found.documents else None)
    if to == OutputFormat.label_studio:
        announce_config(config_for(guide.types, set().union(*guide.roles.values()), guide.attributes))
    logger.info(
        'Wrote %s with %s to %s. Left out as not in the schema or the text: %s. Mark what you check under "%s".',
        *(count_of(tally["documents"], "document"), count_of(tally["events"], "event"), output),
        *(count_of(tally["invalid"], "label"), CHECKED),
    )
    if not rejects.count:
        return
    if failed := tally["failed"]:
        message = "The output lacks %s that failed. Repeat the command to ask for only the missing answers."
        logger.warning(message, count_of(failed, "document"))
    logger.warning("Rejected %s in all. The reasons are in %s.", count_of(rejects.count, "row"), rejects.path)
    raise typer.Exit(REJECTS_STATUS)


def _read_settings(pairs: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = dict(DEFAULT_SETTINGS)
    for name, equals, value in (pair.partition("=") for pair in pairs):
        if not (name and equals) or name in _OWN_FIELDS:
            raise RolecallError(f"--set takes NAME=VALUE, such as max_tokens=8000, but not {', '.join(_OWN_FIELDS)}.")
        settings[name] = value
        with suppress(ValueError):
            settings[name] = json.loads(value, parse_constant=str)
    return settings


def _drafts(run: DraftingRun, found: Survey, rejects: Rejects, tally: Counter[str]) -> Generator[Record]:
    def fail(reject: Reject) -> None:
        rejects.add(reject)
        tally["failed"] += 1

    records = chain.from_iterable(found.read_again(rejects.add))
    with progress_bar() as show, closing(run.drafts(records, fail)) as drafts:
        show(0, found.documents)
        for record in drafts:
            if run.prompt.given_triggers:
                marks = sum(len(event.pop("attributes", ())) for event in record["events"])
                tally.update(attributes=marks, unsent=not record["events"])
            tally.update(documents=1, events=len(record["events"]), invalid=len(record.get("invalid", ())))
            show(tally["documents"] + tally["failed"], found.documents)
            yield record
    if run.prompt.given_triggers:
        _report_given(tally)


def _report_given(tally: Counter[str]) -> None:
    if not tally["events"]:
        raise RolecallError(
            "Triggers were to be given, but no document that was read has an event, so there is nothing to ask. "
            "Give records with events, or leave out --given-triggers."
        )
    if tally["unsent"]:
        message = "Not sent, and written without events: %s with no trigger to give."
        logger.warning(message, count_of(tally["unsent"], "document"))
    if tally["attributes"]:
        message = "The model is asked for arguments alone, so the draft lacks the input's %s, which it did not predict."
        logger.warning(message, count_of(tally["attributes"], "attribute"))


def _report_tokens(run: DraftingRun, finished: Survey | None) -> None:
    used = run.endpoint.used
    sent, written = used["prompt_tokens"], used["completion_tokens"]
    if run.reused:
        logger.info("Reused %s from %s.", count_of(len(run.reused), "answer"), run.saved.path)
    if used["responses"]:
        tokens = (
            f"{sent:,} prompt tokens and {written:,} completion tokens" if sent else "tokens that were not reported"
        )
        logger.info("Used %s, in %s.", tokens, count_of(used["responses"], "request"))
    if sent and finished and finished.all_documents > finished.documents and not run.reused:
        scale = finished.all_characters / finished.characters
        logger.info(
            "Projected for all %s: about %s prompt tokens and %s completion tokens.",
            *(count_of(finished.all_documents, "document"), f"{sent * scale:,.0f}", f"{written * scale:,.0f}"),
        )
