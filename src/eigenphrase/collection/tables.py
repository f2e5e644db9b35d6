"""Lists of paths, labels and words as people and spreadsheets save them."""

import csv
import io
import itertools
import ntpath
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import chardet

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.formats import has_photo_extension

# Column names in order of preference, in lower case and without spaces or punctuation.
_PATH_HEADERS = (
    *("path", "paths", "filepath", "imagepath", "imgpath", "photopath", "fullpath", "fullname"),
    *("file", "files", "filename", "filenames", "imagefile", "imagename"),
    *("image", "images", "img", "photo", "photos", "picture"),
)
_STATE_HEADERS = ("state", "states", "label", "labels", "class", "classname", "category")

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_WHOLE_LINES = "\x1f"  # a separator that no line holds
_SAMPLE_ROWS = 60
_SEPARATOR_LINE = re.compile(r'"?sep=([,;|\t])"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    """The rows of a list of photos, and its header (empty if it has none)."""

    header: tuple[str, ...]
    rows: tuple[Row, ...]

    def columns_named(self, names: Sequence[str]) -> list[int]:
        keys = [_header_key(cell) for cell in self.header]
        return [column for name in names for column, key in enumerate(keys) if key == name]

    def title(self, column: int) -> str:
        name = self.header[column] if column < len(self.header) else ""
        return repr(name) if name else f"column {column + 1}"


def read_table(path: StrPath) -> Table:
    """Read a CSV, TSV or plain list of photos, whatever its separator, title rows and padding."""
    text, folder = _read_text(path), os.path.dirname(path)
    # In a .txt file a comma is more likely to be part of a name than to separate columns.
    is_plain = os.fspath(path).lower().endswith(".txt")
    separators = f"\t{_WHOLE_LINES};,|" if is_plain else f"\t;,|{_WHOLE_LINES}"
    if declared := _SEPARATOR_LINE.match(text):
        separators, text = declared[1], text[declared.end() :]

    def plausibility(separator: str) -> tuple[int, int, bool, bool]:
        sample = _below_header(list(itertools.islice(_rows(text, separator), _SAMPLE_ROWS)), folder)
        rows = [row for row in sample.rows if not sample.header or len(row.cells) <= len(sample.header)]
        cells = [(column, cell) for row in rows for column, cell in enumerate(row.cells)]
        on_disk = Counter(column for column, cell in cells if _existing(cell, folder))
        by_name = Counter(column for column, cell in cells if has_photo_extension(cell))
        return (
            max(on_disk.values(), default=0),
            max(by_name.values(), default=0),
            len(sample.header) > 1 and bool(sample.columns_named(_PATH_HEADERS)),
            separator == _WHOLE_LINES or any(len(row.cells) > 1 for row in rows),
        )

    try:
        return _below_header(list(_rows(text, max(separators, key=plausibility))), folder)
    except csv.Error as error:
        raise InputError(f"cannot read {path} as a table ({error}): look for an unclosed quote") from error


def read_paths(path: StrPath) -> list[str]:
    """The photos that a list names, in its order.

    A relative path is looked for beside the list, then in the working folder. One that is in neither
    comes back as written.
    """
    table = read_table(path)
    column = _path_column(table, path)
    return [_locate(row, column, path) for row in table.rows if row.cell(column)]


def read_labelled_paths(path: StrPath) -> list[tuple[str, str]]:
    """Each listed photo, found as by `read_paths`, with its state.

    States that differ only in letter case or spacing are one state, spelt as it first appears.
    """
    table = read_table(path)
    paths = _path_column(table, path)
    states = _state_column(table, paths, path)
    labelled = []
    spellings: dict[str, str] = {}
    for row in table.rows:
        if table.header and len(row.cells) > len(table.header):
            raise InputError(
                f"{path}, line {row.line}: more cells than headings; quote cells that hold the separator"
            )
        photo, state = _locate(row, paths, path), _one_line(row, states, path)
        if photo and state:
            labelled.append((photo, spellings.setdefault(state_key(state), state)))
        elif _names_photo(photo, ""):
            raise InputError(f"{path}, line {row.line}: {photo} has no state; give it one or remove the row")
    if not labelled:
        raise InputError(f"{path} lists no photos: give a path and a state on each line")
    return labelled


def read_lines(path: StrPath) -> list[str]:
    """The non-empty lines of a text file, stripped."""
    return [stripped for line in _read_text(path).split("\n") if (stripped := line.strip())]


def _read_text(path: StrPath) -> str:
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    # Left to choose among all code pages, the library reads a short "niño.png" as Baltic.
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    text = data.decode(encoding, errors="replace") if encoding else None
    if text is None or "\0" in text:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252: save it as 'CSV UTF-8'")
    return re.sub(r"\r\n?", "\n", text)


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that hold something, without padding, trailing empty cells or comments."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for record in reader:
        cells = [_clean(cell) for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not _is_comment(cells):
            yield Row(line, tuple(cells))
        line = reader.line_num + 1


def _clean(cell: str) -> str:
    # Explorer's properties box hides a direction mark before a path, and joined files keep inner BOMs.
    cell = cell.strip().strip("\u202a\u202c\u200b\ufeff")
    if cell.startswith("'") and FORMULA.match(cell):
        return cell[1:]
    if len(cell) > 1 and cell[0] + cell[-1] in ('""', "''", "“”"):
        return cell[1:-1]
    return cell


def _header_key(cell: str) -> str:
    return re.sub(r"[\s_#*:-]", "", cell.casefold())


def state_key(state: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", state).casefold().split())


def _is_header(cells: Iterable[str]) -> bool:
    return any(_header_key(cell) in _PATH_HEADERS for cell in cells)


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "```")) and not _is_header(cells) and not has_photo_extension(cells[0])


def _below_header(rows: list[Row], folder: str) -> Table:
    """Split `rows` at the header: the last row above the first photo to name a path column, or else
    the row just above that photo. Rows further up are titles."""
    first_photo = next(
        (i for i, row in enumerate(rows[:_SAMPLE_ROWS]) if any(_names_photo(c, folder) for c in row.cells)),
        None,
    )
    named = [i for i, row in enumerate(rows[:first_photo]) if _is_header(row.cells)]
    if named:
        start = named[-1 if first_photo else 0] + 1
    elif first_photo and len(rows[first_photo - 1].cells) >= len(rows[first_photo].cells):
        start = first_photo
    else:
        return Table((), tuple(rows[first_photo:]))
    header = rows[start - 1].cells
    return Table(header, tuple(row for row in rows[start:] if row.cells != header))


def _path_column(table: Table, path: StrPath) -> int:
    folder = os.path.dirname(path)
    sample = table.rows[:_SAMPLE_ROWS]
    with_photos = {i for row in sample for i, cell in enumerate(row.cells) if _names_photo(cell, folder)}
    named = [i for i in table.columns_named(_PATH_HEADERS) if i in with_photos or not with_photos]
    if named:
        return named[0]
    if len(with_photos) > 1:
        titles = " and ".join(map(table.title, sorted(with_photos)))
        raise InputError(f"{path} has photos in {titles}: head the column to use 'path'")
    if not with_photos:
        raise InputError(f"{path} lists no photos: give one path a line, or a column headed 'path'")
    return with_photos.pop()


def _state_column(table: Table, paths: int, path: StrPath) -> int:
    filled = {column for row in table.rows for column, cell in enumerate(row.cells) if cell} - {paths}
    columns = table.columns_named(["state"]) or table.columns_named(_STATE_HEADERS) or sorted(filled)
    if not columns:
        raise InputError(f"{path} gives no states: add a column headed 'state' beside the paths")
    if len(columns) > 1:
        titles = " or ".join(map(table.title, columns))
        raise InputError(f"{path}: the states could be in {titles}; head exactly one column 'state'")
    return columns[0]


def _names_photo(cell: str, folder: str) -> bool:
    return has_photo_extension(cell) or _existing(cell, folder) is not None


def _locate(row: Row, column: int, path: StrPath) -> str:
    listed = _one_line(row, column, path)
    return _existing(listed, os.path.dirname(path)) or listed


def _one_line(row: Row, column: int, path: StrPath) -> str:
    if "\n" in row.cell(column):
        raise InputError(f"{path}, line {row.line}: a quote runs on to the next line; close or remove it")
    return row.cell(column)


def _existing(listed: str, folder: str) -> str | None:
    """The file that a list in `folder` means by `listed`, if there is one."""
    return next(filter(os.path.isfile, _readings(listed, folder)), None)


def _readings(listed: str, folder: str) -> Iterator[str]:
    yield os.path.join(folder, listed)
    native = os.path.expanduser(listed.replace(ntpath.sep, os.sep))
    # macOS stores an accent apart from its letter, and most other systems store the two as one.
    # NFKC also undoes the no-break spaces that pasting brings in.
    spellings = [listed, native, *(unicodedata.normalize(form, native) for form in ("NFC", "NFD", "NFKC"))]
    for base in (folder, ""):
        yield from (os.path.join(base, spelling) for spelling in dict.fromkeys(spellings))
