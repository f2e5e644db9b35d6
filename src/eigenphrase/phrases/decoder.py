"""Textual-PCA as published (Hupert, Schwartz and Wolf 2022): a caption head steered word by word."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Matrix, Rows, Vector, project, unit
from eigenphrase.phrases.content_words import is_content_word
from eigenphrase.phrases.hypernyms import merge_through_hypernyms
from eigenphrase.phrases.measures import mean_and_covariance

Words = tuple[str, ...]
Head = Callable[[Words, int], Mapping[str, float]]
"""For the words so far and a number of tokens to consider, the probability of each next word."""
EmbedPhrases = Callable[[Sequence[Words]], Matrix]
"""Phrases to their unit vectors."""

_END = ""
_HERD = 5000


@dataclass(frozen=True)
class Decoding:
    """The constants of the decoder."""

    lambda_v: float = 5.0
    """The weight of the variance term."""
    lambda_o: float = 10.0
    """The weight of the orthogonality term."""
    language_weight: float = 0.25
    """The weight of the head's log-probability."""
    top_tokens: int = 12
    """How many tokens compete for each word of the average phrase."""
    candidates: int = 1000
    """How many tokens compete for the first word of a principal phrase."""
    later_candidates: int = 1000
    """The same for each later word."""
    phrase_length: int = 2
    """The most words in a phrase."""
    wordnet: bool = True
    """Whether the average phrase's words are merged into their hypernyms."""
    check_wordnet: bool = True
    """Whether a merged word must fit the photos as well as the head's own: "room" loses to "kitchen"."""
    distinct: bool = True
    """Whether a phrase is barred from starting as an earlier one did."""


@dataclass(frozen=True)
class GeneratedPhrase:
    words: Words
    """As generated, which is what was scored: ("red", "car")."""
    name: str
    """Without the average phrase's words: "red"."""
    vector: Vector


def average_phrase(
    photos: Rows, head: Head, read: EmbedPhrases, parents: Callable[[str], Collection[str]], options: Decoding
) -> Words:
    """The head's likeliest words once the specific ones are merged into general ones (§3.1)."""
    phrase: Words = ()
    for _ in range(options.phrase_length):
        words = head(phrase, options.top_tokens)
        own = {word: p for word, p in words.items() if is_content_word(word) and word not in phrase}
        merged = merge_through_hypernyms(own, parents) if options.wordnet else own
        merged = {word: p for word, p in merged.items() if word not in phrase}
        stops = [p for word, p in words.items() if not is_content_word(word)]
        if not merged or (phrase and max(stops, default=0) > max(merged.values())):
            break
        general, specific = ((*phrase, max(choices, key=choices.__getitem__)) for choices in (merged, own))
        phrase = general
        if options.check_wordnet and general != specific:
            general_fit, specific_fit = project(photos, read([general, specific])).mean(axis=0)
            phrase = general if general_fit >= specific_fit else specific
    return phrase


def principal_phrases(
    photos: Rows, average: Words, head: Head, read: EmbedPhrases, k: int, options: Decoding
) -> list[GeneratedPhrase]:
    """Up to `k` phrases, each word the best by likelihood + λv·V − λo·O (§3.2)."""
    openings = _choices(head((), options.candidates), barred=average)
    openings.pop(_END, None)
    if not openings:
        return []
    terms = Terms(photos, read([average])[0], read([(word,) for word in openings]))
    found: list[GeneratedPhrase] = []

    @functools.cache  # every phrase starts from the same openings
    def measure(phrases: tuple[Words, ...]) -> tuple[Matrix, Vector]:
        vectors = read(phrases)
        return vectors, terms.variance(vectors)

    def best(phrase: Words, choices: Mapping[str, float], taken: Collection[str] = ()) -> Words:
        longer = tuple((*phrase, word) if word else phrase for word in choices)
        vectors, variance = measure(longer)
        potential = (
            options.language_weight * np.log(np.maximum(list(choices.values()), 1e-30))
            + options.lambda_v * variance
            - options.lambda_o * terms.overlap(vectors, [one.vector for one in found])
        )
        return longer[int(np.where([word in taken for word in choices], -np.inf, potential).argmax())]

    while len(found) < (min(k, len(openings)) if options.distinct else k):
        phrase = best((), openings, [one.words[0] for one in found if options.distinct])
        while len(phrase) < options.phrase_length:
            choices = _choices(head(phrase, options.later_candidates), barred=phrase)
            if not choices or (longer := best(phrase, choices)) == phrase:
                break
            phrase = longer
        name = " ".join(word for word in phrase if word not in average)
        found.append(GeneratedPhrase(phrase, name, read([phrase])[0]))
    return found


class Terms:
    """V and O, in units that mean the same in any backbone's space and on any set.

    The paper's raw sums depend on the number of photos and on how tightly the backbone packs its texts.
    Here both are measured against the `openings`, the (n, d) vectors of the candidate first words.
    """

    def __init__(self, photos: Rows, average: Vector, openings: Matrix) -> None:
        _, self._covariance = mean_and_covariance(photos)
        self._average, self._centre = average, openings.mean(axis=0)
        self._most = max(float(self._spread(openings).max()), 1e-12)

    def variance(self, vectors: Matrix) -> Vector:
        """The photos' variance along each phrase minus the average phrase; the best opening has 1."""
        return self._spread(vectors) / self._most

    def overlap(self, vectors: Matrix, earlier: Sequence[Vector]) -> Vector:
        """Each phrase's summed squared cosines with the `earlier` ones, less what all texts share.

        Centring makes some cosines negative, and unsquared they would reward an opposite over a new axis.
        """
        if not earlier:
            return np.zeros(len(vectors))
        cosines = unit(vectors - self._centre) @ unit(np.stack(earlier) - self._centre).T
        return np.asarray((cosines**2).sum(axis=1))

    def _spread(self, vectors: Matrix) -> Vector:
        directions = unit(vectors - self._average)
        return np.asarray(((directions @ self._covariance) * directions).sum(axis=1))


def representative_rows(photos: Rows, count: int) -> list[int]:
    """`count` rows whose mean stays near the mean of all, by herding (Welling 2009)."""
    if count >= len(photos):
        return list(range(len(photos)))
    pool = np.linspace(0, len(photos) - 1, min(len(photos), max(count, _HERD))).round().astype(np.intp)
    centred = photos[pool] - photos[pool].mean(axis=0)
    lengths, gap = (centred**2).sum(axis=1), np.zeros_like(centred[0])
    chosen: list[int] = []
    for _ in range(count):
        distances = lengths + 2 * (centred @ gap)
        distances[chosen] = np.inf
        chosen.append(int(distances.argmin()))
        gap += centred[chosen[-1]]
    return [int(row) for row in pool[chosen]]


def _choices(words: Mapping[str, float], barred: Words) -> dict[str, float]:
    """The content words, and the end of the phrase for all the others, which would be dropped from it."""
    choices = {word: p for word, p in words.items() if is_content_word(word) and word not in barred}
    if stops := [p for word, p in words.items() if not is_content_word(word)]:
        choices[_END] = sum(stops)
    return choices
