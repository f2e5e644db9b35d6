"""The phrases worth trying on a set, and the test of whether a photo shows one.

Similarity alone ranks photos under any phrase, true or not. So a photo counts as showing a subject only if
that names it about as well as any unrelated name and clearly better than the theme does; and an attribute
only if it beats the bare theme and the other answers to the same question in two readings, one with the
theme ("brick church") and one without ("brick building"). The second undoes chance likenesses to captions.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenphrase.arrays import EmbedTexts, Mask, Matrix, Vector, unit
from eigenphrase.phrases.theme import UNNAMED, Theme, best_below, find_theme
from eigenphrase.vocabulary.terms import (
    ANYTHING,
    Section,
    ancestors,
    has_kinds,
    sections_for,
    subject_text,
    subjects,
)

# Margins are in cosine, on the scale of SigLIP and CLIP, where 0.01 is about a factor of e in odds.
_NAMED = 0.01
_NAME_BAR, _MOST_FROM_THEME = 0.022, 0.025
_BROAD_ALLOWANCE = 0.006
_RARE_HANDICAP = 0.025
_SECOND_READING_SLACK = 0.005
_MOST_READ = 160
_RIVAL_NAMES = 24
_COMMON = 0.25
_SAYS_PHOTO = re.compile(r"\b(photo|picture|image)")


@dataclass(frozen=True)
class Candidate:
    term: str
    text: str
    """What the model reads."""
    section: str | None = None
    """Its rivals are the other attributes of this section. None for a subject or a user's own term."""
    opposite: str | None = None
    subject: int | None = None
    """Its column in `name_scores`, if it is a subject."""
    rival_only: bool = False
    rare: bool = False


@dataclass(frozen=True, eq=False)
class Candidates:
    phrases: tuple[Candidate, ...]
    directions: Matrix
    """(m, d): each phrase's vector less the theme's."""
    general: Matrix
    """(m, d): the same from the shipped vectors, which read each attribute with an example subject."""
    names: Matrix
    """The vectors of all subjects."""

    @property
    def terms(self) -> list[str]:
        return [phrase.term for phrase in self.phrases]

    def evidence(self, photos: Matrix) -> Matrix:
        """(n, m) margins in cosine, positive where a photo shows a phrase."""
        handicap = np.array([_RARE_HANDICAP * phrase.rare for phrase in self.phrases], np.float32)
        margin: Matrix = np.minimum(
            self._over_rivals(photos @ self.directions.T - handicap),
            self._over_rivals(photos @ self.general.T - handicap) + _SECOND_READING_SLACK,
        )
        if nouns := [column for column, phrase in enumerate(self.phrases) if phrase.subject is not None]:
            over_theme = margin[:, nouns]
            over_names = _over_other_names(
                photos @ self.names.T, [self.phrases[column].term for column in nouns]
            )
            over_names += [_BROAD_ALLOWANCE * has_kinds(self.phrases[column].term) for column in nouns]
            margin[:, nouns] = np.minimum(
                over_theme, over_names + over_theme.clip(max=_MOST_FROM_THEME) - _NAME_BAR
            )
        margin[:, [phrase.rival_only for phrase in self.phrases]] = -1
        return margin

    def _over_rivals(self, over_theme: Matrix) -> Matrix:
        sections: dict[str, list[int]] = {}
        for column, phrase in enumerate(self.phrases):
            if phrase.section:
                sections.setdefault(phrase.section, []).append(column)
        for columns in sections.values():
            own = over_theme[:, columns]
            best, second = -np.partition(-own, 1, axis=1)[:, :2].T[..., None]
            over_theme[:, columns] = own - np.where(own == best, second, best).clip(min=0)
        return over_theme


def find_candidates(
    photos: Matrix, theme: Theme, embed_texts: EmbedTexts, words: Sequence[str] = (), exact: bool = True
) -> Candidates:
    """The phrases that might be true of some of the (n, d) `photos`, the user's `words` among them.

    The likeliest attributes are read in the theme's context ("red car"). Unless `exact`, the model is not
    run for that, and each attribute keeps the direction that it has for its section's example subject.
    """
    context, terms = theme.term or ANYTHING, list(subjects())
    names = embed_texts([subject_text(term) for term in terms])
    scores = photos @ names.T
    named = (best_below(scores) >= scores.max(axis=1, keepdims=True) - _NAMED).mean(axis=0)
    nearest = (
        find_theme(photos, embed_texts).term if theme.term and theme.term not in subjects() else theme.term
    )
    too_general = ancestors(nearest or context)
    nouns = [i for i in np.flatnonzero(named * len(photos) > 1.5).tolist() if terms[i] not in too_general]
    if nearest == UNNAMED:
        nouns = []
    common = [terms[i] for i in nouns if named[i] >= _COMMON and nearest in ancestors(terms[i])]
    sections = list(
        dict.fromkeys(section for subject in (nearest, *common) for section in sections_for(subject))
    )

    as_subject = embed_texts([subject_text(context)])[0]
    attributes, added = _attributes(sections, context, embed_texts)
    phrases = [Candidate(terms[i], subject_text(terms[i]), subject=i) for i in nouns] + attributes
    general = np.concatenate([names[nouns], unit(as_subject + added)]) - as_subject
    candidates = Candidates(tuple(phrases), general, general, names)
    if exact:
        candidates = _read_in_context(candidates, photos, context, embed_texts)
    return _with_words(candidates, words, context, embed_texts) if words else candidates


def _attributes(
    sections: list[Section], context: str, embed_texts: EmbedTexts
) -> tuple[list[Candidate], Matrix]:
    pairs = [(section, attribute) for section in sections for attribute in section.attributes]
    phrases = [
        Candidate(a.term, a.text(context), section.name, a.opposite, rival_only=a.rival_only, rare=a.rare)
        for section, a in pairs
    ]
    texts = [(attribute.text(section.example), section.example) for section, attribute in pairs]
    return phrases, embed_texts([text for text, _ in texts]) - embed_texts([_bare(*pair) for pair in texts])


def _bare(text: str, theme: str) -> str:
    """The theme alone, worded like `text`: saying "photo" gains a margin that is not the phrase's."""
    return subject_text(theme) if _SAYS_PHOTO.search(text) else theme


def _directions(texts: Sequence[str], context: str, embed_texts: EmbedTexts) -> Matrix:
    vectors = embed_texts([*texts, *(_bare(text, context) for text in texts)])
    return vectors[: len(texts)] - vectors[len(texts) :]


def _read_in_context(
    candidates: Candidates, photos: Matrix, context: str, embed_texts: EmbedTexts
) -> Candidates:
    """Reads the attributes with the best evidence so far; the rest stay only as rivals."""
    second_best: Vector = np.partition(candidates.evidence(photos), -min(2, len(photos)), axis=0)[
        -min(2, len(photos))
    ]
    attributes = [column for column, phrase in enumerate(candidates.phrases) if phrase.section]
    likely = sorted((c for c in attributes if second_best[c] > -_NAMED), key=lambda c: -second_best[c])[
        :_MOST_READ
    ]
    directions, phrases = candidates.directions.copy(), list(candidates.phrases)
    if likely:
        directions[likely] = _directions([phrases[column].text for column in likely], context, embed_texts)
    for column in set(attributes) - set(likely):
        phrases[column] = replace(phrases[column], rival_only=True)
    return replace(candidates, phrases=tuple(phrases), directions=directions)


def _with_words(
    candidates: Candidates, words: Sequence[str], context: str, embed_texts: EmbedTexts
) -> Candidates:
    """A user's term may be a subject or an attribute, so it is tried as both."""
    own = [Candidate(word, text) for word in words for text in (subject_text(word), f"{word} {context}")]
    directions = _directions([phrase.text for phrase in own], context, embed_texts)
    return Candidates(
        (*candidates.phrases, *own),
        np.concatenate([candidates.directions, directions]),
        np.concatenate([candidates.general, directions]),
        candidates.names,
    )


def _over_other_names(names: Matrix, terms: list[str]) -> Matrix:
    """How far each of `terms`, or its best kind, beats the best name that is neither above nor below it."""
    column = {term: place for place, term in enumerate(subjects())}
    related = np.stack([_relatives(term) for term in terms], axis=1)
    best = np.argpartition(-names, _RIVAL_NAMES, axis=1)[:, : _RIVAL_NAMES + 1]
    fits = np.take_along_axis(names, best, axis=1)
    rival = np.repeat(fits[:, -1:], len(terms), axis=1)
    for rank in range(_RIVAL_NAMES):
        rival = np.where(related[best[:, rank]], rival, np.maximum(rival, fits[:, rank, None]))
    return best_below(names)[:, [column[term] for term in terms]] - rival


@functools.cache
def _relatives(term: str) -> Mask:
    above = ancestors(term)
    return np.array([other in above or term in ancestors(other) for other in subjects()])
