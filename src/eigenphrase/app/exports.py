"""CSV files for the browser to save. Every verb reads them as PHOTOS."""

import tempfile
from pathlib import Path

from eigenphrase.app.actions import Download
from eigenphrase.app.library import Library
from eigenphrase.arrays import Indices
from eigenphrase.collection.columns import beside, take
from eigenphrase.report.spreadsheet import write_csv


def photo_table(name: str, library: Library, rows: Indices) -> Download:
    """The photos' full paths and columns. Labels are as corrected, and `given_label` holds the old ones."""
    table: dict[str, list[object]] = {"path": [library.key(row) for row in rows.tolist()]}
    if library.label and (corrected := library.by_row("corrected", library.label)):
        given = library.photos.columns[library.label]
        table[library.label] = [corrected.get(row, given[row]) for row in rows.tolist()]
    table = beside(table, take(library.photos.columns, rows))
    with tempfile.TemporaryDirectory() as folder:
        write_csv(path := Path(folder, name), list(table), zip(*table.values(), strict=True))
        return Download(name, path.read_bytes())
