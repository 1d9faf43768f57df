"""Put a report together."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

from dataset_scripts.io.arrow_schema import to_table
from dataset_scripts.io.label_spellings import Spellings
from rolecall.data.atomic_files import drafting
from rolecall.data.corpus import corpus_name, read_split
from rolecall.data.date_column import find_dates
from rolecall.data.meta_columns import check_column, column_names
from rolecall.data.selection import Selection
from rolecall.data.shards import is_output, read_manifest, written_shards
from rolecall.data.tag_column import TagColumn
from rolecall.pages.html import Page, fill, type_colours
from rolecall.pages.wording import count_of, source_name
from rolecall_core.errors import RolecallError
from rolecall_core.record import Event

from .attributes import marking
from .event_rows import EventRows
from .figures import Figure, Figures
from .queries import Rows, Shards
from .tables import Tables
from .tags import TagCounts, count_tags
from .timeline import Timeline

MOST_TIMELINES = 6  # types whose timelines stand on the page
MOST_COLUMNS = 30  # types in the table of tags, and attributes in theirs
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
                page = _report(shards, tables, settings, source, warnings)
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
        records = read_split(source, unique_ids=False)
        Spellings().unify([(f"document {number}", record) for number, record in enumerate(records, 1)])
        pq.write_table(to_table(records), scratch / "records.parquet", row_group_size=1000)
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


def _report(shards: Shards, tables: Tables, settings: Settings, source: Path, warnings: list[str]) -> Page:
    if settings.min_score:
        shards.keep_likely(settings.min_score)
    present = shards.attribute_names()
    in_gold = {name for event in settings.gold or () for name in event.get("attributes", ())}
    marks = marking(present | in_gold, settings.as_plain)
    shards.keep_apart(marks)
    timeline, tags = _columns(shards, settings)  # These may have a question to ask, so they come before the long work.
    top, (types, marked) = settings.top, shards.types()
    triggers, (fillers, pairs) = shards.triggers(top), shards.fillers_and_pairs(top)
    attributes = shards.attributes() if present else []
    of_type = _grouped(shards.roles())
    roles = {name: [role for role, _ in of_type[name]] for name in types}

    columns = Selection(
        date_column=settings.date_column,
        date_format=settings.date_format,
        tag_column=settings.by,
        tag_separator=settings.tag_separator,
    )
    figures = Figures([mark for mark in marks if mark in present], columns)
    of, commonest = figures.of, _commonest(attributes)
    by_attribute = {
        name: [of(type=name), of(type=name, marked=True)]
        + [of(type=name, attribute=attribute, marked=None) for attribute in commonest[:MOST_COLUMNS]]
        for name in types
    }
    by_tag = {tag: [of(tag=tag), *(of(type=n, tag=tag) for n in types)] for tag in (tags.documents if tags else ())}
    periods, strays = (timeline.periods, timeline.strays) if timeline else ([], {})
    over_time = {name: [of(type=name, date=at) for at in periods] for name in [None, *list(types)[:MOST_TIMELINES]]}
    outside = {side: of(date=period) for side, period in strays.items()}
    rankings = _rankings(figures, triggers, fillers, roles)
    paired = _paired(figures, pairs)
    groups = [*((name, False) for name in types), *((name, True) for name in marked)]
    rows = EventRows(shards, tables, figures, groups, roles, timeline, tags.column if tags else None, bool(present))

    totals = shards.totals()
    totals = {"documents": totals["documents"], "sentences": rows.sentences} | totals
    if marked:
        totals["marked events"] = sum(marked.values())
    tables.write("statistics", ["statistic", "value"], totals.items())
    if attributes:
        tables.write("attributes", ["type", "attribute", "events", "marked events"], attributes)
    tables.write("triggers", ["type", "trigger", "events"], triggers)
    tables.write("fillers", ["type", "role", "filler", "count"], fillers)
    tables.write("pairs", ["type", "role", "other role", "filler", "other filler", "count"], pairs)
    if tags:
        counts = ([tag, tags.documents[tag], *(each.count for each in row[1:])] for tag, row in by_tag.items())
        tables.write("tags", [tags.column.name, "documents", *types], counts)
    if timeline:
        series: list[Counter[Any]] = [timeline.documents, *(of(type=name).periods for name in types)]
        counts = ([day, *(each[at] for each in series)] for day, at in zip(timeline.starts, periods, strict=True))
        tables.write("timeline", [timeline.unit, "documents", *types], counts)
    return fill(
        "report.html",
        script="report.js",
        title=f"Report on {source_name(source)}",
        warnings=warnings,
        totals=totals,
        types=types,
        type_counts=_types(types, marked, settings.gold, set(marks), tables),
        colours=type_colours(types),
        marked=marked,
        attributes=commonest,
        by_attribute=by_attribute,
        as_plain=sorted(present.difference(marks)),
        min_score=settings.min_score,
        tags=tags,
        by_tag=by_tag,
        timeline=timeline,
        over_time=over_time,
        outside=outside,
        rankings=rankings,
        pairs=paired,
        figures=figures,
        source=_as_argument(source) + f" --min-score {settings.min_score}" * bool(settings.min_score),
        is_folder=is_output(source),
        files=rows.files,
        folder=tables.folder.name,
        top=top,
        most_columns=MOST_COLUMNS,
    )


def _columns(shards: Shards, settings: Settings) -> tuple[Timeline | None, TagCounts | None]:
    columns, tags = column_names(shards.metas), None
    dates = find_dates(shards.metas, columns, settings.date_column, settings.date_format)
    if settings.by is not None:
        check_column(settings.by, columns, "--by")
        column = TagColumn(settings.by, settings.tag_separator)
        tags = count_tags(shards.metas, column, settings.excluded_tags, settings.top)
    return Timeline(dates) if dates else None, tags


def _rankings(
    figures: Figures, triggers: Rows, fillers: Rows, roles: dict[str, list[str]]
) -> dict[str, dict[Figure | None, list[Figure]]]:
    """Return each type's triggers under None, and its fillers under the figure of their role."""
    rankings: dict[str, dict[Figure | None, list[Figure]]] = {
        name: {None: [], **{figures.of(type=name, role=role): [] for role in own}} for name, own in roles.items()
    }
    for name, words, _ in triggers:
        rankings[name][None].append(figures.of(type=name, trigger=words))
    for name, role, words, _ in fillers:
        rankings[name][figures.of(type=name, role=role)].append(figures.of(type=name, role=role, filler=words))
    return rankings


def _paired(figures: Figures, pairs: Rows) -> dict[str, list[list[Figure]]]:
    """Return, for each type, the pairs of fillers of its commonest pairs of roles."""
    return {
        name: [
            [figures.of(type=name, role=role, filler=a, other_role=other, other_filler=b) for a, b, _ in fillers]
            for (role, other), fillers in list(_grouped(own, 2).items())[:MOST_ROLE_PAIRS]
        ]
        for name, own in _grouped(pairs).items()
    }


def _as_argument(source: Path) -> str:
    """A bare name could be taken for a named corpus or a flag."""
    name = str(source)
    return shlex.quote(f"./{name}" if corpus_name(name) or (name.startswith("-") and name != "-") else name)


def _types(
    plain: dict[str, int], marked: dict[str, int], gold: Sequence[Event] | None, marks: set[str], tables: Tables
) -> dict[str, dict[str, int]]:
    """Return the counts to draw. The gold's marked events are kept apart too, so that like is set beside like."""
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
    return drawn


def _commonest(attributes: Rows) -> list[str]:
    counts: Counter[str] = Counter()
    for _, attribute, plain, marked in attributes:
        counts[attribute] += plain + marked
    return sorted(counts, key=lambda attribute: (-counts[attribute], attribute))


def _grouped(rows: Rows, width: int = 1) -> defaultdict[Any, Rows]:
    """Group rows by their first cell, or their first few."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[0] if width == 1 else row[:width]].append(row[width:])
    return groups
