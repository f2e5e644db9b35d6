"""What each kind of result hands over to be shown, as a page or in a notebook."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from markupsafe import Markup

from eigenphrase.encoders.embeddings import Skipped
from eigenphrase.report.album import Album, Photo

MOST_ROWS = 12
"""How many rows a notebook shows."""
ROW_PHOTOS = 5


@dataclass(frozen=True)
class Heading:
    verb: str
    title: str
    facts: Sequence[str]
    notice: str | None = None
    """What the reader must not miss."""


@dataclass(frozen=True)
class Page:
    heading: Heading
    body: Markup
    skipped: Sequence[Skipped] = ()
    radar: Markup | None = None
    """The plot whose points move to the scores of the chosen photo."""


@dataclass(frozen=True)
class Row:
    label: str
    detail: str
    share: float | None = None
    """The length of its bar, from 0 to 1."""
    photos: Sequence[Photo] = ()


@dataclass(frozen=True)
class Summary:
    heading: Heading
    rows: Sequence[Row]
    total: int
    """How many rows there would be without `MOST_ROWS`."""
    which: str = "the first"


class Views(NamedTuple):
    """How one kind of result is laid out."""

    page: Callable[[Any, Album], Page]
    summary: Callable[[Any, Album], Summary]
