"""The pages of `learn` and `classify`: photos by state, with the doubtful ones first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from eigenphrase.arrays import Indices, Vector
from eigenphrase.report.album import Album, Photo, fair_shares
from eigenphrase.report.layout import MOST_ROWS, ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import counted, percent, rate
from eigenphrase.states.model import Confusion, StateModel

if TYPE_CHECKING:
    from eigenphrase.results.classification import Classification

MOST_STATES = 200
_MOST_SINGLED_OUT, _LEAST_CERTAIN, _MOST_CONFUSIONS, _CONFUSED_PHOTOS = 50, 10, 10, 10
_UNKNOWN = "(unknown)"


@dataclass(frozen=True)
class _Group:
    name: str
    rows: Indices
    """The most doubtful first."""
    detail: str = ""


def classification_page(result: Classification, album: Album) -> Page:
    def photos(rows: Indices) -> list[Photo]:
        found = album.rows(result.photos, rows, result.learned.region)
        for photo, row in zip(found, rows.tolist(), strict=True):
            if result.heat_maps is not None and not result.familiar[row]:
                album.add_heat_map(photo, result.heat_maps[row])
        return [_with_answer(photo, result, row) for photo, row in zip(found, rows.tolist(), strict=True)]

    groups, unsure = _classified(result), result.least_certain(_LEAST_CERTAIN)
    body = render(
        "classification.html",
        result=result,
        groups=groups,
        galleries=_galleries(groups, photos),
        absent=[state for state, count in result.counts.items() if state is not None and not count],
        least_certain=[
            replace(photo, badge=f"{result[row].state} {photo.badge}")
            for photo, row in zip(photos(unsure), unsure.tolist(), strict=True)
        ],
        to_label=photos(result.to_label[:_MOST_SINGLED_OUT]),
    )
    return Page(_classification_heading(result), body, result.photos.skipped)


def classification_summary(result: Classification, album: Album) -> Summary:
    groups = _classified(result)
    rows = [
        Row(
            group.name,
            counted(len(group.rows), "photo"),
            len(group.rows) / len(result),
            album.rows(result.photos, group.rows[::-1][:ROW_PHOTOS], result.learned.region),
        )
        for group in groups[:MOST_ROWS]
    ]
    return Summary(_classification_heading(result), rows, len(groups))


def states_page(learned: StateModel, album: Album) -> Page:
    def photos(rows: Indices) -> list[Photo]:
        found = album.rows(learned.examples, rows, learned.region)
        return [_as_held_out(photo, learned, row) for photo, row in zip(found, rows.tolist(), strict=True)]

    def mistaken(confusion: Confusion) -> list[Photo]:
        label, guess = map(learned.states.index, (confusion.state, confusion.taken_for))
        return photos(
            np.flatnonzero((learned.labels == label) & (learned.held_out == guess) & learned.distinct)[
                :_CONFUSED_PHOTOS
            ]
        )

    groups, suspects = _labelled(learned), learned.suspects
    body = render(
        "states.html",
        learned=learned,
        groups=groups,
        galleries=_galleries(groups, photos),
        suspects=photos(np.array([one.row for one in suspects[:_MOST_SINGLED_OUT]], np.intp)),
        confusions=[(one, mistaken(one)) for one in learned.confusions[:_MOST_CONFUSIONS]],
        suspect_count=len(suspects),
    )
    return Page(_states_heading(learned), body, learned.examples.skipped)


def states_summary(learned: StateModel, album: Album) -> Summary:
    recalls = learned.recalls
    rows = [
        Row(
            group.name,
            " · ".join(filter(None, [counted(len(group.rows), "example"), group.detail])),
            recalls[group.name],
            album.rows(learned.examples, group.rows[::-1][:ROW_PHOTOS], learned.region),
        )
        for group in _labelled(learned)[:MOST_ROWS]
    ]
    return Summary(_states_heading(learned), rows, len(learned.states))


def _classified(result: Classification) -> list[_Group]:
    """The photos that are unlike the examples, the most unlike first, and then each state that has any."""
    names = (result.learned.departure or _UNKNOWN, *result.learned.states)
    order = np.where(result.familiar, result.confidence, -result.novelty)
    rows = _by_label(np.where(result.familiar, result.best + 1, 0), order, len(names))
    return [_Group(name, group) for name, group in zip(names, rows, strict=True) if len(group)]


def _labelled(learned: StateModel) -> list[_Group]:
    support = np.where(learned.held_out == learned.labels, 1, -1) * learned.held_out_confidence
    rows = _by_label(learned.labels, support, len(learned.states))
    return [
        _Group(state, group, "" if recall is None else f"{rate(recall)} right when held out")
        for (state, recall), group in zip(learned.recalls.items(), rows, strict=True)
    ]


def _by_label(labels: Indices, confidence: Vector, count: int) -> list[Indices]:
    return np.split(np.lexsort((confidence, labels)), np.cumsum(np.bincount(labels, minlength=count))[:-1])


def _galleries(
    groups: Sequence[_Group], photos: Callable[[Indices], list[Photo]]
) -> list[tuple[_Group, list[Photo]]]:
    largest = sorted(range(len(groups)), key=lambda place: -len(groups[place].rows))[:MOST_STATES]
    shown = [groups[place] for place in sorted(largest)]
    shares = fair_shares([len(group.rows) for group in shown])
    return [(group, photos(group.rows[:share])) for group, share in zip(shown, shares, strict=True)]


def _with_answer(photo: Photo, result: Classification, row: int) -> Photo:
    answer = result[row]
    likeness = f" · most like {answer.nearest[0]}" if answer.nearest else ""
    if answer.state is None:
        heat = "" if result.heat_maps is None else "; red shows where"
        return replace(photo, caption=f"unlike every example{heat}{likeness}")
    confidence = percent(answer.confidence)
    return replace(photo, caption=f"{answer.state}, {confidence} sure{likeness}", badge=confidence)


def _as_held_out(photo: Photo, learned: StateModel, row: int) -> Photo:
    label, guess = learned.labels[row], learned.held_out[row]
    caption = f"labelled {learned.states[label]}"
    if not learned.distinct[row]:
        return replace(photo, caption=f"{caption}; a near-copy of another example", badge="near-copy")
    if guess < 0:
        return replace(photo, caption=caption)
    confidence = percent(learned.held_out_confidence[row])
    return replace(
        photo,
        caption=f"{caption}; held out, it looks {learned.states[guess]} ({confidence})",
        badge=confidence if guess == label else f"looks {learned.states[guess]}",
    )


def _classification_heading(result: Classification) -> Heading:
    title = f"{counted(len(result), 'photo')} by state"
    return Heading("classify", title, _provenance(result.learned))


def _states_heading(learned: StateModel) -> Heading:
    return Heading("learn", counted(len(learned.states), "state"), _provenance(learned))


def _provenance(learned: StateModel) -> list[str]:
    facts = [
        learned.object,
        f"learnt from {counted(len(learned.examples), 'example')}",
        None if learned.accuracy is None else f"{rate(learned.accuracy)} right on examples held out",
        learned.region and f"region {learned.region}",
    ]
    return [fact for fact in facts if fact]
