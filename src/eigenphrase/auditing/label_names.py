"""A data set's labels as words that the model can read."""

import re
from collections.abc import Sequence

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Mask, unit
from eigenphrase.phrases.candidates import Candidate, Candidates
from eigenphrase.vocabulary.terms import ANYTHING, ancestors, singulars, subject_text, subjects

_YES, _NO = ("true", "yes", "1"), ("false", "no", "0", "-1")
_STEM, _FILLERS = 5, {"a", "an", "the", "with", "in", "on", "of", "weari", "no", "not"}
# The cosine between a label's words and a phrase's from which the phrase is part of the label's meaning.
_IMPLIED = 0.3
_MOST, _HARDLY_ANY = 0.85, 0.03


def label_texts(column: str, values: Sequence[object]) -> list[str]:
    """Each label's words, or "". A yes borrows the column's, so Blond_Hair gives "blond hair"."""
    answers = [str(value).lower() for value in values]
    if len(values) == 2 and all(answer in _YES + _NO for answer in answers):
        return [_words(column) if answer in _YES and column.lower() != "label" else "" for answer in answers]
    return [_words(str(value)) for value in values]


def _words(name: str) -> str:
    """Without codes: "n02085620-Chihuahua" gives "chihuahua", and "012.RiverLake" "river lake"."""
    tokens = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return " ".join(token for token in tokens if token.isalpha()).lower()


def restating(
    labels: Indices, texts: Sequence[str], candidates: Candidates, shown: Mask, embed_texts: EmbedTexts
) -> Mask:
    """(labels, m): whether each candidate phrase only says a label again, or a part of what it means.

    `shown` (n, m) says which photos show each phrase.
    """
    phrases, restates = candidates.phrases, np.zeros((len(texts), len(candidates.phrases)), bool)
    names = {
        label: name
        for label in np.unique(labels).tolist()
        if (name := texts[label] or _subject_of(labels == label, phrases, shown))
    }
    if not (names and phrases):
        return restates
    meanings = embed_texts([subject_text(name) for name in (*names.values(), ANYTHING)])
    contrasts = meanings[:-1] - (meanings[:-1].mean(axis=0) if len(names) > 1 else meanings[-1])
    cosines = unit(contrasts) @ unit(candidates.directions - candidates.directions.mean(axis=0)).T
    for (label, name), likeness in zip(names.items(), cosines, strict=True):
        is_named = np.array([_shares_words(name, phrase.term) for phrase in phrases])
        above = frozenset[str]().union(*map(ancestors, singulars(name)))
        is_implied = np.array([any(above & {*singulars(w)} for w in one.term.split()) for one in phrases])
        restates[label] |= is_named | is_implied | (likeness > _IMPLIED)
        # Where "blond" is a label, "black hair" is what the others are called. Likewise "lynx" beside "cat".
        for question in {_question(phrases[column]) for column in np.flatnonzero(is_named)} - {None}:
            restates |= [_question(phrase) == question for phrase in phrases]
    return restates


def _subject_of(own: Mask, phrases: Sequence[Candidate], shown: Mask) -> str:
    """For a label that is only a code, the subject that most of its photos show and hardly any others do."""
    rates = shown[own].mean(axis=0) * (shown[~own].mean(axis=0) <= _HARDLY_ANY)
    rates *= [phrase.subject is not None for phrase in phrases]
    return phrases[int(rates.argmax())].term if rates.max() >= _MOST else ""


def _shares_words(name: str, term: str) -> bool:
    """Whether one says all that the other does, or is a kind of it. Stems match "blonde" to "blond hair"."""
    first, second = (
        {word.removesuffix("s")[:_STEM] for word in text.split()} - _FILLERS for text in (name, term)
    )
    nouns = set(singulars(name))
    is_kind = bool(nouns & ancestors(term)) or any(term in ancestors(noun) for noun in nouns)
    return is_kind or (bool(first and second) and (first <= second or second <= first))


def _question(phrase: Candidate) -> str | None:
    """What a phrase answers: its facet, or its kind of subject. A person may be a doctor and a man too."""
    if phrase.subject is None:
        return phrase.section
    kind = subjects()[phrase.term].kind
    return None if kind == "person" else f"kind {kind}"
