"""The probability that each photo shows a text, or is like an example."""

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix, Rows, Vector, chunks, project, sigmoid, unit
from eigenphrase.encoders.embeddings import SomeRows
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.copies import distinct_rows
from eigenphrase.phrases.evidence import example_log_odds
from eigenphrase.phrases.queries import alternatives_of, parts_of
from eigenphrase.phrases.signs import FULL_END
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.truth import Hearing

_SAMPLE, _NEIGHBOURS = 1000, 5
_ALL_WEIGHED, _MAY_MATCH = 2500, 0.15
# Photos of one scene differ by about this cosine distance. No set counts as less varied.
_ONE_SCENE = 0.02


def match_text(photos: Rows, text: str, embed_texts: EmbedTexts) -> Vector:
    """For each of the (n, d) `photos`, the probability that it shows `text`."""
    if not (parts := parts_of(text)):
        return _match_whole(photos, text, embed_texts)
    if not parts.subject:
        return 1 - _match_whole(photos, parts.detail, embed_texts)
    probabilities = match_text(photos, parts.subject, embed_texts)
    rows = np.flatnonzero(probabilities > 0.5)
    among = SomeRows(photos, rows)
    detail = _match_whole(among, parts.detail, embed_texts) if len(rows) else probabilities[rows]
    if parts.negated:
        detail = 1 - detail
    else:
        whole = _match_whole(photos, text, embed_texts)
        # Among photos of sport few are named "man", though many show one.
        if not len(rows) or 2 * (whole[rows] > 0.5).sum() < (whole > 0.5).sum():
            return whole
        # A detail that goes without saying, as "outdoors" of horses, stands out in none of the photos.
        if detail.max() <= 0.5 and np.median(_match_whole(among, text, embed_texts)) > 0.5:
            return whole
    probabilities[rows] = np.minimum(probabilities[rows], detail)
    return probabilities


def _match_whole(photos: Rows, text: str, embed_texts: EmbedTexts) -> Vector:
    if options := alternatives_of(text):
        return np.asarray(np.max([_match_whole(photos, one, embed_texts) for one in options], axis=0))
    rows = distinct_rows(photos, _SAMPLE)[0]
    sample = photos[rows]
    candidates = find_candidates(
        sample, find_theme(sample, embed_texts), embed_texts, [text], only_words=True
    )
    # A rare thing would be taken to be absent if the sample missed it, or had only one of its near-copies.
    scores = project(photos, candidates.directions + candidates.as_names)[:, 0]
    sample = photos[np.union1d(rows, np.argsort(-scores)[:FULL_END])]
    hearing = Hearing(sample, candidates)
    if len(photos) <= _ALL_WEIGHED:
        return sigmoid(hearing.evidence_of(photos)[:, 0])
    # Weighing a photo takes its cosine to every subject. Those far below any that may match are spared that.
    known, of_sample = sigmoid(hearing.evidence()[:, 0]), hearing.signs.scores[:, 0]
    least = of_sample[known >= min(_MAY_MATCH, known.max())].min() - of_sample.std() / 4
    probabilities = np.full(len(photos), known.min())
    rows = np.flatnonzero(project(photos, hearing.signs.yardstick.directions)[:, 0] >= least)
    for part in np.array_split(rows, 1 + len(rows) // _ALL_WEIGHED):
        probabilities[part] = sigmoid(hearing.evidence_of(photos[part])[:, 0])
    return probabilities


def match_examples(photos: Rows, examples: Matrix) -> Vector:
    """For each of the (n, d) `photos`, the probability that it is like one of the (e, d) `examples`."""
    sample = photos[distinct_rows(photos, _SAMPLE)[0]]
    best = [example_log_odds(example_signs(chunk, examples, sample)).max(axis=1) for chunk in chunks(photos)]
    return sigmoid(np.concatenate(best))


def example_signs(photos: Matrix, examples: Matrix, sample: Matrix) -> dict[str, Matrix]:
    """(n, e) each: how near `photos` are to the examples, by the standards of the set that `sample` is of."""
    mean, distances, of_sample = sample.mean(axis=0), 1 - photos @ examples.T, 1 - sample @ examples.T
    usual = max(1 - float(mean @ mean), _ONE_SCENE)
    nearest = np.quantile(of_sample, 0.05, axis=0)

    # An example is one photo of its kind; with its nearest neighbours it stands better for the kind.
    neighbours = np.argsort(of_sample, axis=0, kind="stable")[:_NEIGHBOURS]
    kind = unit(unit(examples - mean) + unit(sample - mean)[neighbours].mean(axis=0))
    as_kind = unit(photos - mean) @ kind.T

    def relative(distance: Matrix) -> Matrix:
        return np.broadcast_to(np.log(distance.clip(min=0) / usual + 0.05), distances.shape)

    return {
        "distance of nearest": relative(nearest),
        "distance of mean": relative(of_sample.mean(axis=0)),
        "standard score": ((of_sample.mean(axis=0) - distances) / (of_sample.std(axis=0) + usual / 20)).clip(
            -6, 6
        ),
        "cosine to kind": as_kind,
        "centred cosine": unit(photos - mean) @ unit(examples - mean).T,
    }
