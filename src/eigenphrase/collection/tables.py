"""Lists of paths, labels and words as people and spreadsheets save them.

The separator and the header are found by where the photos' names are. `pandas.read_csv`, left to sniff,
misreads four of the eight layouts in this module's tests, such as those with a title or without a header.
"""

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
from typing import Any, NamedTuple

from eigenphrase.collection.numbers import parse_columns
from eigenphrase.collection.parts import file_of, locate
from eigenphrase.collection.selection import column_named
from eigenphrase.collection.text import read_text
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.formats import has_photo_extension

# Column names in order of preference, in lower case and without spaces or punctuation.
_PATH_HEADERS = (
    *("path", "paths", "filepath", "imagepath", "imgpath", "photopath", "fullpath", "fullname"),
    *("file", "files", "filename", "filenames", "imagefile", "imagename"),
    *("image", "images", "img", "photo", "photos", "picture"),
)
STATE_HEADERS = ("state", "states", "label", "labels", "class", "classname", "category")

_WHOLE_LINES = "\x1f"  # a separator that no line holds
_SAMPLE_ROWS = 60
_STRAY = " .,;:!"
_SEPARATOR_LINE = re.compile(r'"?sep=([,;|\t])"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
EMBEDDED = "\0"
"""Stands for a photo that a cell holds itself, in a table that is not text."""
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
        keys = [header_key(cell) for cell in self.header]
        return [column for name in names for column, key in enumerate(keys) if key == name]

    def names(self) -> list[str]:
        """A name of its own for each column. One without a heading is called by its number."""
        names: list[str] = []
        for column in range(max([len(self.header), *(len(row.cells) for row in self.rows)])):
            name = self.header[column] if column < len(self.header) else ""
            names.append(name if name and name not in names else f"{name or 'column'} {column + 1}")
        return names

    def title(self, column: int) -> str:
        name = self.header[column] if column < len(self.header) else ""
        return repr(name) if name else f"column {column + 1}"


def read_table(path: StrPath) -> Table:
    return parse_table(read_text(path), path)


def parse_table(text: str, path: StrPath) -> Table:
    """A CSV, TSV or plain list of photos, whatever its separator, title rows and padding."""
    folder = os.path.dirname(path)
    # In a .txt file a comma is more likely to be part of a name than to separate columns.
    is_plain = os.fspath(path).lower().endswith(".txt")
    separators = f"\t{_WHOLE_LINES};,|" if is_plain else f"\t;,|{_WHOLE_LINES}"
    if declared := _SEPARATOR_LINE.match(text):
        separators, text = declared[1], text[declared.end() :]

    def plausibility(separator: str) -> tuple[int, int, bool, bool]:
        """The right separator leaves most cells of one column naming files, or at least named like photos."""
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
    column = find_path_column(table, path)
    return [_locate(row, column, path) for row in table.rows if row.cell(column)]


def table_cells(
    table: Table, path: StrPath, path_column: str | None
) -> tuple[list[str], dict[str, list[Any]]]:
    """The paths as they are written, and the other columns by name, of the rows that name a photo."""
    paths = find_path_column(table, path, path_column)
    rows = [row for row in table.rows if _one_line(row, paths, path)]
    if rows and not _names_photo(rows[-1].cell(paths), os.path.dirname(path)) and _is_total(rows[-1]):
        rows.pop()
    names = table.names()
    columns = {
        name: [row.cell(column) for row in rows] for column, name in enumerate(names) if column != paths
    }
    filled = parse_columns({name: cells for name, cells in columns.items() if any(cells)}, path)
    return [row.cell(paths) for row in rows], filled


def _is_total(row: Row) -> bool:
    return row.cells[0].casefold().startswith(("total", "sum", "grand total"))


def read_labelled_paths(path: StrPath) -> list[tuple[str, str]]:
    """Each listed photo, found as by `read_paths`, with its state.

    States that differ only as `spellings` allows are one state.
    """
    table = read_table(path)
    paths = find_path_column(table, path)
    states = _state_column(table, paths, path)
    labelled = []
    for row in table.rows:
        if table.header and len(row.cells) > len(table.header):
            raise InputError(
                f"{path}, line {row.line}: more cells than headings; quote cells that hold the separator"
            )
        photo, state = _locate(row, paths, path), _one_line(row, states, path)
        if photo and state:
            labelled.append((photo, state))
        elif _names_photo(photo, ""):
            raise InputError(f"{path}, line {row.line}: {photo} has no state; give it one or remove the row")
    if not labelled:
        raise InputError(f"{path} lists no photos: give a path and a state on each line")
    spelt = spellings(state for _, state in labelled)
    return [(photo, spelt[state]) for photo, state in labelled]


def read_lines(path: StrPath) -> list[str]:
    """The non-empty lines of a text file, stripped."""
    return [stripped for line in read_text(path).split("\n") if (stripped := line.strip())]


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
    # A path copied from Windows' properties box begins with an invisible direction mark, and CSV files
    # that were joined end to end have a byte-order mark where each one began.
    cell = cell.strip().strip("\u202a\u202c\u200b\ufeff")
    if cell.startswith("'") and FORMULA.match(cell):  # the apostrophe keeps a spreadsheet from running it
        return cell[1:]
    if len(cell) > 1 and cell[0] + cell[-1] in ('""', "''", "“”"):
        return cell[1:-1]
    return cell


def header_key(cell: str) -> str:
    return re.sub(r"[\s_#*:-]", "", cell.casefold())


def state_key(state: str) -> str:
    """What is left of a name without its letter case, its spacing and a stray mark at its end."""
    plain = unicodedata.normalize("NFKC", state).casefold()
    return " ".join(re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", plain.rstrip(_STRAY) or plain).split())


def spellings(states: Iterable[str]) -> dict[str, str]:
    """For each name, the first of those with its `state_key` that has no stray mark."""
    names = sorted(dict.fromkeys(states), key=lambda name: name != name.rstrip(_STRAY))
    firsts: dict[str, str] = {}
    return {name: firsts.setdefault(state_key(name), name) for name in names}


def _is_header(cells: Iterable[str]) -> bool:
    return any(header_key(cell) in _PATH_HEADERS for cell in cells)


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


def find_path_column(table: Table, path: StrPath, chosen: str | None = None) -> int:
    """The column that holds photos. Among several, files that exist win, and then a usual heading."""
    if chosen is not None:
        return table.names().index(column_named(chosen, table.names(), path))
    folder = os.path.dirname(path)
    cells = [(column, cell) for row in table.rows[:_SAMPLE_ROWS] for column, cell in enumerate(row.cells)]
    on_disk = {column for column, cell in cells if cell == EMBEDDED or _existing(cell, folder)}
    with_photos = on_disk | {column for column, cell in cells if has_photo_extension(cell)}
    named = [i for i in table.columns_named(_PATH_HEADERS) if i in with_photos or not with_photos]
    columns = [i for i in named if i in on_disk] or named or sorted(on_disk or with_photos)
    if not columns:
        raise InputError(
            f"{path} lists no photos: give one path a line, or name their column with `path_column`"
        )
    files = {tuple(ntpath.basename(row.cell(i)) for row in table.rows[:_SAMPLE_ROWS]) for i in columns}
    is_twice = len(files) == 1 and EMBEDDED not in next(iter(files))  # such as `path` beside `filename`
    if len(columns) > 1 and not is_twice and columns[0] not in table.columns_named(["path"]):
        titles = " and ".join(map(table.title, sorted(columns)))
        raise InputError(f"{path} has photos in {titles}: choose one column with `path_column`")
    return columns[0]


def _state_column(table: Table, paths: int, path: StrPath) -> int:
    filled = {column for row in table.rows for column, cell in enumerate(row.cells) if cell} - {paths}
    columns = table.columns_named(["state"]) or table.columns_named(STATE_HEADERS) or sorted(filled)
    if not columns:
        raise InputError(f"{path} gives no states: add a column headed 'state' beside the paths")
    if len(columns) > 1:
        titles = " or ".join(map(table.title, columns))
        raise InputError(f"{path}: the states could be in {titles}; head exactly one column 'state'")
    return columns[0]


def _names_photo(cell: str, folder: str) -> bool:
    return has_photo_extension(cell) or _existing(cell, folder) is not None


def _locate(row: Row, column: int, path: StrPath) -> str:
    return find_listed(_one_line(row, column, path), os.path.dirname(path))


def find_listed(listed: str, folder: str) -> str:
    """The photo that a table in `folder` means by `listed`; as written if there is none."""
    return _existing(listed, folder) or listed


def _one_line(row: Row, column: int, path: StrPath) -> str:
    if "\n" in row.cell(column):
        raise InputError(f"{path}, line {row.line}: a quote runs on to the next line; close or remove it")
    return row.cell(column)


def _existing(listed: str, folder: str) -> str | None:
    """The file that a list in `folder` means by `listed`, if there is one."""
    ids = _readings(listed, folder)
    return next((id for id in ids if os.path.isfile(file_of(locate(id)) if "#" in listed else id)), None)


def _readings(listed: str, folder: str) -> Iterator[str]:
    yield os.path.join(folder, listed)
    native = os.path.expanduser(listed.replace(ntpath.sep, os.sep))
    # macOS stores an accent apart from its letter, and most other systems store the two as one.
    # NFKC also undoes the no-break spaces that pasting brings in.
    spellings = [listed, native, *(unicodedata.normalize(form, native) for form in ("NFC", "NFD", "NFKC"))]
    for base in (folder, ""):
        yield from (os.path.join(base, spelling) for spelling in dict.fromkeys(spellings))
