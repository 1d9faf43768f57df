"""Records in JSON: one on each line, read as a stream, or an array of them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from dataset_scripts import wikievents
from dataset_scripts.fields import Fields
from dataset_scripts.files import PlacedRecords, name_of, read_lines
from dataset_scripts.reading import Reading
from rolecall_core.checks import check_record
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

SUFFIXES = (".jsonl", ".json", ".ndjson")

_NEXT_VALUE = re.compile(r"\S")


def read_records(path: Path) -> PlacedRecords:
    for place, value in read_json(path):
        if isinstance(value, dict) and wikievents.recognises(row := Fields(value, "a row")):
            with (reading := Reading()).row(place):
                yield place, wikievents.to_record(row, place, reading)
        else:
            yield place, check_record(value, place)


def read_json(path: Path) -> Iterator[tuple[str, object]]:
    """Yield each line's value, or each item of an array, unchecked and after its place. `-` is standard input."""
    name, lines = name_of(path), read_lines(path)
    first = next(lines, None)
    if first is None:
        return
    parse = _parse_whole if _spans_lines(first[1].strip(), path) else _parse_lines
    yield from parse(name, chain([first], lines))


def _spans_lines(first_line: str, path: Path) -> bool:
    """Tell an array or indented JSON from JSON Lines, which many programs also save as .json."""
    if first_line.startswith("[") or first_line == "{":
        return True
    if path.suffix.lower() != ".json":
        return False
    try:
        json.loads(first_line)
    except (ValueError, RecursionError):
        return True
    return False


def _parse_lines(name: str, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[str, object]]:
    for number, line in lines:
        place = f"{name}, line {number}"
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise _unreadable(place, error, "Write one complete JSON object on each line.") from None
        yield place, value


def _parse_whole(name: str, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[str, object]]:
    numbers, texts = zip(*lines, strict=True)
    source, position, count = "\n".join(texts), 0, 0
    while following := _NEXT_VALUE.search(source, position):
        try:
            value, position = _DECODER.raw_decode(source, following.start())
        except (ValueError, RecursionError) as error:
            place = f"{name}, line {numbers[error.lineno - 1]}" if isinstance(error, json.JSONDecodeError) else name
            raise _unreadable(place, error, "Write an array of JSON objects, or one object on each line.") from None
        for item in value if isinstance(value, list) else [value]:
            count += 1
            yield f"{name}, record {count}", item


def _unreadable(place: str, error: Exception, remedy: str) -> RolecallError:
    if isinstance(error, RolecallError):
        return RolecallError(f"{place}: {error}")
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
    else:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    return RolecallError(f"{place}: this is not valid JSON ({cause}). {remedy}")


def _object_without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """JSON parsers keep the last of a repeated key, which would drop the labels under the first."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise RolecallError(f"an object has the key {show(key)} twice. Keep one.")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object_without_repeats)
