"""An explanation's page: each slice with its rates, and its photos with and without the value."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from eigenphrase.arrays import Indices
from eigenphrase.report.album import MOST_PHOTOS, Album, Photo
from eigenphrase.report.explanation_text import NO_SLICE, rates_text, slice_name, tested_text, value_text
from eigenphrase.report.layout import MOST_ROWS, ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import p_value_text

if TYPE_CHECKING:
    from eigenphrase.results.explanation import Explanation, Slice

_MOST_OF_A_KIND = 60


@dataclass(frozen=True)
class _Shown:
    slice: Slice
    name: str
    rates: str
    value: str
    chance: str
    having: list[Photo]
    others: list[Photo]


def page(result: Explanation, album: Album) -> Page:
    most = min(_MOST_OF_A_KIND, MOST_PHOTOS // max(2 * len(result.slices), 1))
    column = result.embeddings.columns[result.by]

    def photos(rows: Indices) -> list[Photo]:
        values = [
            f"{value:.4g}" if isinstance(value, float) else value for value in column[rows[:most]].tolist()
        ]
        shown = zip(album.rows(result.embeddings, rows[:most].tolist()), values, strict=True)
        badged = result.kind != "yes/no"
        return [
            replace(one, caption=f"{result.by}: {value}", badge=str(value) * badged) for one, value in shown
        ]

    slices = [
        _Shown(
            one,
            slice_name(one),
            rates_text(result, one),
            value_text(result, one),
            p_value_text(one.p_value),
            photos(one.rows[: one.having]),
            photos(one.rows[one.having :]),
        )
        for one in result.slices
    ]
    return Page(_heading(result), render("explanation.html", result=result, slices=slices), result.skipped)


def summary(result: Explanation, album: Album) -> Summary:
    rows = [
        Row(
            slice_name(one),
            rates_text(result, one),
            None if result.kind == "number" else one.rate,
            album.rows(result.embeddings, one.rows[:ROW_PHOTOS].tolist()),
        )
        for one in result.slices[:MOST_ROWS]
    ]
    return Summary(_heading(result), rows, len(result.slices))


def _heading(result: Explanation) -> Heading:
    notice = " ".join([*([] if result.slices else [NO_SLICE]), *result.notes])
    return Heading("explain", f"What goes with “{result.by}”", [tested_text(result)], notice or None)
