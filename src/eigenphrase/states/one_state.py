"""Learning from good photos alone: what departs from them, and where.

After Roth et al., "Towards Total Recall in Industrial Anomaly Detection" (2022), which measures each patch's
distance to the nearest good patch. Here it is the distance to a blend of the nearest few, since a patch that
lies between two good ones, as when the thing has moved by half a patch, is good too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from PIL import Image

from eigenphrase.arrays import Indices, Mask, Matrix, Vector, chunks, softmax
from eigenphrase.states.verdicts import Verdicts

FEWEST_UNALTERED = 3
"""With fewer good photos than this, their spread cannot set the limit."""
HEAT_MAP_SIDE = 28
# Half of the 5% that is promised, since a fitted tail is only roughly right.
_FALSE_ALARMS = 0.025
_NEIGHBOURS, _RIDGE = 8, 0.1
_WORST_SHARE = 0.05
# The odds of being good that a photo gets when it is as like the examples as they are like one another.
_TYPICAL_ODDS = 9
_TINY = 1e-6

# Descriptions of the same n photos, each (n, tokens, d). An embedding is a description of one token.
Parts = Sequence[Matrix]


@dataclass(frozen=True, eq=False)
class GoodExamples:
    """Scores photos by how badly the good examples' tokens rebuild theirs."""

    parts: tuple[Matrix, ...]
    limit: float
    """The score above which a photo departs."""
    typical: float
    """The score of a usual good photo."""

    @classmethod
    def fit(cls, good: Parts, groups: Indices, altered: Parts | None = None) -> Self:
        """The limit is the upper prediction bound of a log-normal fitted to the held-out examples' scores.

        Near-copies share a number in `groups`. They are held out together and give one score.
        Frames of one still scene vary less than any later frame will. So the limit also lets through the
        `altered` photos, which are examples changed in ways that should raise no alarm.
        """
        from scipy.special import stdtrit

        count, limit = len(np.unique(groups)), _TINY
        if altered is not None:
            limit = max(limit, float(_scores(_errors(altered, good)).max()))
        typical = limit / 2
        if count >= FEWEST_UNALTERED:
            held_out = np.log([_held_out_score(good, groups == group) for group in np.unique(groups)])
            margin = stdtrit(count - 1, 1 - _FALSE_ALARMS) * held_out.std(ddof=1) * (1 + 1 / count) ** 0.5
            typical = math.exp(held_out.mean())
            limit = max(limit, typical * math.exp(margin + _TINY))
        return cls(tuple(part.astype(np.float16) for part in good), limit, typical)

    def novelty(self, photos: Parts) -> tuple[Vector, list[Matrix]]:
        """Each photo's score over the limit, and for each part the (n, tokens) errors behind it."""
        errors = _errors(photos, self._exact)
        return _scores(errors) / self.limit, errors

    def verdicts(self, novelty: Vector, heat_maps: Matrix | None = None) -> Verdicts:
        """No departure was ever seen, so the probabilities state a margin: even at the limit."""
        log_odds = np.log(novelty) * math.log(_TYPICAL_ODDS) / math.log(self.limit / self.typical)
        probabilities = softmax(np.stack([np.zeros_like(log_odds), log_odds], axis=1))
        return Verdicts(probabilities, np.ones(len(novelty), bool), novelty, heat_maps)

    def __call__(self, embeddings: Matrix, _possible: Mask | None = None) -> Verdicts:
        """For examples whose only part is the embedding."""
        return self.verdicts(self.novelty([embeddings[:, None]])[0])

    @cached_property
    def _exact(self) -> list[Matrix]:
        return [part.astype(np.float32) for part in self.parts]


def heat_map(whole: Vector, close_up: Vector, box: Vector, novelty: float) -> Matrix:
    """One photo's errors in two views as one square grid, whose worst cells average `novelty`."""
    left, top, right, bottom = np.rint(box * HEAT_MAP_SIDE).astype(int)
    heat = _grid(whole, HEAT_MAP_SIDE, HEAT_MAP_SIDE)
    inside = heat[top:bottom, left:right]
    nearer = _grid(close_up, right - left, bottom - top)
    inside[:] = np.sqrt(inside * nearer * inside.mean() / nearer.mean())
    return heat * float(novelty / _worst(heat.reshape(1, -1))[0])


def _grid(errors: Vector, width: int, height: int) -> Matrix:
    square = errors.reshape(math.isqrt(len(errors)), -1).astype(np.float32)
    return np.array(Image.fromarray(square).resize((width, height), Image.Resampling.BILINEAR))


def _held_out_score(good: Parts, is_out: Mask) -> float:
    first, others = [part[is_out][:1] for part in good], [part[~is_out] for part in good]
    return float(_scores(_errors(first, others))[0])


def _scores(errors: Sequence[Matrix]) -> Vector:
    """The geometric mean over the parts, which needs no common scale."""
    return np.asarray(np.exp(np.mean([np.log(_worst(part)) for part in errors], axis=0)))


def _worst(errors: Matrix) -> Vector:
    count = math.ceil(_WORST_SHARE * errors.shape[1])
    return np.asarray(np.sort(errors, axis=1)[:, -count:].mean(axis=1))


def _errors(photos: Parts, good: Parts) -> list[Matrix]:
    errors = []
    for part, examples in zip(photos, good, strict=True):
        tokens, bank = (one.reshape(-1, one.shape[-1]) for one in (part, examples))
        found = np.concatenate([rebuilding_errors(chunk, bank) for chunk in chunks(tokens, 512)])
        errors.append(np.maximum(found, _TINY).reshape(len(part), -1))
    return errors


def rebuilding_errors(tokens: Matrix, bank: Matrix) -> Vector:
    """The squared distance from each unit token to the best blend of its nearest rows of `bank`.

    The weights sum to one, and a ridge keeps them modest, as in locally linear embedding.
    """
    count = min(_NEIGHBOURS, len(bank))
    nearest = np.argpartition(tokens @ bank.T, -count, axis=1)[:, -count:]
    offsets = bank[nearest] - tokens[:, None]
    gram = offsets @ offsets.transpose(0, 2, 1)
    ridge = _RIDGE * np.einsum("nkk->n", gram) / count + _TINY
    gram += ridge[:, None, None] * np.eye(count, dtype=gram.dtype)
    weights = np.linalg.solve(gram, np.ones((len(tokens), count, 1), gram.dtype))
    misses = (weights / weights.sum(axis=1, keepdims=True) * offsets).sum(axis=1)
    return np.asarray(np.einsum("nd,nd->n", misses, misses))
