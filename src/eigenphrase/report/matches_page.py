"""The page of `find`: the matches, best first, and the photos that came nearest to matching."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from eigenphrase.arrays import Indices
from eigenphrase.report.album import MOST_PHOTOS, Album, Photo
from eigenphrase.report.layout import ROW_PHOTOS, Heading, Page, Row, Summary
from eigenphrase.report.matches_text import count_text, query_text
from eigenphrase.report.templating import render
from eigenphrase.report.terminal import percent

if TYPE_CHECKING:
    from eigenphrase.results.matches import Matches

_NEAR_MISSES = 10


def page(result: Matches, album: Album) -> Page:
    def photos(rows: Indices) -> list[Photo]:
        shown = zip(album.rows(result.embeddings, rows.tolist()), result.probabilities[rows], strict=True)
        return [replace(photo, badge=percent(probability)) for photo, probability in shown]

    misses = np.argsort(-result.probabilities, kind="stable")[len(result.rows) :][:_NEAR_MISSES]
    body = render(
        "matches.html",
        matches=photos(result.rows[:MOST_PHOTOS]),
        total=len(result.rows),
        misses=photos(misses),
    )
    return Page(_heading(result), body, result.skipped)


def summary(result: Matches, album: Album) -> Summary:
    best = album.rows(result.embeddings, result.rows[:ROW_PHOTOS].tolist())
    return Summary(_heading(result), [Row("best matches", count_text(result), result.share, best)], 1)


def _heading(result: Matches) -> Heading:
    return Heading("find", query_text(result), [count_text(result)])
