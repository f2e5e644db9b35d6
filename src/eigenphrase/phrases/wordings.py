"""Other ways of saying a phrase. The model reads each a little differently, and one fits a given set best."""

from collections.abc import Sequence

import numpy as np

from eigenphrase.arrays import EmbedTexts, Indices, Matrix, unit
from eigenphrase.phrases.candidates import Candidate, Candidates
from eigenphrase.vocabulary.terms import with_article

# Under this correlation with the usual wording's scores, a wording has come to mean something else.
_SAME_MEANING = 0.8


def other_wordings(
    photos: Matrix, candidates: Candidates, columns: Sequence[int], context: str, embed_texts: EmbedTexts
) -> tuple[Indices, Matrix]:
    """Readings of the phrases in `columns` that rank the `photos` as they do: their columns and directions.

    A reading is one wording, or the mean of two.
    """
    texts = np.array([_wordings(candidates.phrases[column], context) for column in columns])
    vectors = embed_texts(texts.ravel().tolist()).reshape(*texts.shape, -1)
    own = candidates.directions[columns, None]
    worded = unit(np.hstack([own, vectors[:, :, 0] - vectors[:, :, 1]]))
    worded *= np.linalg.norm(own, axis=2, keepdims=True)
    first, second = (places[1:] for places in np.triu_indices(worded.shape[1]))  # not the usual one alone
    directions = (worded[:, first] + worded[:, second]).reshape(-1, worded.shape[-1]) / 2
    sources = np.repeat(columns, len(first))
    centred = photos - photos.mean(axis=0)
    new, usual = centred @ directions.T, centred @ candidates.directions[sources].T
    lengths = np.linalg.norm(new, axis=0) * np.linalg.norm(usual, axis=0)
    alike = (new * usual).sum(axis=0) > _SAME_MEANING * lengths
    return sources[alike], directions[alike]


def _wordings(phrase: Candidate, context: str) -> list[tuple[str, str]]:
    """Each text, with the theme worded like it."""
    term, said = phrase.term, phrase.text.removeprefix("a photo of ")
    terse = term, f"{term} {context}", f"{context}, {term}", f"{context}: {term}"
    return [
        *((text, context) for text in terse),
        (f"{said}.", f"{context}."),
        (f"this is a photo of {said}.", f"this is a photo of {with_article(context)}."),
    ]
