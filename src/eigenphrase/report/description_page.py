"""A description's page: a strip for each axis, a scatter of the photos, and the likely strays."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from eigenphrase.arrays import Indices, Vector
from eigenphrase.report.album import MOST_PHOTOS, Album, Photo
from eigenphrase.report.layout import MOST_ROWS, ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.radar import radar_svg
from eigenphrase.report.templating import render, signed, variety
from eigenphrase.report.terminal import counted, rate

if TYPE_CHECKING:
    from eigenphrase.results.description import Axis, Description, UnnamedAxis

_LOWEST, _QUANTILES, _HIGHEST = 3, (0.25, 0.5, 0.75), 4
_MOST_STRAYS = 50
_UNNAMED_END = 5
_BINS, _FARTHEST = 36, 6


@dataclass(frozen=True)
class _Strip:
    axis: Axis | UnnamedAxis
    photos: list[Photo]
    bars: list[float]
    """The histogram's heights, from 0 to 1."""


def page(result: Description, album: Album) -> Page:
    photos: dict[int, Photo] = {}
    stray_rows = _strays(result)
    is_stray = set(stray_rows.tolist())

    def placed(rows: Iterable[int]) -> list[Photo]:
        wanted = [int(row) for row in rows]
        new = [row for row in wanted if row not in photos]
        for row, photo in zip(new, album.rows(result.embeddings, new), strict=True):
            scores = result.scores[row]
            caption = "unlike the other photos" if row in is_stray else result.caption(scores)
            photos[row] = replace(photo, caption=caption, scores=tuple(scores.tolist()))
        return [photos[row] for row in wanted]

    low = max(math.floor(result.scores.min(initial=-1)), -_FARTHEST)
    high = min(math.ceil(result.scores.max(initial=1)), _FARTHEST)
    strips = [
        _Strip(
            axis,
            [replace(photo, badge=signed(photo.scores[place])) for photo in placed(_low_to_high(scores))],
            _histogram(scores, low, high),
        )
        for place, (axis, scores) in enumerate(zip(result.axes, result.scores.T, strict=True))
    ]
    unnamed = [
        _Strip(axis, placed(order[:_UNNAMED_END]) + placed(order[_UNNAMED_END:][-_UNNAMED_END:]), [])
        for axis, order in zip(result.unnamed, np.argsort(result.unnamed_scores.T), strict=True)
    ]
    strays = placed(stray_rows[:_MOST_STRAYS])
    others = np.setdiff1d(np.arange(result.images), list(photos), assume_unique=True)
    placed(np.sort(np.random.default_rng(0).permutation(others)[: max(MOST_PHOTOS - len(photos), 0)]))

    radar = Markup(radar_svg(result.phrases, [0.0] * len(result.axes))) if result.axes else None
    body = render(
        "description.html",
        result=result,
        strips=strips,
        low=low,
        high=high,
        unnamed=unnamed,
        strays=strays,
        stray_count=len(stray_rows),
        photos=list(photos.values()),
        radar=radar,
    )
    return Page(_heading(result), body, result.skipped, radar)


def summary(result: Description, album: Album) -> Summary:
    rows = [
        Row(
            axis.phrase + (f" ↔ {axis.opposite}" if axis.opposite else ""),
            variety(axis.explained_variance) if axis.share is None else f"{rate(axis.share)} of the photos",
            axis.share,
            album.paths(result.embeddings, axis.high[:ROW_PHOTOS]),
        )
        for axis in result.axes[:MOST_ROWS]
    ]
    return Summary(_heading(result), rows, len(result.axes))


def _heading(result: Description) -> Heading:
    size = counted(result.images, "photo")
    facts = [f"a sample of {size} from {result.found:,}" if result.found > result.images else size]
    if not result.subjects:
        return Heading("describe", result.theme, facts)
    facts.append("mainly " + ", ".join(f"{subject} {share:.0%}" for subject, share in result.subjects))
    notice = "These photos have no one theme: “eigenphrase cluster” describes them group by group."
    return Heading("describe", result.theme, facts, notice)


def _strays(result: Description) -> Indices:
    """The rows that `audit` would call strays, the surest first. A clean set has none."""
    from eigenphrase.auditing.strays import FEWEST_PHOTOS, find_strays  # which loads SciPy

    if result.images < FEWEST_PHOTOS:
        return np.empty(0, np.intp)
    log_odds = find_strays(result.embeddings.vectors, np.full(result.images, -1))
    return np.argsort(-log_odds, kind="stable")[: np.count_nonzero(log_odds > 0)]


def _low_to_high(scores: Vector) -> Indices:
    """The rows of the lowest photos, the quartiles and the highest photos."""
    order = np.argsort(scores, kind="stable")
    if len(order) <= _LOWEST + len(_QUANTILES) + _HIGHEST:
        return order
    between = order[_LOWEST:-_HIGHEST]
    middle = between[[int(quantile * len(between)) for quantile in _QUANTILES]]
    return np.concatenate([order[:_LOWEST], middle, order[-_HIGHEST:]])


def _histogram(scores: Vector, low: int, high: int) -> list[float]:
    """Bar heights from 0 to 1. No bar straddles zero, and one that holds any photo is tall enough to see."""
    counts, _ = np.histogram(np.clip(scores, low, high), _BINS - _BINS % (high - low), (low, high))
    return [max(count / counts.max(), 0.04) if count else 0.0 for count in counts.tolist()]
