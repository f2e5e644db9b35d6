"""True words for a change between two pictures of one view, or none.

The model of evidence answers three questions here, with the weights that scripts/fit_changes.py fits: whether
a thing has come in front, whether a name is true of that thing, and whether a condition has turned. Its signs
are shares among rivals, correlations and margins in cosine units, so none depends on the cosines' scale.
Every text read here has a shipped vector, so naming a change never holds up a live source.
"""

import functools
import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Matrix, Vector, sigmoid, softmax, unit
from eigenphrase.phrases.evidence import linear
from eigenphrase.phrases.names import SHARPNESS, among, cosine_unit, kinds, name_odds, name_scores, term_at
from eigenphrase.vocabulary.terms import Section, ancestors, sections, sections_for, subjects, with_article

FILE = "changes.json"
_SURE_THING, _SURE_CONDITION = 0.7, 0.8
"""The probability of being true from which words are said. About nine in ten of those are true."""
_NEARLY_AS_SURE = 0.85
"""The share of the safest name's probability that a more specific one must keep."""

MOVABLE = ("person", "animal", "vehicle", "food", "drink", "garment", "object", "furniture")
"""The kinds of subject that can come and go. The others are what they stand in front of."""
# The model often names a thing by a part of it, and a person by what they wear or do. Each whole takes over
# its parts' odds if it has the given probability of its own, which a shirt on a hanger gives no person.
_PARTS = (("person", "activity", 0), ("person", "garment", 0.1), ("vehicle", "vehicle part", 0.1))
_KINDS_OF_PICTURE = ("sensor", "aerial")
"""These are no rivals: "camera footage" says nothing against a car."""
_POSSIBLE = 0.05
"""The share of the names under which a subject is not worth weighing."""

TIME_OF_DAY = "time of day"
SCENE_QUESTIONS = ("nature in a scene", "weather", "season")
THING_QUESTIONS = ("openness", "fullness", "power", "tidiness", "ripeness", "plant state", "wetness")
COLOUR_QUESTIONS = ("colour", "food colour", "foliage colour")
"""The sections of the vocabulary whose answer can change while the thing stays where it is."""
_DAY_AND_NIGHT = ("in daylight", "at night")
_DAYLIGHT = {"sunny", "overcast"}
"""These are states of the light, which is no event: "fog → no fog", and never "not sunny → sunny"."""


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


class PixelSigns(NamedTuple):
    """What the pixels say of a part of the view that has changed. A whole view has none of these signs."""

    outline: float = 0
    """The log ratio of the contrast along its outline, after to before.

    The outline of what changed is that of the thing in front, so it runs along edges in the picture that
    holds the thing, and across whatever the thing hides in the other. Above 0, something came.
    """
    standing_out: float = 0
    """How much less its colours are like those around it than they were. Above 0, something came."""
    kept_texture: float = 0
    """The correlation of its texture before and after, which a change of light or colour leaves high."""


_WHOLE_VIEW = PixelSigns()


class Turn(NamedTuple):
    """A question whose best answer differs between the two sides."""

    question: str
    old: str
    new: str
    is_coming: bool
    """Whether the new answer is the news, or the old one. Of a scene, only the news is said."""
    signs: dict[str, Vector]

    @property
    def probability(self) -> float:
        return float(_probability("condition", self.signs)[0])

    @property
    def words(self) -> ChangeWords:
        if self.question not in SCENE_QUESTIONS:
            return ChangeWords.between(self.old, self.new)
        return _coming_of(self.new) if self.is_coming else _coming_of(self.old).reversed()


class BeforeAndAfter:
    """What the vocabulary makes of the embeddings of one part of a view. Side 0 is before, and 1 after."""

    def __init__(
        self, before: Vector, after: Vector, embed_texts: EmbedTexts, pixels: PixelSigns = _WHOLE_VIEW
    ) -> None:
        self._vectors, self._embed_texts = np.stack([before, after]), embed_texts
        self._pixels = pixels
        names = name_scores(self._vectors, embed_texts)
        self._unit = cosine_unit(names)
        self._fits: Matrix = (names - names.mean(axis=1, keepdims=True)) / self._unit
        self._own = _best_name(self._fits)
        self._shares: Matrix = (kinds() @ self._own.T).T
        shared = self._fits.min(axis=0)
        # What both sides show, and not the camera that took them.
        self._shared = name_odds(shared[None])[0] * ~among(("sensor",))
        self._signs = {
            "change": np.log((self._fits[1] - self._fits[0]).std() + 0.01),
            "loss in a shared name": self._fits.max(axis=1).mean() - shared.max(),
        }

    def shows(self, side: int, term: str) -> bool:
        """Whether `term`, or something of its family, is more likely than not to be a side's best name."""
        return bool(self._shares[side, among(tuple(ancestors(term)))].max() > 0.5)

    def arrival(self, side: int) -> float:
        """The probability that a side has a thing in front which the other lacks."""
        return float(_probability("arrival", self.arrival_signs(side))[0])

    def thing(self, side: int, known: Collection[str] = ()) -> str | None:
        """The most specific name for such a thing that is sure. A `known` name is preferred."""
        columns, signs = self.name_signs(side)
        truth = self.arrival(side) * _probability("name", signs)
        sure = {term_at(c): p for c, p in zip(columns, truth, strict=True) if p >= _SURE_THING}
        if any("person" in ancestors(term) for term in sure):  # and no guess at age, sex or trade
            return "person"
        fitting = [term for term in sure if term in known] or [
            term for term in sure if sure[term] >= _NEARLY_AS_SURE * truth.max()
        ]
        return max(fitting, key=lambda term: (len(ancestors(term)), sure[term]), default=None)

    def nightfall(self) -> int:
        """1 if day turned to night, -1 if night turned to day, and else 0.

        More likely than not will do, since the pixels must bear it out too.
        """
        likely = [turn for turn in self.turns([TIME_OF_DAY]) if turn.probability > 0.5]
        return 2 * _DAY_AND_NIGHT.index(likely[0].new) - 1 if likely else 0

    def condition(self, questions: Sequence[str]) -> ChangeWords | None:
        """The first of `questions` that the subject is sure to answer otherwise now."""
        sure = (turn.words for turn in self.turns(questions) if turn.probability >= _SURE_CONDITION)
        return next(sure, None)

    def arrival_signs(self, side: int) -> dict[str, Vector]:
        towards = 1 if side else -1
        outline = towards * self._pixels.outline
        movable = _log_odds(self._own[:, among(MOVABLE)].sum(axis=1))
        best = self._fits[:, among(MOVABLE)].max(axis=1)
        return _as_row(
            self._signs
            | {
                "outline": np.tanh(outline),
                "outline against": np.tanh(min(4 * outline, 0)),
                "standing out": towards * self._pixels.standing_out,
                "kept texture": self._pixels.kept_texture,
                "movable": movable[side],
                "movable on the other side": movable[1 - side],
                "fit": best[side],
                "fit on the other side": best[1 - side],
            }
        )

    def name_signs(self, side: int) -> tuple[Indices, dict[str, Vector]]:
        """The columns of the movable subjects that might name a side's thing, and their signs."""
        own, other = self._fits[side], self._fits[1 - side]
        # Part of what the other side suggests too is taken off, so that the background does not get named.
        contrast = _best_name((own - other / 3)[None])[0]
        shares = kinds() @ contrast
        columns = np.flatnonzero(among(MOVABLE) & (shares >= _POSSIBLE))
        members = kinds()[columns].toarray()
        weights = members * contrast / shares[columns, None]
        return columns, {
            "share": _log_odds(self._shares[side, columns]),
            "share in contrast": _log_odds(shares[columns]),
            "share on the other side": _log_odds(self._shares[1 - side, columns]),
            "fit": weights @ own,
            "fit on the other side": weights @ other,
            "fit of the name itself": own[columns],
            "breadth": np.log(members.sum(axis=1)),
        }

    def turns(self, questions: Sequence[str]) -> list[Turn]:
        """Those of `questions` that suit the subject, and that the two sides answer differently."""
        subject, by_name = subjects()[term_at(int(self._shared.argmax()))], {s.name: s for s in sections()}
        outdoors = among((*by_name["weather"].applies_to, "aerial"))
        is_outdoors = self._shared[outdoors].sum() > self._shared[~outdoors].sum()
        # Bare ground takes its colour and its gloss from the light.
        suitable = [] if subject.kind == "surface" else sections_for(subject.term)
        turns = []
        for section in filter(None, map(by_name.get, questions)):
            if is_outdoors if section.name in (TIME_OF_DAY, *SCENE_QUESTIONS) else section in suitable:
                turns.append(self._turn(section))
        return [turn for turn in turns if turn.old != turn.new and {turn.old, turn.new} != _DAYLIGHT]

    def _turn(self, section: Section) -> Turn:
        answers = [
            one for one in section.attributes if section.name != TIME_OF_DAY or one.term in _DAY_AND_NIGHT
        ]
        texts = self._embed_texts([answer.text(section.example) for answer in answers])
        scores = self._vectors @ texts.T / self._unit
        old, new = scores.argmax(axis=1)
        sureness = _log_odds(softmax(SHARPNESS * scores).max(axis=1))
        swing = scores[0, old] - scores[0, new] + scores[1, new] - scores[1, old]
        terms = answers[old].term, answers[new].term
        news = max((1, 0), key=lambda side: (terms[side] not in _DAYLIGHT, sureness[side]))
        claimed = sureness[news] if section.name in SCENE_QUESTIONS else sureness.min()
        signs = self._signs | {
            "swing": np.log(swing + 0.1),
            "sureness of the news": sureness[news],
            "least sure claim": claimed,
            "alignment": unit(self._vectors[1] - self._vectors[0]) @ unit(texts[new] - texts[old]),
        }
        return Turn(section.name, *terms, bool(news), _as_row(signs))


def are_alternatives(one: str, other: str) -> bool:
    """Whether one thing may have taken the other's place, as a dog a cat's, and not merely hidden it."""
    is_same = one in ancestors(other) or other in ancestors(one)
    return subjects()[one].kind == subjects()[other].kind != "object" and not is_same


@functools.cache
def weights() -> dict[str, dict[str, float]]:
    fitted: dict[str, dict[str, float]] = json.loads((resources.files(__package__) / FILE).read_bytes())
    return fitted


def _probability(question: str, signs: Mapping[str, Vector]) -> Vector:
    return sigmoid(linear(weights()[question], signs))


def _best_name(scores: Matrix) -> Matrix:
    """From (n, subjects) name scores, the probability that each subject is each picture's best name."""
    odds = name_odds(scores) * ~among(_KINDS_OF_PICTURE)
    probabilities: Matrix = odds / odds.sum(axis=1, keepdims=True)
    for row in probabilities:
        for whole, parts, least in _PARTS:
            if (own := row[among((whole,))].sum()) >= least:
                row[among((whole,))] *= 1 + row[among((parts,))].sum() / own
                row[among((parts,))] = 0
    return probabilities


def _coming_of(term: str) -> ChangeWords:
    """ "no snow → snow" for "with snow". Such things do not rule one another out, so only one is named."""
    plain = re.sub(r"^(with|in)( an?| the)? ", "", term)
    return ChangeWords.between(f"not {plain}" if plain == term else f"no {plain}", plain)


def _as_row(signs: Mapping[str, float | Vector]) -> dict[str, Vector]:
    return {name: np.atleast_1d(sign) for name, sign in signs.items()}


def _log_odds(probabilities: Vector) -> Vector:
    clipped = probabilities.clip(1e-3, 1 - 1e-3)
    log_odds: Vector = np.log(clipped / (1 - clipped))
    return log_odds
