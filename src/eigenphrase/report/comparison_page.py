"""A comparison's page: for each phrase, photos of both sets side by side."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from eigenphrase.report.album import Album, Photo
from eigenphrase.report.audit_page import Card
from eigenphrase.report.layout import MOST_ROWS, ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import counted, p_value_text, percent

if TYPE_CHECKING:
    from eigenphrase.results.comparison import Comparison, Difference, SharedPair, Side

MOST_DIFFERENCES = 50
"""Of each side."""
_EXAMPLES, _DISTINCTIVE, _PAIRS = 4, 12, 60


@dataclass(frozen=True)
class _Contrast:
    difference: Difference
    evidence: str
    a: list[Photo]
    b: list[Photo]


def page(result: Comparison, album: Album) -> Page:
    def photos(side: Side, rows: Iterable[int], caption: str) -> list[Photo]:
        return [replace(one, caption=f"{side.name}: {caption}") for one in album.rows(side.embeddings, rows)]

    def contrast(one: Difference, more: Side, less: Side) -> _Contrast:
        examples = photos(more, one.example_rows[:_EXAMPLES], one.phrase)
        typical = photos(less, one.counterexample_rows[:_EXAMPLES], f"typical as to “{one.phrase}”")
        a, b = (examples, typical) if more is result.a else (typical, examples)
        measured = f"measured: {one.detail} · " if one.detail else ""
        return _Contrast(one, measured + _evidence(one.auc, one.p_value), a, b)

    names = [result.a.name, result.b.name]
    folder = os.path.commonprefix([name.rpartition("/")[0] + "/" for name in names]).rpartition("/")[0]  # noqa: RUF071
    names = [name.removeprefix(f"{folder}/") or name for name in names]

    def shared(one: SharedPair) -> Card:
        both = [
            *photos(result.a, [one.a_row], "in both sets"),
            *photos(result.b, [one.b_row], "in both sets"),
        ]
        badged = [replace(photo, badge=name) for photo, name in zip(both, names, strict=True)]
        return Card("In both", f"{percent(one.probability)} sure", badged)

    kind = "unlike the other set" if result.differs else "a typical photo"
    body = render(
        "comparison.html",
        result=result,
        more_in_a=[contrast(one, result.a, result.b) for one in result.more_in_a[:MOST_DIFFERENCES]],
        more_in_b=[contrast(one, result.b, result.a) for one in result.more_in_b[:MOST_DIFFERENCES]],
        shared=[shared(one) for one in result.shared_pairs[:_PAIRS]],
        distinctive=[
            photos(side, side.distinctive_rows[:_DISTINCTIVE], kind) for side in (result.a, result.b)
        ],
    )
    return Page(_heading(result), body, result.skipped)


def summary(result: Comparison, album: Album) -> Summary:
    rows = [
        Row(
            one.phrase,
            f"more in {side.name} · {_evidence(one.auc, one.p_value)}",
            2 * one.auc - 1,
            album.rows(side.embeddings, one.example_rows[:ROW_PHOTOS]),
        )
        for side, differences in ((result.a, result.more_in_a), (result.b, result.more_in_b))
        for one in differences[: MOST_ROWS // 2]
    ]
    total = len(result.more_in_a) + len(result.more_in_b)
    sides = [
        Row(
            side.name,
            f"{side.theme} · {counted(side.images, 'photo')}",
            photos=album.rows(side.embeddings, side.distinctive_rows[:ROW_PHOTOS]),
        )
        for side in (() if rows else (result.a, result.b))
    ]
    return Summary(_heading(result), rows + sides, total + len(sides), "the strongest")


def _heading(result: Comparison) -> Heading:
    facts = [f"{result.a.name} against {result.b.name}", _evidence(result.auc, result.p_value)]
    notice = f"{result.a.name} holds a duplicate of {counted(result.shared, 'photo')} of {result.b.name}."
    notices = [notice] * bool(result.shared) + list(result.notes)
    return Heading("compare", result.summary.removesuffix("."), facts, " ".join(notices) or None)


def _evidence(auc: float, p_value: float) -> str:
    return f"AUC {auc:.2f}, {p_value_text(p_value)}"
