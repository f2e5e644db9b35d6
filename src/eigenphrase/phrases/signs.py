"""The signs that a photo shows a phrase: what the model of evidence reads.

Every sign is a ratio, a correlation or a margin in cosine units, so none depends on the scale of the cosines.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Vector, unit
from eigenphrase.phrases.candidates import Candidate, Candidates
from eigenphrase.phrases.names import (
    SHARPNESS,
    among,
    broader,
    cosine_unit,
    kinds,
    name_odds,
    scores_of,
    summaries_of,
    summarise,
)

MARGINS = ("over theme", "over rivals", "over near rivals", "over best name", "over mean name")
PHOTO_SIGNS = (*MARGINS, "standard score", "place between ends", "over gap", "over gap in rivals")
FULL_END = 8
# A large set has photos farther out than any that the model was fitted on.
_FAR = 6
_ENOUGH, _TINY = 500, 1e-9
_AGAINST_USUAL = 0.7


def end_size(photos: int) -> int:
    """How many photos make an end of an axis."""
    return min(FULL_END, max(2, photos // 4), photos)


def ends(scores: Matrix) -> tuple[Indices, Indices]:
    """For each of the (n, m) columns, the rows at its high and at its low end: two (count, m) arrays."""
    count = end_size(len(scores))
    by_phrase = np.ascontiguousarray(scores.T)
    high, low = (np.argpartition(sign * by_phrase, count - 1)[:, :count].T for sign in (-1, 1))
    return high, low


def margins(photos: Matrix, candidates: Candidates, names: Matrix | None = None) -> Matrix:
    """The (len(MARGINS), n, m) signs that need no other photo, in cosine units. `names` are `name_scores`."""
    columns = [phrase.subject for phrase in candidates.phrases if phrase.subject is not None]
    if names is None and columns:
        names = scores_of(photos, candidates.names)
    summaries = summaries_of(photos, candidates.names) if names is None else summarise(names)
    scale, best, mean = np.hsplit(summaries, 3)
    scaled, best, mean = photos / scale, best / scale, mean / scale
    over_theme = scaled @ candidates.directions.T
    as_name = scaled @ candidates.as_names.T
    over_rivals, over_near_rivals = np.empty((2, *over_theme.shape), over_theme.dtype)

    is_noun = candidates.answer_of < 0
    if names is not None and columns:
        below, above = kinds()[columns].toarray(), broader()[columns].toarray()
        odds = name_odds(names)
        own, others = (np.log(odds @ mask.T) / SHARPNESS for mask in (below, 1 - np.maximum(below, above)))
        # A subject's near rivals are those above it: any cat is a fair "kitten", but a better "cat".
        of_broader = np.log(odds @ (above > below).T.astype(odds.dtype) + _TINY) / SHARPNESS
        over_rivals[:, is_noun], over_near_rivals[:, is_noun] = own - others, np.tanh(own - of_broader)
        as_name[:, is_noun] = best + own

    rivals = _rivals(candidates, candidates.answer_of[~is_noun])
    used = rivals.any(axis=1)
    answers, rivals = scaled @ candidates.answers[used].T, rivals[used]
    # The bare theme is a rival too, with odds of one.
    others = np.log1p(np.exp(SHARPNESS * answers.clip(-10, 10)) @ rivals) / SHARPNESS
    over_rivals[:, ~is_noun] = over_theme[:, ~is_noun] - others
    over_near_rivals[:, ~is_noun] = over_theme[:, ~is_noun] - answers @ rivals / rivals.sum(axis=0).clip(
        min=1
    )
    return np.stack([over_theme, over_rivals, over_near_rivals, as_name - best, as_name - mean])


@dataclass(frozen=True, eq=False)
class Yardstick:
    """What a set says about m phrases, against which each of its photos is measured."""

    directions: Matrix
    """(m, d): what ranks the photos under each phrase."""
    mean: Vector
    deviation: Vector
    bottom: Vector
    """The mean standard score at the low end."""
    top: Vector
    gap: Vector
    """The standard score that best parts the photos in two."""
    gap_in_rivals: Vector

    def take(self, columns: Sequence[int] | slice) -> Self:
        return type(self)(*(values[columns] for values in vars(self).values()))

    def photo_signs(self, scores: Matrix, margins: Matrix) -> Matrix:
        """(len(PHOTO_SIGNS), n, m), from any photos' `margins` and projections on `directions`."""
        standard = (scores - self.mean) / self.deviation
        place = (standard - self.bottom) / np.maximum(self.top - self.bottom, 1)
        return np.concatenate(
            [
                margins,
                [
                    standard.clip(-_FAR, _FAR),
                    place.clip(-1, 2),
                    (standard - self.gap).clip(-_FAR, _FAR),
                    margins[1] - self.gap_in_rivals,
                ],
            ]
        )


@dataclass(frozen=True, eq=False)
class Signs:
    """What n photos say about m phrases."""

    yardstick: Yardstick
    scores: Matrix
    """(n, m): each photo's projection on the yardstick's directions."""
    text_scores: Matrix
    """The same without relevance feedback."""
    margins: Matrix
    of_phrases: dict[str, Vector]
    """(m,) each."""


def read_signs(
    photos: Matrix, candidates: Candidates, judged: tuple[Indices, Indices] | None = None
) -> Signs:
    """The `judged` ends stand in for the `ends` of the scores when the model is fitted to stored verdicts."""
    names, centred = scores_of(photos, candidates.names), photos - photos.mean(axis=0)
    found, contrasts = margins(photos, candidates, names), unit(_contrasts(candidates, names))
    by_text = centred @ contrasts.T
    directions = _with_feedback(contrasts, by_text, centred)
    scores = photos @ directions.T
    mean, deviation = scores.mean(axis=0), scores.std(axis=0) + _TINY
    standard = (scores - mean) / deviation
    high, low = judged or ends(standard)
    gap, two_modes = _best_cut(standard)

    def at(end: Indices, values: Matrix) -> Matrix:
        return np.take_along_axis(values, end, axis=0)

    def inner_quartile(values: Matrix) -> Vector:
        """The value that three quarters of the high end reach."""
        quartile: Vector = np.sort(at(high, values), axis=0)[len(high) // 4]
        return quartile

    signs = {}
    for name, margin in zip(MARGINS, found, strict=True):
        signs[f"{name} at top"], signs[f"{name} at bottom"] = (
            at(high, margin).mean(0),
            at(low, margin).mean(0),
        )
        signs[f"{name} on average"] = margin.mean(axis=0)

    # A phrase that is the reason why its highest photos stand out points the way that they do from the mean.
    # One that only goes along with the reason is beaten at that by another.
    standing_out, answers, scale = centred[high].mean(axis=0), unit(candidates.answers), cosine_unit(names)
    towards, variance = unit(standing_out), (centred**2).sum(axis=1).mean() + _TINY
    alignment = (towards * contrasts).sum(axis=1)
    usual_spread = (centred[:_ENOUGH] @ answers.T).std(axis=0).mean() + _TINY
    usual_alignment = usual_spread / np.sqrt(variance)
    as_theme = (photos @ candidates.theme - names.mean(axis=1)) / scale[:, 0]
    lengths = (
        np.linalg.norm(candidates.directions, axis=1) / np.linalg.norm(candidates.answers, axis=1).mean()
    )
    signs |= {
        "top": at(high, standard).mean(axis=0),
        "bottom": at(low, standard).mean(axis=0),
        "score at quartile": inner_quartile(standard),
        "text score at quartile": inner_quartile(by_text / (by_text.std(axis=0) + _TINY)),
        "top by text alone": (at(high, by_text) >= at(ends(by_text)[0], by_text).min(axis=0)).mean(axis=0),
        "least alignment": (centred[high] * contrasts).sum(axis=2).min(axis=0) / usual_spread,
        "over rivals at quartile": inner_quartile(found[1]),
        "spread": np.log(found[0].std(axis=0) + 0.01),
        "relative spread": np.log(by_text.std(axis=0) / usual_spread + 0.01),
        "skew": np.arcsinh((standard**2 * standard).mean(axis=0)),
        "two modes": two_modes,
        "share over gap": (standard > gap).mean(axis=0),
        "alignment": alignment,
        "relative alignment": alignment / usual_alignment,
        "lead in alignment": (alignment - (towards @ answers.T).max(axis=1)) / usual_alignment,
        "coherence": (standing_out**2).sum(axis=1) / variance - 1 / len(high),
        "agreement with text": _correlation(standard, by_text),
        "agreement with theme": _correlation(standard, found[0]),
        "agreement with rivals": _correlation(standard, found[1]),
        "theme at top": as_theme[high].mean(axis=0) - as_theme.mean(),
        "theme at bottom": as_theme[low].mean(axis=0) - as_theme.mean(),
        "length": np.log(lengths + 0.01),
        "variety": np.full(len(lengths), np.log(usual_spread / scale.mean() + 0.01)),
        "end size": np.full(len(lengths), np.log(len(high))),
        **{name: np.full(len(lengths), sign) for name, sign in _kind_of_set(names, candidates).items()},
        **_kinds_of_phrase(candidates),
    }
    yardstick = Yardstick(
        directions, mean, deviation, signs["bottom"], signs["top"], gap, _best_cut(found[1])[0]
    )
    return Signs(yardstick, scores, by_text, found, signs)


def _kind_of_set(names: Matrix, candidates: Candidates) -> dict[str, float]:
    """The model reads drawings, pages and pictures that only vague names fit worse than photographs."""
    usual = names.mean(axis=0)
    fits = (usual - usual.mean()) / (usual.std() + _TINY)
    # A vague name lies near all the others.
    vagueness = candidates.names @ candidates.names.mean(axis=0)
    return {
        "graphic": float(fits[among(("document", "art"))].mean()),
        "vague": float(_correlation(fits, vagueness)),
    }


def _kinds_of_phrase(candidates: Candidates) -> dict[str, Vector]:
    counts = np.diff(kinds().indptr)
    signs: dict[str, Callable[[Candidate], float]] = {
        "subject": lambda phrase: phrase.subject is not None,
        "breadth": lambda phrase: 0 if phrase.subject is None else np.log(counts[phrase.subject]),
        "foreign": lambda phrase: phrase.foreign,
        "own word": lambda phrase: phrase.subject is None and phrase.section is None,
        "rare": lambda phrase: phrase.rare,
        "general": lambda phrase: phrase.general,
        "suited": lambda phrase: phrase.suited,
    }
    return {name: np.array([*map(sign, candidates.phrases)], np.float32) for name, sign in signs.items()}


def _contrasts(candidates: Candidates, names: Matrix) -> Matrix:
    """(m, d): what each phrase says that its rivals do not. All colours say "coloured", and only one "red".

    A subject or a user's term is set against what the photos are usually named. It keeps a part of that, or
    the photos that are least like the rest would rank high.
    """
    in_section = np.array([phrase.section is not None for phrase in candidates.phrases], bool)
    odds = name_odds(names[:_ENOUGH])
    usual_name = (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0) @ candidates.names
    contrasts: Matrix = candidates.as_names - _AGAINST_USUAL * usual_name
    rivals = _rivals(candidates, candidates.answer_of[in_section])
    mean_rival = rivals.T @ candidates.answers / rivals.sum(axis=0).clip(min=1)[:, None]
    contrasts[in_section] = candidates.directions[in_section] - mean_rival
    return contrasts


def _rivals(candidates: Candidates, rows: Indices) -> Matrix:
    """(a, len(rows)): 1 for the other answers in the section of each of the answers in `rows`."""
    rivals: Matrix = (candidates.section_of[:, None] == candidates.section_of[rows]).astype(np.float32)
    rivals[rows, np.arange(len(rows))] = 0
    return rivals


def _with_feedback(texts: Matrix, scores: Matrix, centred: Matrix) -> Matrix:
    """Each text's vector plus the mean of the photos that it ranks high: Rocchio's relevance feedback.

    A text's vector holds only part of what its photos have in common. The two get equal say in the scores.
    """
    feedback = unit((scores.clip(min=0) ** 2).T @ centred)
    weights = scores.std(axis=0) / ((centred @ feedback.T).std(axis=0) + _TINY)
    directions: Matrix = texts + feedback * weights[:, None]
    return directions


def _correlation(standard: Matrix, values: Matrix) -> Vector:
    correlation: Vector = (standard * (values - values.mean(axis=0))).mean(axis=0) / (
        values.std(axis=0) + _TINY
    )
    return correlation


def _best_cut(scores: Matrix) -> tuple[Vector, Vector]:
    """Otsu's threshold for each of the (n, m) columns, and the share of the variance across it."""
    if len(scores) < 2:
        return scores[0], np.zeros_like(scores[0])
    ordered = np.sort(np.ascontiguousarray(scores.T), axis=1)
    below = np.arange(1, len(scores), dtype=scores.dtype)
    sums = (ordered - ordered.mean(axis=1, keepdims=True)).cumsum(axis=1)[:, :-1]
    between = sums**2 / (below * below[::-1])
    rows, cut = np.arange(len(ordered)), between.argmax(axis=1)
    return (ordered[rows, cut] + ordered[rows, cut + 1]) / 2, between[rows, cut] / (
        ordered.var(axis=1) + _TINY
    )
