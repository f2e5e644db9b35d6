"""What an observation says of the states: learnt ones, or those known by their names alone."""

import functools
import math
import re
from collections.abc import Sequence

import numpy as np

from eigenphrase.arrays import Mask, Matrix, Vector, softmax
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.phrases.names import cosine_unit, name_scores
from eigenphrase.states.model import StateModel
from eigenphrase.states.names import mean_something, name_vectors, words
from eigenphrase.states.verdicts import Verdicts
from eigenphrase.vocabulary.terms import ancestors, subjects
from eigenphrase.vocabulary.vectors import text_vectors
from eigenphrase.watching.observations import SURE, Observation

_MOST_NAMES = 200
_SAME_VIEW = 0.95
"""The cosine to an example at which a dark picture is that example's state, and no covered lens."""

CALIBRATION = (3.59, 3.52)
"""The log of the sharpness that makes names' scores into honest probabilities is the first number, plus the
second times the log of the distance between the two leading names. `benchmarks.watch_names` fits them."""
_MOST_SHARPNESS = 4.0
"""Names further apart than any in the fit earn no more trust than those."""
_SHARPNESS = 2.0
"""For following a change, where only the lead matters."""
_LEAST_ODDS = 1.5
"""Below these calibrated odds of the best name to the next, the state is unknown."""
# In cosine units below the best of all subjects: a name that fits the picture, and a thing that is there.
_APT, _PRESENT = 0.5, 1.8
_DENIAL = re.compile(r"(?:no|without)(?: an?)? (.+)")
_SMALL_WORDS = {"a", "an", "the", "on", "in", "at", "with", "by", "is", "of"}
_SELF_MOVING = ("person", "animal", "vehicle")


def known_names(states: str | Sequence[str]) -> tuple[str, ...]:
    """The names in "open, closed" or in a list."""
    typed = re.split("[,;]", states) if isinstance(states, str) else map(str, states)
    names = tuple(filter(None, (name.strip() for name in typed)))
    if not 2 <= len(names) <= _MOST_NAMES:
        raise InputError(f'give 2 to {_MOST_NAMES} names of states, as in "open,closed"; got {len(names)}')
    if len(set(map(words, names))) < len(names):
        raise InputError(f"two of these names read alike: {', '.join(names)}")
    if not mean_something(names):
        raise InputError(f"{', '.join(names)} describe nothing: name what is seen, or learn from examples")
    return names


class LearntJudge:
    """A `Judge` from learnt states."""

    def __init__(self, learned: StateModel) -> None:
        self.learned, self.states = learned, learned.order or learned.outcomes
        self._columns = [learned.outcomes.index(state) for state in self.states]
        self._last: tuple[Vector, Verdicts] | None = None

    def __call__(self, observation: Observation) -> tuple[Vector, bool]:
        verdict = self.verdict(observation)
        is_familiar = bool(verdict.familiar[0])
        if observation.covered:  # darkness is a state only if the examples show it
            examples = self.learned.examples.vectors[:]
            is_familiar &= bool((examples @ observation.vector[: examples.shape[1]]).max() >= _SAME_VIEW)
        return verdict.probabilities[0, self._columns], is_familiar

    def verdict(self, observation: Observation) -> Verdicts:
        """A still picture's observations share one vector, which is judged once."""
        if self._last is None or self._last[0] is not observation.vector:
            self._last = observation.vector, self.learned.judge(observation.vector[None])
        return self._last[1]


class NamesJudge:
    """A `Judge` from the states' names: by how well each fits, or by whether a named thing is there."""

    def __init__(self, names: Sequence[str], object: str | None, encoder: Encoder) -> None:
        if not encoder.reads_text:
            raise InputError(
                f"{encoder.backbone.name} sees images only and knows no names: learn from examples"
            )
        self.states = tuple(names)
        self.suit_the_view = False
        """Whether the names have been sure of a picture, or fitted one well. Then a narrow lead counts."""
        self._embed_texts = functools.partial(text_vectors, encoder=encoder)
        self.presence = _presence([words(name) for name in names])
        """Where one of two names says that a thing is there: that name's place, and the thing's subjects."""
        embed = functools.partial(encode_texts, encoder=encoder)
        self._names: Matrix | None = None if self.presence else name_vectors(names, object, embed)
        self._last: tuple[Vector, Vector] | None = None

    def __call__(self, observation: Observation) -> tuple[Vector, bool]:
        scores = self.scores(observation.vector)
        second, best = np.sort(self.calibrated(observation.vector))[-2:]
        self.suit_the_view |= bool(self.presence or best >= SURE or scores.max() >= -_APT)
        is_clear = self.suit_the_view or best >= _LEAST_ODDS * second
        return softmax(_SHARPNESS * scores), is_clear and not observation.covered

    def scores(self, vector: Vector) -> Vector:
        """Each state's fit to a picture, in cosine units below the best of all subjects."""
        if self._last is None or self._last[0] is not vector:
            fits = name_scores(vector[None], self._embed_texts)
            best, unit = fits.max(), cosine_unit(fits)[0]
            if self.presence:
                place, kinds = self.presence
                scores = np.full(2, -_PRESENT, np.float32)
                scores[place] = (fits[0, kinds].max() - best) / unit[0]
            else:
                assert self._names is not None
                scores = (self._names @ vector - best) / unit
            self._last = vector, scores
        return self._last[1]

    def separation(self, scores: Vector) -> float:
        """The distance between the two leading names. The model hardly tells "open" from "closed"."""
        assert self._names is not None
        return float(np.linalg.norm(np.subtract(*self._names[np.argsort(scores)[-2:]])))

    def calibrated(self, vector: Vector) -> Vector:
        """Each state's probability, allowing for how often names mislead."""
        scores, (level, slope) = self.scores(vector), CALIBRATION
        sharpness = _SHARPNESS if self.presence else math.exp(level) * self.separation(scores) ** slope
        return softmax(min(sharpness, _MOST_SHARPNESS) * scores)


def _presence(names: Sequence[str]) -> tuple[int, Mask] | None:
    """The model reads "no car" much as it reads "car", so such pairs are judged by the thing alone."""
    if len(names) != 2:
        return None
    things = [_thing_only_in(name, other) for name, other in (names, names[::-1])]
    if sum(map(bool, things)) != 1:
        return None
    term = things[0] or things[1]
    return int(not things[0]), np.array([term in ancestors(other) for other in subjects()])


def _thing_only_in(name: str, other: str) -> str | None:
    """The subject that `other` denies, or one that comes and goes and is all that `name` adds to `other`."""
    if denial := _DENIAL.fullmatch(other):
        return _as_subject(denial[1])
    added = [word for word in name.split() if word not in _SMALL_WORDS and word not in other.split()]
    term = _as_subject(" ".join(added))
    return term if term and subjects()[term].kind in _SELF_MOVING else None


def _as_subject(noun: str) -> str | None:
    noun = noun.replace("people", "person")
    return next((term for term in (noun, noun.removesuffix("s")) if term in subjects()), None)
