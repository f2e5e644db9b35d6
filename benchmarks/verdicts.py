"""Model-labelled verdicts on axes and on labels, and the contact sheets that they were read from.

A verdict names the photos that were judged, so it stays valid when the model or the ranking changes. The
judge saw the phrase and the photos, in a shuffled order and without any score.
"""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from eigenphrase.media.decoding import Source, decode
from eigenphrase.parallel import batches

FOLDER = Path(__file__).parent
_HIGH, _LOW = 122, 84


@dataclass(frozen=True)
class AxisVerdict:
    set: str
    sample: int
    """How many photos were drawn from the set, with seed 0, to be ranked. 0 is all."""
    phrase: str
    section: str
    """Of the vocabulary; empty for a subject, and "measured" for a measurement."""
    high_showing: int
    """How many of the `high` photos plainly show the phrase."""
    low_showing: int
    high: str
    """The photos' `photo_id`s, with spaces between."""
    low: str

    @property
    def is_true(self) -> bool:
        return self.high_showing >= 6 and self.low_showing <= 2


class ShareVerdict(AxisVerdict):
    """The same for a true axis's middle: `high` is from 6% to 20% of the way down, `low` from 25% to 55%."""


@dataclass(frozen=True)
class LabelVerdict:
    set: str
    label: str
    showing: int
    """How many of the `photos`, of which there are up to eight, plainly show the label."""
    title: str
    """Whether it would do as the group's title: true of seven, and not vague. Empty if that was not asked."""
    photos: str

    @property
    def is_true(self) -> bool:
        return self.showing >= 0.75 * len(self.photos.split())


FILES = {
    AxisVerdict: FOLDER / "axis_verdicts.csv",
    ShareVerdict: FOLDER / "share_verdicts.csv",
    LabelVerdict: FOLDER / "label_verdicts.csv",
}


def read_verdicts(kind: type) -> list:
    with FILES[kind].open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [kind(*(field.type(row[field.name]) for field in fields(kind))) for row in rows]


def write_verdicts(kind: type, verdicts: Iterable) -> None:
    with FILES[kind].open("w", encoding="utf-8", newline="") as file:
        header = [field.name for field in fields(kind)]
        csv.writer(file, lineterminator="\n").writerows([header, *sorted(map(astuple, verdicts))])


def photo_id(path: str, folder: Path) -> str:
    """A photo's path inside its set's `folder`, without its extension or any space."""
    return str(Path(path).relative_to(folder).with_suffix("")).replace(" ", "_")


def judged(verdicts: Sequence[AxisVerdict], phrase: str, high: set[str], low: set[str]) -> AxisVerdict | None:
    """The verdict on these ends. Another CPU's rounding may swap a photo, so six of eight must match."""

    def in_common(verdict: AxisVerdict) -> int:
        return min(len(high & set(verdict.high.split())), len(low & set(verdict.low.split())))

    best = max((verdict for verdict in verdicts if verdict.phrase == phrase), key=in_common, default=None)
    return best if best and in_common(best) >= 6 else None


def draw_sheets(rows: Sequence[tuple[str, Sequence[Source], Sequence[Source]]], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for page, part in enumerate(batches(rows, 8)):
        ends_sheet(part, folder / f"{page}.png")


def ends_sheet(rows: Sequence[tuple[str, Sequence[Source], Sequence[Source]]], path: Path) -> None:
    """For each caption, a row with its high photos on the left, and its low photos smaller on the right."""
    sheet = Image.new("RGB", (8 * (_HIGH + _LOW) + 8, len(rows) * _HIGH), "#ddd")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(24)
    for row, (caption, high, low) in enumerate(rows):
        pen.text((8 * _HIGH + 10, row * _HIGH + 6), caption, "#a00", font)
        for photos, size, left in ((high, _HIGH, 0), (low, _LOW, 8 * _HIGH + 8)):
            for column, photo in enumerate(photos):
                cell = ImageOps.pad(decode(photo, size), (size - 2, size - 2), color="#ddd")
                sheet.paste(cell, (left + column * size, (row + 1) * _HIGH - size))
    sheet.save(path, compress_level=1)
