"""CSV files that spreadsheets open safely."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence

from eigenphrase.collection.tables import FORMULA
from eigenphrase.files import StrPath
from eigenphrase.outputs import write_output

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")


def write_columns(path: StrPath, columns: Mapping[str, Iterable[object]]) -> None:
    write_csv(path, list(columns), zip(*columns.values(), strict=True))


def write_csv(path: StrPath, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write UTF-8 CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_as_literal, row) for row in itertools.chain([header], rows))
    text = buffer.getvalue()
    # Excel needs a byte-order mark to read accents, but it trips other readers: ASCII goes without.
    encoding = "utf-8" if text.isascii() else "utf-8-sig"
    with write_output(path, "table") as temporary:
        temporary.write_bytes(text.encode(encoding, errors="backslashreplace"))


def _as_literal(cell: object) -> object:
    if cell != cell:  # NaN, a missing number
        return ""
    is_formula = isinstance(cell, str) and FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
