"""Copies of a photo: proposed by the embeddings, and confirmed by the pixels.

Embeddings alone cannot decide. Among textures or catalogue shots, two different things are often closer than
a photo and its own crop.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from eigenphrase.arrays import Indices, Mask, Matrix, Rows, Vector
from eigenphrase.auditing.agreement import SIGNS, pixel_agreement
from eigenphrase.auditing.fitted import log_odds
from eigenphrase.auditing.neighbours import nearest, nearest_others, pair_cosines, whiten
from eigenphrase.auditing.registration import layout, orientations
from eigenphrase.auditing.thumbnails import Thumbnail
from eigenphrase.phrases.sampling import vector_hashes
from eigenphrase.progress import track

LoadThumbnails: TypeAlias = Callable[[Indices], Sequence[Thumbnail | None]]
"""The thumbnail of each of some rows, or None where the photo is gone."""

NEIGHBOURS = 6
THOROUGH_UP_TO = 5000
"""Up to this many photos, all are decoded and the pixels propose pairs too."""
MOST_UNLIKELY_PAIRS = 20_000
"""How many pairs get their pixels checked although the embeddings doubt them: the likeliest."""
_ACROSS_SPLITS, _BY_LAYOUT = 2, 2
_CONTROLS, _RANDOM_PAIRS = 2, 60
_BLOCK = 4000
_REPEATING = 0.15
_TEXTURE = SIGNS.index("texture")
# Copies agree everywhere. In the frames of a video something has moved.
_AGREES_EVERYWHERE = np.arctanh(0.85)


@dataclass(frozen=True, eq=False)
class Proposals:
    """Pairs of photos that may be copies, with the signs that the fitted models weigh."""

    pairs: Indices
    """(p, 2), the lower row first."""
    by_embedding: Matrix
    by_pixels: Matrix
    """NaN for a pair whose pixels were not compared."""

    @property
    def repeating(self) -> Mask:
        """Regular patterns have a model of their own: any two chessboards can be laid over each other."""
        return self.by_pixels[:, SIGNS.index("repetition")] > _REPEATING

    @property
    def by_both(self) -> Matrix:
        """Any two photos of a large set may be close, so here the embeddings count only against its usual."""
        return np.column_stack(
            [(self.by_embedding[:, 0] - self.by_embedding[:, 2]).clip(max=2), self.by_pixels]
        )


@dataclass(frozen=True, eq=False)
class Links:
    """The pairs of photos that are copies."""

    pairs: Indices
    odds: Vector
    """Log-odds; infinite for an exact copy."""
    confirmed: Mask
    """Whether it is an exact copy or the pixels were compared."""
    same_picture: Mask
    """Whether they agree everywhere, which two frames of a video seldom do."""

    def only(self, kept: Mask) -> "Links":
        return Links(self.pairs[kept], self.odds[kept], self.confirmed[kept], self.same_picture[kept])


def find_copies(vectors: Rows, splits: Indices, load: LoadThumbnails, across_only: bool = False) -> Links:
    """`splits` numbers each row's split from training on. `across_only` skips inexact copies within one."""
    _, firsts, copied = np.unique(vector_hashes(vectors), return_index=True, return_inverse=True)
    first_copies = firsts[copied]
    repeated = np.flatnonzero(first_copies != np.arange(len(vectors)))
    found = propose(vectors, np.sort(firsts), splits, load, across_only)
    seen = ~np.isnan(found.by_pixels[:, 0])
    odds = log_odds("copy by embedding", found.by_embedding)
    for model, pairs in (("copy", seen & ~found.repeating), ("copy of a pattern", found.repeating)):
        odds[pairs] = log_odds(model, found.by_both[pairs])
    linked, exact = odds > 0, np.ones(len(repeated), bool)
    return Links(
        np.concatenate([np.column_stack([first_copies[repeated], repeated]), found.pairs[linked]]),
        np.concatenate([np.full(len(repeated), np.inf), odds[linked]]),
        np.concatenate([exact, seen[linked]]),
        np.concatenate([exact, found.by_pixels[linked, SIGNS.index("worst_part")] > _AGREES_EVERYWHERE]),
    )


def propose(
    vectors: Rows, rows: Indices, splits: Indices, load: LoadThumbnails, across_only: bool = False
) -> Proposals:
    """The pairs among `rows`, whose vectors are distinct, that are worth judging."""
    if len(rows) < 2:
        return Proposals(np.zeros((0, 2), np.intp), np.zeros((0, 3)), np.zeros((0, len(SIGNS) + 2)))
    points = whiten(vectors, rows)
    cosines, neighbours = nearest_others(points, NEIGHBOURS)
    proposed = [_pairs_with(neighbours), *_across_splits(points, splits[rows])]
    if len(rows) <= THOROUGH_UP_TO:
        thumbnails = load(rows)
        proposed.append(_alike_in_layout(thumbnails))

    def load_places(places: Indices) -> Sequence[Thumbnail | None]:
        return [thumbnails[place] for place in places] if len(rows) <= THOROUGH_UP_TO else load(rows[places])

    pairs = _distinct(np.concatenate(proposed))
    if across_only:
        pairs = pairs[splits[rows[pairs[:, 0]]] != splits[rows[pairs[:, 1]]]]
    signs = _embedding_signs(points, pairs, cosines[:, -1])
    doubt = -log_odds("copy by embedding", signs)
    chosen = np.sort(np.argsort(doubt)[: (doubt < 0).sum() + MOST_UNLIKELY_PAIRS])
    by_pixels = _pixel_signs(pairs[chosen], neighbours[:, -_CONTROLS:], load_places)
    return Proposals(rows[pairs[chosen]], signs[chosen], by_pixels)


def _pairs_with(neighbours: Indices, rows: Indices | None = None) -> Indices:
    own = np.arange(len(neighbours)) if rows is None else rows
    return np.column_stack([np.repeat(own, neighbours.shape[1]), neighbours.ravel()])


def _keys(pairs: Indices) -> Indices:
    return np.asarray(pairs.min(axis=1) << 32 | pairs.max(axis=1))


def _distinct(pairs: Indices) -> Indices:
    """In the order of their `_keys`, without the gaps (-1) that a search leaves."""
    keys = np.unique(_keys(pairs[(pairs.min(axis=1) >= 0) & (pairs[:, 0] != pairs[:, 1])]))
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def _across_splits(points: Matrix, splits: Indices) -> Iterator[Indices]:
    """A test photo's nearest may all be frames of its own burst, and hide the rest of it in training."""
    first, later = np.flatnonzero(splits == 0), np.flatnonzero(splits > 0)
    if len(first) and len(later):
        found = nearest(points[later], points[first], _ACROSS_SPLITS)[1]
        yield _pairs_with(np.where(found < 0, -1, first[found]), later)


def _alike_in_layout(thumbnails: Sequence[Thumbnail | None]) -> Indices:
    """Compression or grey can move a texture's embedding past many others. They leave its layout alone."""
    places = np.flatnonzero([one is not None for one in thumbnails])
    if len(places) < 2:
        return np.zeros((0, 2), np.intp)
    turned = orientations(np.stack([layout(one) for one in thumbnails if one is not None]))
    cosines, found = (a.reshape(len(places), -1) for a in nearest(turned, turned[::8], _BY_LAYOUT + 1))
    cosines[found == np.arange(len(places))[:, None]] = -1
    best = np.take_along_axis(found, np.argsort(-cosines, axis=1)[:, :_BY_LAYOUT], axis=1).astype(np.intp)
    return _pairs_with(places[best], places)


def _embedding_signs(points: Matrix, pairs: Indices, last_cosines: Vector) -> Matrix:
    """How close each pair is, how close its photos' last neighbours are, and the set's usual for that."""

    def closeness(cosines: Vector) -> Vector:
        return np.asarray(-np.log(1.01 - cosines))

    # Closer than this, the last neighbour is a frame of the same long burst, and says nothing against it.
    around = closeness(last_cosines.clip(max=0.6))
    usual = np.full(len(pairs), np.quantile(around, 0.25))
    return np.column_stack([closeness(pair_cosines(points, pairs)), around[pairs].mean(axis=1), usual])


def _pixel_signs(pairs: Indices, controls: Indices, load: LoadThumbnails) -> Matrix:
    """`pixel_agreement`, and how well these photos agree with more distant neighbours and random ones do.

    Chest X-rays, or parts under one camera, all agree a good deal. A copy has to stand out from that.
    """
    if not len(pairs):
        return np.zeros((0, len(SIGNS) + 2))
    involved = np.unique(pairs)
    beside = _pairs_with(controls[involved], involved)
    beside[:, 1] = np.where(beside[:, 1] < 0, beside[:, 0] - 1, beside[:, 1]) % len(controls)
    random = _distinct(np.random.default_rng(0).integers(len(controls), size=(_RANDOM_PAIRS, 2)))
    compared = _distinct(np.concatenate([pairs, beside, random]))
    # Each block describes its photos anew, so there are several only where the thumbnails would fill memory.
    size = _BLOCK if len(np.unique(compared)) > 2 * _BLOCK else len(compared)
    blocks = [compared[start : start + size] for start in range(0, len(compared), size)]
    tracked = track(blocks, "Checking for copies", len(blocks)) if len(blocks) > 1 else blocks
    agreement = np.concatenate([_compare(block, load) for block in tracked])

    def of(some: Indices) -> Matrix:
        return agreement[np.searchsorted(_keys(compared), _keys(some))]

    near, far = (np.nan_to_num(of(some)[:, _TEXTURE]) for some in (beside, random))
    own = near.reshape(-1, controls.shape[1]).min(axis=1)[np.searchsorted(involved, pairs)].mean(axis=1)
    # In a set made of bursts even the distant neighbours are copies, but random pairs are not.
    usual = min(np.quantile(near, 0.85), 4 * np.median(far))
    return np.column_stack([of(pairs), own, np.full(len(pairs), usual)])


def _compare(pairs: Indices, load: LoadThumbnails) -> Matrix:
    places, local = np.unique(pairs, return_inverse=True)
    thumbnails, local = load(places), local.reshape(-1, 2)
    loaded = np.array([one is not None for one in thumbnails])
    signs, both = np.full((len(pairs), len(SIGNS)), np.nan), loaded[local].all(axis=1)
    if both.any():
        present = [one for one in thumbnails if one is not None]
        signs[both] = pixel_agreement(present, (np.cumsum(loaded) - 1)[local[both]])
    return signs
