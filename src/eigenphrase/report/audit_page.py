"""An audit's page: a summary, then each kind of finding with its photos side by side."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from eigenphrase.report.album import Album, Photo
from eigenphrase.report.audit_text import (
    TITLES,
    count_text,
    group_text,
    shortcut_text,
    stray_text,
    verdict_text,
)
from eigenphrase.report.layout import ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import percent

if TYPE_CHECKING:
    from eigenphrase.results.audit import Audit, Duplicates

# With these, a page has about a thousand photos at most.
_MOST_GROUPS, _OF_A_GROUP, _MOST_PAIRS, _MOST_SINGLES, _MOST_SHORTCUTS, _OF_A_SIDE = 60, 6, 60, 100, 24, 4


@dataclass(frozen=True)
class Card:
    """One finding: a few photos side by side under a title."""

    title: str
    note: str
    photos: Sequence[Photo]


def page(result: Audit, album: Album) -> Page:
    def photos(rows: Sequence[int], badges: Iterable[object], caption: str) -> list[Photo]:
        shown = zip(album.rows(result.embeddings, rows), badges, strict=False)
        return [replace(photo, badge=str(badge), caption=caption) for photo, badge in shown]

    def card(title: str, probability: float, rows: Sequence[int], badges: Iterable[object]) -> Card:
        return Card(title, f"{percent(probability)} sure", photos(rows, badges, title))

    def group(one: Duplicates) -> Card:
        found = card(
            group_text(one), one.probability, one.rows[:_OF_A_GROUP], ["first", *["copy"] * _OF_A_GROUP]
        )
        return replace(found, note="") if one.kind == "exact" else found

    def singles(found: Iterable[tuple[int, str, str]]) -> list[Photo]:
        return [photos([row], [badge], caption)[0] for row, badge, caption in found]

    body = render(
        "audit.html",
        result=result,
        titles=TITLES,
        counts={kind: count_text(result, kind) for kind in TITLES},
        duplicates=[group(one) for one in result.duplicates[:_MOST_GROUPS]],
        leaks=[
            card(
                f"{one.split} and {one.copy_split}",
                one.probability,
                [one.row, one.copy_row],
                [one.split, one.copy_split],
            )
            for one in result.leaks[:_MOST_PAIRS]
        ],
        labels=[
            card(
                f"{one.given} → {one.suggested}",
                one.probability,
                [one.row, one.example_row],
                [f"labelled {one.given}", f"{'its copy' if one.copy_of else 'example'}: {one.suggested}"],
            )
            for one in result.labels[:_MOST_PAIRS]
        ],
        strays=singles(
            (one.row, one.shows or "no name", stray_text(one)) for one in result.strays[:_MOST_SINGLES]
        ),
        faults=singles((one.row, one.fault, one.fault) for one in result.faults[:_MOST_SINGLES]),
        shortcuts=[
            (
                one,
                shortcut_text(one),
                photos(one.example_rows[:_OF_A_SIDE], [""] * _OF_A_SIDE, f"{one.label}: {one.phrase}"),
                photos(one.other_rows[:_OF_A_SIDE], [""] * _OF_A_SIDE, "another label"),
            )
            for one in result.shortcuts[:_MOST_SHORTCUTS]
        ],
    )
    return Page(_heading(result), body, result.skipped)


def summary(result: Audit, album: Album) -> Summary:
    rows = [
        Row(
            title,
            count_text(result, kind),
            photos=album.rows(result.embeddings, result.rows(kind)[:ROW_PHOTOS].tolist()),
        )
        for kind, title in TITLES.items()
    ]
    return Summary(_heading(result), rows, len(rows))


def _heading(result: Audit) -> Heading:
    facts = [f"{len(result.keep_rows):,} to keep"]
    return Heading("audit", verdict_text(result), facts, " ".join(result.notes) or None)
