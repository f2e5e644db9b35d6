"""The phrases worth trying on a set, each with the rivals that it must beat.

Similarity alone ranks photos under any phrase, true or not. What tells is whether a phrase beats the other
answers to the same question: for a subject the unrelated subjects, for an attribute the rest of its section.
"""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Mask, Matrix, Vector, unit
from eigenphrase.phrases.names import cosine_unit, name_vectors, scores_of, shares_of_kinds, term_at
from eigenphrase.phrases.theme import Theme
from eigenphrase.vocabulary.terms import (
    ANYTHING,
    Attribute,
    Section,
    ancestors,
    sections,
    subject_named,
    subject_text,
    subjects,
    without_article,
)

# These only spare the model of evidence hopeless work. A subject is tried if two photos give it this
# probability of being their best name, and a section if it suits this share of the photos.
_POSSIBLE_NAME, _SUITED = 0.1, 0.15
# An attribute is tried if two photos put it within this many cosine units of the best in its section.
_POSSIBLE_ANSWER = 0.1
_SAYS_PHOTO = re.compile(r"\b(photo|picture|image)")


@dataclass(frozen=True)
class Candidate:
    term: str
    section: str | None = None
    """Its rivals are the other attributes of this section. None for a subject or a user's own term."""
    opposite: str | None = None
    subject: int | None = None
    """Its column in `name_scores`, if it is a subject."""
    rare: bool = False
    general: bool = False
    """Whether its section is for any picture."""
    foreign: bool = False
    """Whether it is a subject, and no kind of the set's theme. If so, it may be only a look-alike."""
    suited: float = 1.0
    """The share of the photos that are of something that its section was written for."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """m phrases, and the a attributes of all the sections that suit the set."""

    phrases: tuple[Candidate, ...]
    directions: Matrix
    """(m, d): each phrase's vector less the theme's."""
    as_names: Matrix
    """(m, d): each phrase's vector as a caption, to set beside the subjects'."""
    answer_of: Indices
    """(m,): each phrase's row in `answers`, or for a user's term the nearest row; -1 for a subject."""
    answers: Matrix
    """(a, d): each attribute's direction."""
    section_of: Indices
    """(a,): a number for each attribute's section."""
    names: Matrix
    """The vectors of all subjects."""
    theme: Vector

    @property
    def terms(self) -> list[str]:
        return [phrase.term for phrase in self.phrases]

    def take(self, columns: Sequence[int] | Indices) -> Self:
        """Some of the phrases. They keep all their rivals, so their evidence stays the same."""
        columns = np.asarray(columns, np.intp)
        return replace(
            self,
            phrases=tuple(self.phrases[column] for column in columns.tolist()),
            directions=self.directions[columns],
            as_names=self.as_names[columns],
            answer_of=self.answer_of[columns],
        )


def find_candidates(
    photos: Matrix,
    theme: Theme,
    embed_texts: EmbedTexts,
    words: Sequence[str] = (),
    *,
    only_words: bool = False,
) -> Candidates:
    """The phrases that might be true of some of the (n, d) `photos`, and after them the user's `words`."""
    context, names = theme.term or ANYTHING, name_vectors(embed_texts)
    scores = scores_of(photos, names)
    named, unit_of = shares_of_kinds(scores), cosine_unit(scores)
    as_subject = embed_texts([subject_text(context)])[0]

    suited = _suited_sections(named, theme)
    attributes = [(section, one, share) for section, share in suited for one in section.attributes]
    answers = np.concatenate([_section_directions(section, embed_texts) for section, _ in suited])
    section_of = np.repeat(np.arange(len(suited)), [len(section.attributes) for section, _ in suited])

    def noun(column: int) -> Candidate:
        foreign = theme.term in subjects() and context not in ancestors(term_at(column))
        return Candidate(term_at(column), subject=column, foreign=foreign)

    def candidates(noun_rows: list[int], answer_rows: list[int]) -> Candidates:
        return Candidates(
            (*(noun(row) for row in noun_rows), *(_as_candidate(*attributes[row]) for row in answer_rows)),
            np.concatenate([names[noun_rows] - as_subject, answers[answer_rows]]),
            np.concatenate([names[noun_rows], unit(as_subject + answers[answer_rows])]),
            np.array([-1] * len(noun_rows) + answer_rows, np.intp),
            answers,
            section_of,
            names,
            as_subject,
        )

    found = candidates([], [])
    if not only_words:
        needed, too_general = min(2, len(photos)), ancestors(context)
        possible = np.flatnonzero((named >= _POSSIBLE_NAME).sum(axis=0) >= needed).tolist()
        leading = np.flatnonzero(_near_best(photos @ answers.T / unit_of, section_of).sum(axis=0) >= needed)
        found = candidates(
            [row for row in possible if term_at(row) not in too_general],
            [row for row in leading.tolist() if not attributes[row][1].rival_only],
        )
    return (
        _with_words(found, words, [_as_candidate(*one) for one in attributes], context, embed_texts)
        if words
        else found
    )


def _as_candidate(section: Section, attribute: Attribute, share: float) -> Candidate:
    return Candidate(
        attribute.term,
        section.name,
        attribute.opposite,
        rare=attribute.rare,
        general=_is_general(section),
        suited=share,
    )


def _suited_sections(named: Matrix, theme: Theme) -> list[tuple[Section, float]]:
    """The sections for the theme or for a good part of the photos, with the share that each suits."""
    shares = named.mean(axis=0)
    share = {kind: min(float(shares[roots].sum()), 1) for kind, roots in _roots().items()}
    share = {
        term_at(column): float(shares[column]) for column in np.flatnonzero(shares > 0.001).tolist()
    } | share
    share |= dict.fromkeys(ancestors(theme.name), 1.0)
    if theme.term in subjects():
        share[subjects()[theme.term].kind] = 1.0
    labels = {"any", *(label for label, part in share.items() if part >= _SUITED)}
    suited = [
        (one, 1.0 if _is_general(one) else max(share.get(target, 0) for target in one.applies_to))
        for one in sections()
        if not labels.isdisjoint(one.applies_to)
    ]
    # A bare colour is never said of people, and in a set that has some it might be.
    has_people = share["person"] + share["activity"] >= _SUITED
    return [(one, share) for one, share in suited if not (has_people and _has_bare_colour(one))]


@functools.cache
def _has_bare_colour(section: Section) -> bool:
    return any(
        attribute.term in ("white", "black", "brown", "yellow", "red") for attribute in section.attributes
    )


@functools.cache
def _roots() -> dict[str, list[int]]:
    """For each kind, the columns of the subjects at the top of its outline."""
    roots: dict[str, list[int]] = {}
    for column, subject in enumerate(subjects().values()):
        if subject.parent is None:
            roots.setdefault(subject.kind, []).append(column)
    return roots


def _is_general(section: Section) -> bool:
    return section.applies_to[0] == "any"


def _section_directions(section: Section, embed_texts: EmbedTexts) -> Matrix:
    """What each attribute adds to the section's example subject: "red car" less "car"."""
    vectors = embed_texts(_section_texts(section))
    return vectors[: len(section.attributes)] - vectors[len(section.attributes) :]


@functools.cache
def _section_texts(section: Section) -> tuple[str, ...]:
    """Each attribute's text, then the example alone, worded alike: saying "photo" gains a margin too."""
    texts = [attribute.text(section.example) for attribute in section.attributes]
    return (
        *texts,
        *(subject_text(section.example) if _SAYS_PHOTO.search(t) else section.example for t in texts),
    )


def _near_best(scores: Matrix, section_of: Indices) -> Mask:
    starts = np.flatnonzero(np.diff(section_of, prepend=-1))
    best = np.maximum.reduceat(scores, starts, axis=1).clip(min=0)
    near: Mask = scores >= best[:, section_of] - _POSSIBLE_ANSWER
    return near


def _with_words(
    found: Candidates,
    words: Sequence[str],
    attributes: list[Candidate],
    context: str,
    embed_texts: EmbedTexts,
) -> Candidates:
    """One more candidate a word. A word outside the vocabulary competes in the section nearest in meaning."""
    rows = {attribute.term: row for row, attribute in reversed(list(enumerate(attributes)))}
    columns = {term: column for column, term in enumerate(subjects())}
    known: dict[str, tuple[Candidate, Vector, Vector, int]] = {}
    for word in words:
        if (column := columns.get(subject_named(word))) is not None:
            name = found.names[column]
            known[word] = Candidate(word, subject=column), name - found.theme, name, -1
        elif (row := rows.get(word)) is not None:
            answer = found.answers[row]
            known[word] = attributes[row], answer, unit(found.theme + answer), row
    if new := [word for word in words if word not in known]:
        names = embed_texts([subject_text(without_article(word)) for word in new])
        answers = embed_texts([f"{context}, {word}" for word in new]) - embed_texts([context])
        nearest = (answers @ unit(found.answers).T).argmax(axis=1).tolist()
        for word, answer, name, row in zip(new, answers, names, nearest, strict=True):
            known[word] = Candidate(word), answer, name, row
    phrases, directions, as_names, answer_of = zip(*(known[word] for word in words), strict=True)
    return replace(
        found,
        phrases=(*found.phrases, *phrases),
        directions=np.vstack([found.directions, *directions]),
        as_names=np.vstack([found.as_names, *as_names]),
        answer_of=np.append(found.answer_of, answer_of),
    )
