"""What `audit`, `explain` and `compare` ask of a set of photos besides its vectors."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from eigenphrase.api.describe import gather_for_words
from eigenphrase.arrays import Indices, Matrix, Vector
from eigenphrase.auditing.neighbours import spread_rows
from eigenphrase.auditing.thumbnails import SIDE, Thumbnail
from eigenphrase.collection.columns import Columns
from eigenphrase.collection.selection import column_named
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.gathering import Photos, list_sources, read_stored
from eigenphrase.media.decoding import decode
from eigenphrase.media.measurements import NAMES, WORKING_SIDE, decode_and_measure
from eigenphrase.parallel import cores, map_ahead
from eigenphrase.phrases.technical import quality_scores
from eigenphrase.progress import track

NO_MEASUREMENTS = "the photos are gone, and the embeddings hold no measurements of them"
_PROBED = 30


def gather_with_columns(
    photos: Photos, names: Iterable[str | None], model: ModelLike
) -> tuple[Embeddings, Encoder]:
    """All of `photos`. A column that is named and missing is reported before any photo is encoded."""
    stored = read_stored(photos)
    listed = list_sources(photos) if stored is None else stored
    for name in names:
        if name is not None:
            column_named(name, listed.columns)
    return gather_for_words(listed, model, "all")


def check_test_options(alpha: float, same_above: float | None) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha is a chance between 0 and 1, such as 0.05, not {alpha:g}")
    if same_above is not None and not 0 < same_above <= 1:
        raise InputError(f"`same_above` is a cosine between 0 and 1, such as 0.98, not {same_above:g}")


def probability(log_odds: float) -> float:
    return round((1 + math.tanh(log_odds / 2)) / 2, 4)


class PixelReader:
    """Goes back to the photos behind some embeddings, which may have gone since those were stored."""

    def __init__(self, embeddings: Embeddings) -> None:
        self._embeddings = embeddings
        self.has_photos = any(map(self._thumbnail, spread_rows(len(embeddings), _PROBED).tolist()))

    def thumbnails(self, rows: Indices) -> Sequence[Thumbnail | None]:
        if not self.has_photos:
            return [None] * len(rows)
        return list(track(map_ahead(self._thumbnail, rows.tolist(), cores()), "Reading pixels", len(rows)))

    def measurements(self, rows: Indices) -> Columns | None:
        """The stored ones, or else new ones; None if there are neither."""
        stored = self._embeddings.measurements
        if "size" in stored and not np.isnan(stored["size"][rows]).all():
            missing = np.full(len(rows), np.nan, np.float32)  # an older file has fewer measurements
            return {name: stored[name][rows] if name in stored else missing for name in NAMES}
        if not self.has_photos:
            return None
        taken = track(map_ahead(self._measure, rows.tolist(), cores()), "Measuring photos", len(rows))
        return dict(zip(NAMES, np.array(list(taken)).T, strict=True))

    def qualities(self, rows: Indices) -> Matrix | None:
        measurements = self.measurements(rows)
        return None if measurements is None else quality_scores(measurements)

    def _thumbnail(self, row: int) -> Thumbnail | None:
        try:
            return Thumbnail.of(decode(self._embeddings.source(row), at_least=SIDE))
        except UnreadablePhoto:
            return None

    def _measure(self, row: int) -> Vector:
        try:
            return decode_and_measure(self._embeddings.source(row), WORKING_SIDE)[1]
        except UnreadablePhoto:
            return np.full(len(NAMES), np.nan, np.float32)
