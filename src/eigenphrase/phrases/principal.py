"""The default method, from embeddings to principal phrases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix, Vector
from eigenphrase.phrases.axes import choose_axes, explained_variance
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.measured import MEASURED, measurable, measured_scores, measured_truth
from eigenphrase.phrases.pool import Pool
from eigenphrase.phrases.theme import Theme
from eigenphrase.phrases.truth import Hearing

# An axis is worth the risk if its odds of being true, times its use, reach the cost of a false one.
# Its use is the share of the variance that it explains, plus a little for saying anything true at all.
_COST_OF_FALSE, _USE_OF_ANY = 0.14, 0.02
_LIKELY = 0.75
# Among axes that are worth it, each counts as its variance times its probability to this power.
_TRUTH_FIRST = 4
# To make up this many axes, a measurement that is less likely to be plain will do.
_ALWAYS, _FAINT = 3, 0.25
# Any column at all explains one part in as many as there are photos. A measurement must add this many.
_BY_CHANCE = 1.3
_ROUNDS_OF_ROOM = 2
_WORDS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Principal:
    """An axis, with limits in the units of its raw score."""

    phrase: str
    direction: Vector
    """A photo's score is its projection on this. Zero for a measured axis."""
    measurement: str = ""
    opposite: str | None = None
    trust: float | None = None
    shown_above: float = np.nan
    """NaN for a matter of degree."""
    opposite_below: float = np.nan
    broad: bool = False
    """Whether another of the axes is a kind of this one."""


def principal_phrases(
    photos: Matrix,
    measurements: Mapping[str, Vector],
    theme: Theme,
    embed_texts: EmbedTexts,
    k: int,
    *,
    words: Sequence[str] = (),
    fixed: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> list[Principal]:
    """Up to `k` axes that are true of the distinct (n, d) `photos` and explain the most of them."""
    candidates = find_candidates(
        photos, theme, embed_texts, [*_true_words(photos, theme, embed_texts, words), *fixed]
    )
    hearing, count = Hearing(photos, candidates), len(candidates.phrases)
    likely = (hearing.truth >= _LIKELY) & ~np.isin(candidates.terms, [*exclude, *fixed])
    columns = [*range(count - len(fixed), count), *hearing.best_wordings(likely)]
    pool = Pool(photos, hearing, columns, hearing.signs.yardstick.directions[columns])
    pool, chosen = _choose_phrases(photos, pool, k, len(fixed))

    def as_phrase(place: int) -> Principal:
        low = pool.opposite(place, chosen)
        return Principal(
            pool.terms[place],
            pool.directions[place],
            opposite=None if low is None else pool.terms[low],
            trust=float(pool.truth[place]),
            shown_above=pool.limit(place, place, tested=place >= len(fixed)),
            opposite_below=np.nan if low is None else pool.limit(place, low),
            broad=any(pool.includes(place, other) for other in chosen),
        )

    measured = _measured_axes(photos, measurements, pool.scores[:, chosen], k, [*exclude, *fixed])
    return [*map(as_phrase, chosen), *measured]


def _choose_phrases(photos: Matrix, pool: Pool, k: int, fixed: int) -> tuple[Pool, list[int]]:
    """The pool, with any room that was made, and the places of the axes. The first `fixed` are given."""
    kept, rounds, too_risky = list(range(fixed)), _ROUNDS_OF_ROOM, list[str]()
    while True:
        allowed = ~np.isin(pool.terms, too_risky)
        weights = pool.truth**_TRUTH_FIRST * pool.breadth() * allowed
        chosen = choose_axes(photos, pool.scores, weights, pool.terms, k, kept)
        worth = _worth(explained_variance(photos, pool.scores[:, chosen]), pool.truth[chosen])[fixed:]
        if worth.min(initial=1) < 1:
            too_risky += [pool.terms[place] for place in np.array(chosen[fixed:])[worth < 1]]
            kept[fixed:] = [place for place in kept[fixed:] if pool.terms[place] not in too_risky]
        elif len(kept) < k and (broader := pool.broader(chosen, kept, allowed)) is not None:
            kept.append(broader)
        elif rounds and (roomier := pool.with_room(chosen)):
            pool, rounds = roomier, rounds - 1
        else:
            return pool, chosen


def _measured_axes(
    photos: Matrix, measurements: Mapping[str, Vector], phrases: Matrix, k: int, exclude: Sequence[str]
) -> list[Principal]:
    """Words say more than a measurement, so these only take the places that the (n, j) `phrases` leave."""
    names = [name for name in measurable(measurements) if MEASURED[name].high not in exclude]
    measured = measured_scores(measurements, names, len(photos))
    measured = np.where(np.isnan(measured), np.nanmean(measured, axis=0), measured)
    scores, said = np.hstack([phrases, measured]), phrases.shape[1]
    truth = np.append(np.zeros(said), measured_truth(measured, names))
    terms, weights = list(map(str, range(len(truth)))), truth**_TRUTH_FIRST

    allowed, chosen = truth >= _LIKELY, list(range(said))
    while said < k:
        chosen = choose_axes(photos, scores, weights * allowed, terms, k, range(said))
        added = explained_variance(photos, scores[:, chosen], range(said))[said:]
        worth = _worth(added, truth[chosen[said:]]) * (added > _BY_CHANCE / len(photos))
        if worth.min(initial=1) >= 1:
            break
        allowed[chosen[said + worth.argmin()]] = False
    if len(chosen) < min(k, _ALWAYS):
        chosen = choose_axes(photos, scores, weights * (truth >= _FAINT), terms, min(k, _ALWAYS), chosen)

    def as_measured(name: str, trust: float) -> Principal:
        return Principal(MEASURED[name].high, np.zeros_like(photos[0]), name, MEASURED[name].low, trust)

    return [as_measured(names[column - said], float(truth[column])) for column in chosen[said:]]


def _worth(variances: Vector, truth: Vector) -> Vector:
    """1 or more for an axis that is worth the risk of its being false."""
    worth: Vector = truth / (1 - truth + 1e-6) * (variances + _USE_OF_ANY) / _COST_OF_FALSE
    return worth


def _true_words(photos: Matrix, theme: Theme, embed_texts: EmbedTexts, words: Sequence[str]) -> list[str]:
    """Those of a user's words that pass the truth test, a batch at a time to bound the memory."""
    true = []
    for start in range(0, len(words), _WORDS_AT_ONCE):
        batch = words[start : start + _WORDS_AT_ONCE]
        truth = Hearing(photos, find_candidates(photos, theme, embed_texts, batch, only_words=True)).truth
        true += [word for word, trust in zip(batch, truth, strict=True) if trust >= _LIKELY]
    return true
