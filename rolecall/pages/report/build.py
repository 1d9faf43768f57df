"""Put a report together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from dataset_scripts.io.arrow_schema import to_table
from rolecall.data.atomic_files import drafting
from rolecall.data.corpus import read_split
from rolecall.data.shards import is_output, read_manifest, written_shards
from rolecall.pages import charts
from rolecall.pages.html import Page, fill
from rolecall.pages.wording import count_of
from rolecall_core.errors import RolecallError
from rolecall_core.record import Event

from .attributes import marking
from .event_rows import EventRows
from .queries import Rows, Shards
from .tables import Tables
from .tags import TagCounts, count_tags
from .timeline import Timeline, count_over_time

MOST_LINES = 6  # types in the chart over time
MOST_COLUMNS = 30  # types in the heat map, and attributes in their table
MOST_ROLE_PAIRS = 6  # for a type, on the page


@dataclass
class Settings:
    top: int
    by: str | None
    tag_separator: str | None
    excluded_tags: Sequence[str]
    date_column: str | None
    date_format: str | None
    gold: Sequence[Event] | None
    delimiter: str
    min_score: float
    as_plain: Sequence[str]  # the attributes that do not mark an event


def write_report(source: Path, output: Path, settings: Settings) -> tuple[Path, list[str]]:
    """Return the folder of tables, and what the page warns of."""
    with drafting(output) as scratch:
        scratch.mkdir(mode=0o700)
        tables = Tables(output.with_name(f"{output.stem}-tables"), scratch, settings.delimiter)
        files, warnings = _shards(source, scratch)
        try:
            shards = Shards(files, scratch / "spill")
            with shards.connection:
                page = _report(shards, tables, settings, f"Events in {source.resolve().name}", warnings)
        except duckdb.Error as error:
            raise RolecallError(
                f"{source} could not be queried ({str(error).splitlines()[0]}). If a shard is damaged, delete it and "
                "run the same `rolecall extract` again."
            ) from None
        tables.publish()
        page.save(output)
    return tables.folder, warnings


def _shards(source: Path, scratch: Path) -> tuple[list[Path], list[str]]:
    if not is_output(source):
        pq.write_table(to_table(read_split(source, unique_ids=False)), scratch / "records.parquet", row_group_size=1000)
        return [scratch / "records.parquet"], []
    (files, planned), manifest = written_shards(source), read_manifest(source)
    if not files:
        raise RolecallError(f"{source} has no shard yet. Run the same `rolecall extract` again to finish it.")
    warnings = [f"The run is unfinished: this report covers {len(files):,} of its {planned:,} shards."] * (
        len(files) < planned
    )
    if limit := manifest["options"].get("limit"):
        warnings.append(f"The run read only the first {count_of(limit, 'document')} of its input (--limit).")
    if manifest["rejects"]:
        warnings.append(f"The run rejected {count_of(manifest['rejects'], 'row')} of its input.")
    return files, warnings


def _report(shards: Shards, tables: Tables, settings: Settings, title: str, warnings: list[str]) -> Page:
    if settings.min_score:
        shards.keep_likely(settings.min_score)
    present = shards.attribute_names()
    in_gold = {name for event in settings.gold or () for name in event.get("attributes", ())}
    marks = marking(present | in_gold, settings.as_plain)
    shards.keep_apart(marks)
    # These two may have a question to ask, so they come before the long work.
    timeline = count_over_time(shards, settings.date_column, settings.date_format)
    top, tags = settings.top, None
    if settings.by is not None:
        tags = count_tags(shards, settings.by, settings.tag_separator, settings.excluded_tags, top)
    types, marked = shards.types()
    triggers, fillers, pairs = shards.triggers(top), shards.fillers(top), shards.pairs(top)
    of_type = _grouped(shards.roles())
    roles = {name: [role for role, _ in of_type[name]] for name in types}
    columns = list(dict.fromkeys(part.column for part in (timeline, tags) if part is not None))
    groups = [*((name, False) for name in types), *((name, True) for name in marked)]
    rows = EventRows(shards, tables, groups, roles, columns, bool(present))
    totals = shards.totals()
    totals = {"documents": totals["documents"], "sentences": rows.sentences} | totals
    if marked:
        totals["marked events"] = sum(marked.values())
    tables.write("statistics", ["statistic", "value"], totals.items())
    type_chart = _types(types, marked, settings.gold, set(marks), tables)
    attributes = shards.attributes() if present else []
    if attributes:
        tables.write("attributes", ["type", "attribute", "events", "marked events"], attributes)
    tables.write("triggers", ["type", "trigger", "events"], triggers)
    tables.write("fillers", ["type", "role", "filler", "count"], fillers)
    tables.write("pairs", ["type", "role", "other role", "filler", "other filler", "count"], pairs)
    return fill(
        "report.html",
        title=title,
        warnings=warnings,
        totals=totals,
        types=types,
        type_chart=type_chart,
        marked=marked,
        attributes=_by_attribute(attributes),
        as_plain=sorted(present.difference(marks)),
        min_score=settings.min_score,
        tags=tags,
        tag_chart=_tags(tags, list(types), tables) if tags else None,
        timeline=timeline,
        time_charts=_timeline(timeline, list(types), tables) if timeline else [],
        triggers=_grouped(triggers),
        fillers={name: _grouped(found) for name, found in _grouped(fillers).items()},
        roles=roles,
        pairs={name: list(_grouped(found, 2).items())[:MOST_ROLE_PAIRS] for name, found in _grouped(pairs).items()},
        rows=rows,
        folder=tables.folder.name,
        top=top,
        most_columns=MOST_COLUMNS,
    )


def _types(
    plain: dict[str, int], marked: dict[str, int], gold: Sequence[Event] | None, marks: set[str], tables: Tables
) -> str:
    """The gold's marked events are kept apart too, so that like is set beside like."""
    counts = {"events": plain} | ({"marked events": marked} if marked else {})
    drawn = {"this corpus": plain}
    if gold is not None:
        gold_marked = Counter(event["type"] for event in gold if marks.intersection(event.get("attributes", ())))
        gold_plain = Counter(event["type"] for event in gold) - gold_marked
        drawn["gold"] = counts["gold events"] = dict(gold_plain.most_common())
        counts |= {"marked gold events": gold_marked} if gold_marked else {}
    names = dict.fromkeys(name for each in counts.values() for name in each)
    tables.write(
        "types", ["type", *counts], ([name, *(each.get(name, 0) for each in counts.values())] for name in names)
    )
    return charts.shares(drawn)


def _by_attribute(rows: Rows) -> dict[str, Counter[str]]:
    """Return each attribute's events by type, the commonest attribute first."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, attribute, plain, marked in rows:
        counts[attribute][name] = plain + marked
    return dict(sorted(counts.items(), key=lambda item: (-item[1].total(), item[0])))


def _tags(tags: TagCounts, types: list[str], tables: Tables) -> str | None:
    values = {tag: [tags.events.get((tag, name), 0) for name in types] for tag in tags.documents}
    tables.write(
        "tags", [tags.column, "documents", *types], ([tag, tags.documents[tag], *row] for tag, row in values.items())
    )
    if not (values and types):
        return None
    labels = [f"{tag} ({count:,})" for tag, count in tags.documents.items()]
    shown = [row[:MOST_COLUMNS] for row in values.values()]
    return charts.heat_map(
        "Tags against event types", labels, types[:MOST_COLUMNS], shown, "", f"{tags.column} (documents)"
    )


def _timeline(timeline: Timeline, types: list[str], tables: Tables) -> list[str]:
    periods, unit = timeline.periods, timeline.unit
    series = {name: [timeline.events[period, name] for period in periods] for name in types}
    documents = [timeline.documents[period] for period in periods]
    tables.write("timeline", [unit, "documents", *types], zip(periods, documents, *series.values(), strict=True))
    events = [sum(counts[step] for counts in series.values()) for step in range(len(periods))]
    drawn = {"Documents and events": {"documents": documents, "events": events}}
    drawn["The commonest event types"] = dict(list(series.items())[:MOST_LINES])
    return [charts.lines(title, periods, each, "", f"per {unit}") for title, each in drawn.items() if each]


def _grouped(rows: Rows, width: int = 1) -> defaultdict[Any, Rows]:
    """Group rows by their first cell, or their first few."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[0] if width == 1 else row[:width]].append(row[width:])
    return groups
