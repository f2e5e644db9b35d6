"""True words for a change between two pictures of one view, or none.

One rule serves things and conditions alike: a name must be the likely one among its rivals on one side, and
its odds must swing between the sides. Odds are in `theme`'s units, which do not depend on the backbone.
Every text read here has a shipped vector, so naming a change never holds up a live source.
"""

import functools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Mask, Matrix, Vector, softmax
from eigenphrase.phrases.names import cosine_unit, name_scores
from eigenphrase.vocabulary.terms import (
    Section,
    ancestors,
    has_kinds,
    sections,
    sections_for,
    subjects,
    with_article,
)

MOVABLE = ("person", "animal", "vehicle", "food", "drink", "garment", "object", "furniture")
"""The kinds of subject that can come and go. The others are what they stand in front of."""
# The model often names a thing by a part of it, and a person by what they wear or do. A part speaks for its
# whole if the whole has some probability of its own, which a shirt on a hanger gives no person.
_PARTS = {"person": ("garment", "activity"), "vehicle": ("vehicle part",)}
_LEAST_WHOLE = 0.1
_KINDS_OF_PICTURE = ("sensor", "aerial")
"""These are no rivals: "camera footage" says nothing against a car."""

SCENE_QUESTIONS = ("nature in a scene", "weather", "season")
THING_QUESTIONS = ("openness", "fullness", "power", "tidiness", "ripeness", "plant state", "wetness")
COLOUR_QUESTIONS = ("colour", "food colour", "foliage colour")
"""The sections of the vocabulary whose answer can change while the thing stays where it is."""
_DAY, _NIGHT = "in daylight", "at night"
_DAYLIGHT = {"sunny", "overcast"}
"""A change between these is one of light, which is no event."""

_SHARPNESS = 2.5
_LIKELY, _SURE, _CERTAIN = 0.5, 0.8, 0.95
_THING_SWING, _CONDITION_SWING = 2.5, 5.0
"""The least change in log odds."""
_SAME_SUBJECT = 1.3
"""In cosine units: how far the best name for both sides may fall short of each side's own."""


@dataclass(frozen=True)
class ChangeWords:
    """A change of scene in words."""

    before: str
    after: str
    phrase: str
    undoing: str
    """The phrase for the opposite change."""

    @classmethod
    def between(cls, old: str, new: str) -> "ChangeWords":
        return cls(old, new, f"{old} → {new}", f"{new} → {old}")

    @classmethod
    def arrival(cls, term: str) -> "ChangeWords":
        thing = with_article(term)
        ending = "" if thing == term and term.endswith("s") else "s"
        sides = f"without the {term}", f"with the {term}"  # not "no bottle": there may be others in view
        return cls(*sides, f"{thing} appear{ending}", f"{thing} disappear{ending}")

    def reversed(self) -> "ChangeWords":
        return ChangeWords(self.after, self.before, self.undoing, self.phrase)


class BeforeAndAfter:
    """What the vocabulary makes of the embeddings of one part of a view, `before` and `after` a change."""

    def __init__(self, before: Vector, after: Vector, embed_texts: EmbedTexts) -> None:
        self._vectors, self._embed_texts = np.stack([before, after]), embed_texts
        names = name_scores(self._vectors, embed_texts)
        self._unit = cosine_unit(names)
        self._names: Matrix = (names - names.mean(axis=1, keepdims=True)) / self._unit
        self._families = [_families(scores) for scores in self._names]
        shared = self._names.min(axis=0)
        is_same = self._names.max(axis=1).mean() - shared.max() < _SAME_SUBJECT
        self.subject: str | None = list(subjects())[shared.argmax()] if is_same else None
        """What both sides show, if they show the same."""

    def shows(self, side: int, term: str) -> bool:
        """Whether `term`, or something of its family, is a likely name for a side: 0 before, 1 after."""
        return max(self._families[side].get(above, 0) for above in ancestors(term)) >= _LIKELY

    def thing(self, side: int, known: Collection[str] = (), only_if_sure: bool = False) -> str | None:
        """The movable thing that one side shows and the other does not. A `known` name is preferred."""
        # Part of what the other side suggests too is taken off, so that the background does not get named.
        own, other = self._names[side], self._names[1 - side]
        contrast = own - other / 3
        families = _families(contrast / contrast.std())
        likely = {
            term: share
            for term, share in families.items()
            if share >= (_SURE if only_if_sure else _LIKELY) and subjects()[term].kind in MOVABLE
        }
        if not likely:
            return None
        broadest = max(sorted(likely), key=likely.__getitem__)
        present, absent = (self._families[s].get(broadest, 0) for s in (side, 1 - side))
        if _log_odds(present) - _log_odds(absent) < _THING_SWING:
            return None
        if "person" in ancestors(broadest):  # and no guess at age, sex or trade
            return "person"
        fitting = [t for t in likely if t in known] or [
            t for t in likely if likely[t] >= (_SURE if has_kinds(t) else _CERTAIN) * likely[broadest]
        ]
        return max(sorted(fitting), key=lambda term: len(ancestors(term)))

    def nightfall(self) -> int:
        """1 if day turned to night, -1 if night turned to day, and else 0."""
        if not self._is_outdoors():
            return 0
        section = next(section for section in sections() if _NIGHT in _terms(section))
        odds = self._odds(section)
        night = odds[:, _terms(section).index(_NIGHT)] - odds[:, _terms(section).index(_DAY)]
        has_turned = night[0] * night[1] < 0 and abs(night[1] - night[0]) >= _CONDITION_SWING
        return int(np.sign(night[1])) if has_turned else 0

    def condition(self, questions: Sequence[str]) -> ChangeWords | None:
        """The first of `questions` that the subject now answers otherwise."""
        # Bare ground takes its colour and its gloss from the light.
        is_thing = self.subject and subjects()[self.subject].kind != "surface"
        suitable = sections_for(self.subject) if is_thing else []
        by_name = {section.name: section for section in sections()}
        for section in (by_name[question] for question in questions if question in by_name):
            if not (self._is_outdoors() if section.name in SCENE_QUESTIONS else section in suitable):
                continue
            odds, terms = self._odds(section), _terms(section)
            old, new = odds.argmax(axis=1)
            swing = odds[0, old] - odds[0, new] + odds[1, new] - odds[1, old]
            sureness = softmax(odds).max(axis=1)
            if (
                swing >= _CONDITION_SWING
                and sureness.max() >= _SURE
                and {terms[old], terms[new]} != _DAYLIGHT
            ):
                if section.name not in SCENE_QUESTIONS:
                    if sureness.min() >= _SURE:
                        return ChangeWords.between(terms[old], terms[new])
                elif sureness[1] >= sureness[0]:
                    return _coming_of(terms[new])
                else:
                    return _coming_of(terms[old]).reversed()
        return None

    def _is_outdoors(self) -> bool:
        if self.subject is None:
            return False
        has_weather = any(section.name == "weather" for section in sections_for(self.subject))
        return has_weather or subjects()[self.subject].kind == "aerial"

    def _odds(self, section: Section) -> Matrix:
        """(2, attributes): each side's log odds for the answers to one question, up to a constant."""
        texts = self._embed_texts([attribute.text(section.example) for attribute in section.attributes])
        odds: Matrix = _SHARPNESS * (self._vectors @ texts.T) / self._unit
        return odds


def are_alternatives(one: str, other: str) -> bool:
    """Whether one thing may have taken the other's place, as a dog a cat's, and not merely hidden it."""
    is_same = one in ancestors(other) or other in ancestors(one)
    return subjects()[one].kind == subjects()[other].kind != "object" and not is_same


def _families(scores: Vector) -> dict[str, float]:
    """From one picture's name scores in cosine units: the probability of each subject, with its kinds."""
    probabilities, terms = (
        softmax(np.where(_among(_KINDS_OF_PICTURE), -np.inf, _SHARPNESS * scores)),
        list(subjects()),
    )
    for whole, parts in _PARTS.items():
        if (own := probabilities[_among((whole,))].sum()) >= _LEAST_WHOLE:
            probabilities[_among((whole,))] *= 1 + probabilities[_among(parts)].sum() / own
            probabilities[_among(parts)] = 0
    families = dict[str, float]()
    for place in np.flatnonzero(probabilities > 1e-5):
        for term in ancestors(terms[place]):
            families[term] = families.get(term, 0) + float(probabilities[place])
    return families


@functools.cache
def _among(groups: tuple[str, ...]) -> Mask:
    """Which subjects are of one of these kinds, or below one of these subjects."""
    return np.array([not {one.kind, *ancestors(one.term)}.isdisjoint(groups) for one in subjects().values()])


def _coming_of(term: str) -> ChangeWords:
    """ "no snow → snow" for "with snow". Such things do not rule one another out, so only one is named."""
    plain = re.sub(r"^(with|in)( an?| the)? ", "", term)
    return ChangeWords.between(f"not {plain}" if plain == term else f"no {plain}", plain)


def _terms(section: Section) -> list[str]:
    return [attribute.term for attribute in section.attributes]


def _log_odds(probability: float) -> float:
    clipped = min(max(probability, 1e-3), 1 - 1e-3)
    return float(np.log(clipped / (1 - clipped)))
