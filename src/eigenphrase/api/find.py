"""`find`: the photos that show a text, or are like some examples."""

import functools

import numpy as np

from eigenphrase.api.describe import gather_for_words, tidy
from eigenphrase.arrays import Matrix
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.errors import InputError
from eigenphrase.gathering import Photos, gather
from eigenphrase.phrases.matching import match_examples, match_text
from eigenphrase.results.matches import Matches
from eigenphrase.vocabulary.vectors import text_vectors


def find(
    photos: Photos,
    text: str | None = None,
    *,
    like: Photos = (),
    above: float = 0.5,
    model: ModelLike = None,
) -> Matches:
    """The `photos` that show `text`, or are like the examples in `like`, or both; the likeliest first.

    A photo matches if its probability is over `above`, so the list is empty where none shows the thing.
    """
    if not isinstance(text, str | None):
        raise InputError("`text` is one string: call find once for each thing")
    text, has_examples = tidy(text or ""), not (isinstance(like, list | tuple) and len(like) == 0)
    if not text and not has_examples:
        raise InputError("say what to find: give a text, or an example with `like`")
    if not 0 <= above < 1:
        raise InputError(f"`above` is a probability from 0 to below 1, such as 0.5, not {above:g}")

    if text:
        embeddings, encoder = gather_for_words(photos, model, "all")
        probabilities = match_text(embeddings.vectors, text, functools.partial(text_vectors, encoder=encoder))
    else:
        embeddings = gather(photos, model)
        probabilities = np.ones(len(embeddings), np.float32)
    if has_examples:
        probabilities = probabilities * match_examples(embeddings.vectors, _examples(like, embeddings, model))
    return Matches(text or None, has_examples, above, embeddings, probabilities)


def _examples(like: Photos, among: Embeddings, model: ModelLike) -> Matrix:
    examples = gather(like, load_encoder(model, among.backbone, by="the embeddings file"))
    if examples.skipped:
        raise InputError(f"cannot read the example {examples.skipped[0].path}: {examples.skipped[0].reason}")
    return examples.vectors[:]
