"""Numbers and truth values in the cells of a text table, as spreadsheets write them in any country."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_MISSING = re.compile(r"|-|n/?a|nan|null|none|#[a-z/0]+[!?]?", re.IGNORECASE)  # the last is Excel's errors
_TRUTHS = {"true": True, "false": False}
# By the decimal mark. A leading zero marks a code, such as 007, which is text.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((0|[1-9][0-9]{{0,40}}|[1-9][0-9]{{0,2}}([{other} '’][0-9]{{3}}){{1,9}})([{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+|inf|infinity)(e[+-]?[0-9]+)?",
        re.IGNORECASE,
    )
    for mark, other in (".,", ",.")
}
_SAMPLE_ROWS = 1000

log = logging.getLogger(__name__)


def parse_columns(columns: Mapping[str, Sequence[str]], name: object) -> dict[str, list[Any]]:
    """Each column as numbers or truth values if all its filled cells are, and else as its text.

    3.000 and 1,250 take their meaning from the decimal mark of their column, or else of the table.
    """
    marks = {title: _decimal_mark(cells[:_SAMPLE_ROWS]) for title, cells in columns.items()}
    usual = set(marks.values()) - {None}
    parsed = {}
    for title, cells in columns.items():
        parsed[title] = parse_cells(cells, marks[title] or (next(iter(usual)) if len(usual) == 1 else None))
        if cells and isinstance(parsed[title][0], str):
            sample = [cell for cell in cells[:_SAMPLE_ROWS] if not _MISSING.fullmatch(cell)]
            odd = [cell for cell in sample if _number(cell, marks[title]) is None]
            if 0 < len(odd) < len(sample) / 4 and not odd[0].isdecimal():
                log.warning("%s: %r is read as text, because %r is no plain number", name, title, odd[0])
    return parsed


def parse_cells(cells: Sequence[str], mark: str | None = None) -> list[Any]:
    """One column. None stands for a missing number."""
    filled = [cell for cell in dict.fromkeys(cells) if not _MISSING.fullmatch(cell)]
    if filled and all(cell.casefold() in _TRUTHS for cell in filled):
        return [_TRUTHS.get(cell.casefold()) for cell in cells]
    mark, numbers = mark or _decimal_mark(filled), {}
    for cell in filled:
        if (number := _number(cell, mark)) is None:
            return list(cells)
        numbers[cell] = number
    return list(map(numbers.get, cells)) if filled else list(cells)


def _decimal_mark(cells: Iterable[str]) -> str | None:
    """That of the first cell which is a number with one mark only. None once a cell is no number at all."""
    for cell in cells:
        marks = [mark for mark, number in _NUMBER.items() if number.fullmatch(_plain(cell))]
        if len(marks) < 2 and not _MISSING.fullmatch(cell):
            return marks[0] if marks else None
    return None


def _number(cell: str, mark: str | None) -> float | None:
    """Where the mark is not known, a point is the decimal mark, and a comma could be either."""
    text = _plain(cell)
    if not _NUMBER[mark or "."].fullmatch(text) or (mark is None and "," in text):
        return None
    text = re.sub("[. '’]" if mark == "," else "[, '’]", "", text).replace(",", ".")
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _plain(cell: str) -> str:
    return cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
