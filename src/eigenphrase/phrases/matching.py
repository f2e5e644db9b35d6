"""The probability that each photo shows a text, or is like some examples."""

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix, Rows, Vector, project, sigmoid
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.truth import assess


def match_text(photos: Rows, text: str, embed_texts: EmbedTexts) -> Vector:
    """For each of the (n, d) `photos`, the probability that it shows `text`."""
    vectors = photos[:]
    candidates = find_candidates(vectors, find_theme(vectors, embed_texts), embed_texts, [text], exact=False)
    probabilities: Vector = assess(vectors, candidates).probabilities[:, -2:].max(axis=1)
    return probabilities


def match_examples(photos: Rows, examples: Matrix) -> Vector:
    """For each of the (n, d) `photos`, the probability that it shows what the (e, d) `examples` do."""
    similarity = project(photos, examples).mean(axis=1)
    return sigmoid(2 * ((similarity - similarity.mean()) / np.maximum(similarity.std(), 1e-6) - 1.5))
