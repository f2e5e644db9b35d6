"""True words for a change of scene, or none.

Every text read here has a shipped vector, so naming a change never holds up a live source.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix, Vector, softmax
from eigenphrase.phrases.theme import name_scores
from eigenphrase.vocabulary.terms import (
    Section,
    ancestors,
    sections,
    sections_for,
    subject_text,
    subjects,
    with_article,
)

# What comes and goes, by how readily. The other kinds are what it stands in front of.
_ROAMING = ("person", "animal", "vehicle")
_MOBILITY = dict.fromkeys(_ROAMING, 3) | {"food": 2, "drink": 2, "garment": 2, "object": 1, "furniture": 1}
_SETTINGS = ("place", "room", "building", "aerial")
_HANDS = frozenset({"hand", "arm", "fingernail"})
_DENIAL = re.compile(r"(?:no|without)(?: an?)? (.+)")
# What can change about a thing that stays where it is.
_CHANGEABLE = ("openness", "fullness", "power", "tidiness", "ripeness", "plant state", "wetness", "season")
_COLOURS = ("colour", "food colour", "foliage colour")

# In cosines: an attribute must lead its rival on each side, and by this much on both together.
_LEAD, _SWING = 0.01, 0.045
_SAME_SUBJECT, _LEAST_GAIN = 0.025, 0.03
# From the first distance on, the two sides may show different things; from the second they do.
_OTHER_SUBJECT, _FAR = 0.11, 0.15
_NEARLY_BEST = 0.035
_SHARPNESS = 100
_LIKELY, _SURE = 0.6, 0.9
_MOST_OF_THE_PICTURE = 0.6
# Ratios of the pixels' brightness, and of their detail.
_DARKER, _MUCH_DARKER, _PLAINER = 1.5, 3.0, 1.5


@dataclass(frozen=True)
class ChangeWords:
    """A change of scene in words."""

    before: str
    after: str
    phrase: str
    undoing: str
    """The phrase for the opposite change."""
    fleeting: bool = False
    """Whether what came is a thing that mostly just passes: a hand."""

    def reversed(self) -> "ChangeWords":
        return ChangeWords(self.after, self.before, self.undoing, self.phrase)


@dataclass(frozen=True, eq=False)
class ChangedPart:
    """The part of the picture that changed, on one side of the change."""

    vector: Vector
    detail: float
    """The mean contrast of its edges."""
    light: float
    """Its mean brightness."""


def describe_change(
    before: ChangedPart, after: ChangedPart, share: float, read: EmbedTexts
) -> ChangeWords | None:
    """`share` is how much of the picture changed. The pixels must agree with whatever the model says."""
    names = name_scores(np.stack([before.vector, after.vector]), read)
    shared, is_wide = names.min(axis=0), share >= _MOST_OF_THE_PICTURE
    subject = list(subjects())[shared.argmax()]
    subject_stays = names.max(axis=1).mean() - shared.max() < _SAME_SUBJECT
    for rule in (_darkening, _weather) if is_wide else (_weather,):
        if subject_stays and (words := rule(before, after, subject, read)):
            return words
        if subject_stays and (words := rule(after, before, subject, read)):
            return words.reversed()
    distance = 1 - before.vector @ after.vector
    if distance >= _OTHER_SUBJECT and (words := _subject_change(before, after, names, is_wide)):
        return words
    # A new colour everywhere is the light's, and on something that looks so different it is a new thing's.
    questions = _CHANGEABLE if is_wide or distance >= _FAR else _CHANGEABLE + _COLOURS
    return _attribute_change(before, after, subject, questions, read) if subject_stays else None


def presence_judge(names: Sequence[str], read: EmbedTexts) -> Callable[[Vector], Vector] | None:
    """For a pair of names such as "car" and "no car": from an embedding, the probability of each.

    The model reads "no car" much as it reads "car". So a thing counts as there when its name, or that of
    one of its kinds, fits the picture nearly as well as any subject does.
    """
    absent = [_absent(*pair) for pair in itertools.permutations(names)] if len(names) == 2 else []
    if sum(map(bool, absent)) != 1:
        return None
    term = next(filter(None, absent))
    kinds = np.array([term in ancestors(other) for other in subjects()])
    texts = read([subject_text(other) for other in subjects()])

    def judge(vector: Vector) -> Vector:
        scores = texts @ vector
        there, not_there = scores[kinds].max(), scores.max() - _NEARLY_BEST
        return softmax(_SHARPNESS * np.array([not_there if lacking else there for lacking in absent]))

    return judge


def _absent(name: str, other: str) -> str | None:
    """The subject that `name` denies: in "no car", or in "an empty road" beside "a car on the road"."""
    if denial := _DENIAL.fullmatch(name):
        return _as_subject(denial[1])
    if "empty" not in name.split():
        return None
    terms = filter(None, (_as_subject(word) for word in other.split() if word not in name.split()))
    return next((term for term in terms if subjects()[term].kind in _ROAMING), None)


def _as_subject(noun: str) -> str | None:
    noun = noun.replace("people", "person")
    return next((term for term in (noun, noun.removesuffix("s")) if term in subjects()), None)


def _darkening(before: ChangedPart, after: ChangedPart, subject: str, read: EmbedTexts) -> ChangeWords | None:
    time_of_day = _section("time of day")
    if before.light > _DARKER * after.light and time_of_day in sections_for(subject):
        scores = _scores(time_of_day, before, after, read)
        if _swings(scores, "in daylight", "at night"):
            return _arrow("day", "night")
    return _arrow("light", "dark") if before.light > _MUCH_DARKER * after.light else None


def _weather(before: ChangedPart, after: ChangedPart, subject: str, read: EmbedTexts) -> ChangeWords | None:
    weather = _section("weather")
    if weather not in sections_for(subject):
        return None
    nature = _scores(_section("nature in a scene"), before, after, read)
    if after.light > before.light and _turns(nature, to="with snow"):
        return _arrow("no snow", "snow")
    if before.detail > _PLAINER * after.detail and _turns(_scores(weather, before, after, read), to="in fog"):
        return _arrow("no fog", "fog")
    return None


def _attribute_change(
    before: ChangedPart, after: ChangedPart, subject: str, questions: tuple[str, ...], read: EmbedTexts
) -> ChangeWords | None:
    for section in sections_for(subject):
        if section.name in questions:
            scores = _scores(section, before, after, read)
            old, new = _best(scores, 0), _best(scores, 1)
            if _swings(scores, old, new):
                return _arrow(old.removeprefix("in "), new.removeprefix("in "))
    return None


def _subject_change(
    before: ChangedPart, after: ChangedPart, names: Matrix, is_wide: bool
) -> ChangeWords | None:
    """Plain ground gets arbitrary names, so a thing must show about as much detail as what it hid."""
    old = _subject(names[0], names[1]) if _PLAINER * before.detail > after.detail else None
    new = _subject(names[1], names[0]) if _PLAINER * after.detail > before.detail else None
    leaving, coming = (_MOBILITY.get(subjects()[term].kind, 0) if term else 0 for term in (old, new))
    if old and new and (is_wide or leaving == coming > 0):
        related = old in ancestors(new) or new in ancestors(old)
        return None if related else _arrow(old, new)
    if new and coming > leaving:
        return _arrival(new)
    return _arrival(old).reversed() if old and leaving > coming else None


def _subject(names: Vector, other_names: Vector) -> str | None:
    """The most specific subject that one side surely shows and the other does not."""
    gains = names - other_names
    likelihood = softmax(_SHARPNESS * np.where(gains >= _LEAST_GAIN, names, names - _LEAST_GAIN))
    terms, families = list(subjects()), dict[str, float]()
    for place in np.flatnonzero((likelihood > 1e-4) & (gains >= _LEAST_GAIN)):
        for term in ancestors(terms[place]):
            families[term] = families.get(term, 0) + float(likelihood[place])
    if sum(families.get(term, 0) for term in _HANDS) >= _LIKELY:
        return "hand"
    likely = [term for term, share in sorted(families.items()) if share >= _LIKELY]
    likely = [term for term in likely if subjects()[term].kind in (*_MOBILITY, *_SETTINGS)]
    if not likely:
        return None
    whole = max(families[term] for term in likely)
    term = max((t for t in likely if families[t] >= _SURE * whole), key=lambda t: len(ancestors(t)))
    return "person" if subjects()[term].kind == "person" else term  # and no guess at age, sex or trade


def _arrival(term: str) -> ChangeWords:
    thing = with_article(term)
    ending = "" if thing == term and term.endswith("s") else "s"
    sides = f"without the {term}", f"with the {term}"  # not "no bottle": there may be others in view
    return ChangeWords(
        *sides, f"{thing} appear{ending}", f"{thing} disappear{ending}", fleeting=term == "hand"
    )


def _arrow(old: str, new: str) -> ChangeWords:
    return ChangeWords(old, new, f"{old} → {new}", f"{new} → {old}")


def _section(name: str) -> Section:
    return next(section for section in sections() if section.name == name)


def _scores(section: Section, before: ChangedPart, after: ChangedPart, read: EmbedTexts) -> dict[str, Vector]:
    """Each attribute's cosine to the two sides."""
    texts = read([attribute.text(section.example) for attribute in section.attributes])
    cosines = texts @ np.stack([before.vector, after.vector]).T
    return {attribute.term: row for attribute, row in zip(section.attributes, cosines, strict=True)}


def _best(scores: dict[str, Vector], side: int) -> str:
    return max(scores, key=lambda term: float(scores[term][side]))


def _swings(scores: dict[str, Vector], old: str, new: str) -> bool:
    leads = (scores[new] - scores[old]) * (-1, 1)
    return bool(leads.min() >= _LEAD and leads.sum() >= _SWING)


def _turns(scores: dict[str, Vector], to: str) -> bool:
    return _best(scores, 1) == to and _swings(scores, _best(scores, 0), to)
