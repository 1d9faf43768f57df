"""Text in a spreadsheet's cell. An apostrophe guards what would become a formula, a number or a date."""

import re
from collections.abc import Iterator
from typing import NamedTuple

EXCEL_CELL_LIMIT = 32_767
EXCEL_ROW_LIMIT = 1_048_576
UNCALCULATED = "a formula that was never calculated"

# In a written workbook, a text that is too long for its cell ends in a mark, and goes on in a row of this sheet.
LONG_CELLS = "long cells"
CONTINUED = re.compile(rf" \[continued on the sheet {LONG_CELLS}, number (\d{{1,9}})\]\s*\Z")
NOT_CONTINUED = f'a cell goes on in the sheet "{LONG_CELLS}", which is missing or lacks it. Use the whole workbook.'

_FORMULA_START = re.compile(r"[\s=+\-@＝＋－＠]")
_PLAIN_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")
_WORD = re.compile(r"[^\W\d_]+")
_VALUE_WORD = re.compile(
    r"(?:jan|feb|mar|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cs])[a-z]*|[ap]m?|[et]|kr", re.IGNORECASE
)


class Cell(NamedTuple):
    text: str
    kind: str | None = None  # what it holds, if that is neither text nor a plain number


Lines = Iterator[tuple[int, list[Cell]]]  # a sheet's rows that are not empty, each after its number


def excel_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def continued(number: int) -> str:
    return f" [continued on the sheet {LONG_CELLS}, number {number}]"


def guard(text: str) -> str:
    return f"'{text}" if _is_changed(text.lstrip("'")) else text


def guard_formula(text: str) -> str:
    """For tables that are never read back, where a date may well become a date."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_changed(cell.lstrip("'")) else cell


def _is_changed(text: str) -> bool:
    """Whether a spreadsheet would run the text, or save it in another spelling: =1+1, 007, 1e5, 5 May, true."""
    if _FORMULA_START.match(text):
        return True
    if len(text) > 40 or _PLAIN_INTEGER.fullmatch(text):
        return False
    if any(map(str.isdigit, text)):
        return all(map(_VALUE_WORD.fullmatch, _WORD.findall(text)))
    return text.lower() in ("true", "false")
