"""The rows of a JSON file: one on each line, read as a stream, or an array of them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from dataset_scripts.io.files import describe_bad_byte, name_of, read_lines, unzipped
from dataset_scripts.io.reading import Reading
from rolecall_core.errors import RolecallError
from rolecall_core.values import show

SUFFIXES = (".jsonl", ".json", ".ndjson", ".jsonlines")

Rows = Iterator[tuple[str, object]]  # unchecked values, each after its place

_OPENS_A_WHOLE = re.compile(r'\[\s*([]{["\d]|$)|\{$')
_NEXT_VALUE = re.compile(r"\S")
_NEXT_ITEM = re.compile(r"[^\s,]")


def read_json(path: Path, reading: Reading) -> Rows:
    name, lines = name_of(path), read_lines(path, reading.encoding, reading.errors)
    first = next(lines, None)
    if first is None:
        return
    if _spans_lines(first[1].strip(), path):
        yield from _parse_whole(name, chain([first], lines), reading)
    else:
        yield from _parse_lines(name, chain([first], lines), reading)


def _spans_lines(first_line: str, path: Path) -> bool:
    """Tell an array or indented JSON from JSON Lines, which many programs also save as .json."""
    if _OPENS_A_WHOLE.match(first_line):
        return True
    if unzipped(path).suffix.lower() != ".json":
        return False
    try:
        json.loads(first_line)
    except ValueError, RecursionError:
        return True
    return False


def _parse_lines(name: str, lines: Iterator[tuple[int, str]], reading: Reading) -> Rows:
    for number, line in lines:
        place = f"{name}, line {number}"
        if fault := describe_bad_byte(line, reading.encoding):
            reading.fault(f"{place}: {fault}")
            continue
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            reading.fault(str(_unreadable(place, error, "Write one complete JSON object on each line.")))
        else:
            yield place, value


def _parse_whole(name: str, lines: Iterator[tuple[int, str]], reading: Reading) -> Rows:
    numbers, texts = zip(*lines, strict=True)
    for number, text in zip(numbers, texts, strict=True):
        if fault := describe_bad_byte(text, reading.encoding):
            raise RolecallError(f"{name}, line {number}: {fault}")
    source = "\n".join(texts)
    line = counted_to = 0
    try:
        for count, (start, value) in enumerate(_values(source), start=1):
            line, counted_to = line + source.count("\n", counted_to, start), start
            yield f"{name}, line {numbers[line]}, record {count}", value
    except (ValueError, RecursionError) as error:
        place = f"{name}, line {numbers[error.lineno - 1]}" if isinstance(error, json.JSONDecodeError) else name
        raise _unreadable(place, error, "Write an array of JSON objects, or one object on each line.") from None


def _values(source: str) -> Iterator[tuple[int, object]]:
    """Yield each value, or each item of a value that is an array, after its offset."""
    position = 0
    while following := _NEXT_VALUE.search(source, position):
        start = following.start()
        value, position = _DECODER.raw_decode(source, start)
        if not isinstance(value, list):
            yield start, value
            continue
        start += 1
        for item in value:  # The parser keeps no offsets, so it steps over each item once more.
            start = next(_NEXT_ITEM.finditer(source, start)).start()
            yield start, item
            start = _PLAIN_DECODER.raw_decode(source, start)[1]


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


_PLAIN_DECODER = json.JSONDecoder()
_DECODER = json.JSONDecoder(object_pairs_hook=_object_without_repeats)
