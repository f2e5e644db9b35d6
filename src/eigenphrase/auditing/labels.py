"""Wrong labels, by Bayes' rule: a label is the true one, or with some chance any other.

That chance, and how far to trust each classifier, are fitted to the set by maximum likelihood. So a set whose
labels cannot be told from its photos gets no findings, where a rule on the classifier alone would get many.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, stats

from eigenphrase.arrays import EmbedTexts, Indices, Mask, Matrix, Rows, Vector, sigmoid, softmax
from eigenphrase.auditing.fitted import constant
from eigenphrase.auditing.label_scores import KERNEL_UP_TO, Ridge, label_scores
from eigenphrase.auditing.neighbours import spread_rows
from eigenphrase.encoders.embeddings import SomeRows

FEWEST_OF_A_LABEL = 5
_ROUNDS = 3
_MOST_WRONG, _PLAINLY = 0.3, 0.95
_FITTED_ON, _EXAMPLES_TRIED = 20_000, 50


@dataclass(frozen=True)
class Doubt:
    row: int
    suggested: int
    probability: float
    example: int
    """A copy with the suggested label, or else a like photo that has it."""


def find_wrong_labels(
    vectors: Rows,
    labels: Indices,
    pictures: Indices,
    sound: Mask,
    texts: Sequence[str],
    embed_texts: EmbedTexts,
) -> list[Doubt]:
    """The surest first. Copies share a number in `pictures`; unlabelled and unsound photos are left out."""
    rows = np.flatnonzero((labels >= 0) & sound)
    if len(np.unique(labels[rows])) < 2:
        return []
    wrong, suggested = judge_labels(SomeRows(vectors, rows), labels[rows], pictures[rows], texts, embed_texts)
    # Of copies with different labels one must be wrong, however well it fits.
    keys, wanted = (pictures[rows] * len(texts) + some for some in (labels[rows], suggested))
    has_copy = np.isin(wanted, keys) & (wrong >= 0.5)
    copies = dict(
        zip(keys[held := np.isin(keys, wanted[has_copy])].tolist(), rows[held].tolist(), strict=True)
    )
    listed = np.flatnonzero(has_copy | (wrong > constant("wrong label above")))
    doubts = []
    for label in np.unique(suggested[listed]).tolist():
        own = np.flatnonzero(labels[rows] == label)
        # The surer half, so that the example is not itself a photo with a wrong label.
        others = rows[own[np.argsort(wrong[own], kind="stable")[: min(_EXAMPLES_TRIED, (len(own) + 1) // 2)]]]
        places = listed[suggested[listed] == label]
        examples = others[(vectors[rows[places]] @ vectors[others].T).argmax(axis=1)]
        doubts += [
            Doubt(row, label, float(probability), copies.get(pictures[row] * len(texts) + label, example))
            for row, probability, example in zip(
                rows[places].tolist(), wrong[places], examples.tolist(), strict=True
            )
        ]
    return sorted(doubts, key=lambda doubt: -doubt.probability)


def judge_labels(
    vectors: Rows, labels: Indices, pictures: Indices, texts: Sequence[str], embed_texts: EmbedTexts
) -> tuple[Vector, Indices]:
    """For each photo the probability that its label is wrong, and the likeliest label, were that so."""
    _, firsts, picture = np.unique(pictures, return_index=True, return_inverse=True)
    votes = sparse.csr_array(
        (1 / np.bincount(picture)[picture], (picture, labels)), (len(firsts), len(texts)), np.float32
    )
    counts = votes.sum(axis=0)
    names = embed_texts([f"a photo of {text}" for text in texts]) if all(texts) else None
    distinct = SomeRows(vectors, firsts)
    ridge, targets = Ridge.of(distinct), votes
    for _ in range(
        _ROUNDS if len(firsts) <= KERNEL_UP_TO else 1
    ):  # each learns from the last one's corrections
        candidates, scores = label_scores(distinct, ridge, targets, votes, names)
        given = votes[np.arange(len(firsts))[:, None], candidates].toarray()
        judged = (given * counts[candidates]).sum(axis=1) >= FEWEST_OF_A_LABEL
        posterior = _posterior(
            np.concatenate([scores, np.log(counts[candidates] + 1)[None]]), given, judged, len(texts)
        )
        places = np.repeat(np.arange(len(firsts)), candidates.shape[1])
        targets = sparse.csr_array((posterior.ravel(), (places, candidates.ravel())), votes.shape, np.float32)
    posterior, candidates = posterior[picture], candidates[picture]
    is_own = candidates == labels[:, None]
    # A label whose photos were all left out cannot be suggested: there is no example of it to show.
    others = np.where(is_own | (counts[candidates] == 0), -1, posterior)
    wrong = 1 - (posterior * is_own).sum(axis=1)
    # If most of a label's photos look wrong, it is likelier that the model cannot see what the label means.
    is_learnt = np.bincount(labels, wrong) <= np.bincount(labels) / 2
    is_alone = votes.max(axis=1).toarray()[picture] > 0.999
    wrong[~is_learnt[labels] & is_alone & (wrong < _PLAINLY)] = 0
    return wrong, candidates[np.arange(len(labels)), others.argmax(axis=1)]


def _posterior(scores: Matrix, given: Matrix, judged: Mask, labels: int) -> Matrix:
    """(n, c) probabilities of the candidates, from (s, n, c) `scores` and their shares of the votes."""

    def joint(parameters: Vector, scores: Matrix, given: Matrix) -> Matrix:
        noise = _MOST_WRONG * sigmoid(parameters[-1:])
        return softmax(np.tensordot(parameters[:-1], scores, 1)) * (
            given * (1 - noise) + (1 - given) * noise / (labels - 1)
        )

    def loss(parameters: Vector) -> float:
        prior = np.log((parameters[:-2].sum() + 1) / (steepness + 1)) ** 2 + 0.1 * (parameters[-1] + 1.5) ** 2
        return float(prior - np.log(joint(parameters, *sample).sum(axis=1)).sum())

    rows = np.flatnonzero(judged)[spread_rows(int(judged.sum()), _FITTED_ON)]
    if not len(rows):
        return given
    sample = scores[:, rows].astype(float), given[rows]
    steepness = _steepness(sample[0][1], sample[1])
    # The last score is the log of a label's count. Given more weight than a prior has, it would let rare
    # labels pass for mere noise.
    start, bounds = [*[2 / len(scores)] * len(scores), -1], [*[(0, 50)] * (len(scores) - 1), (0, 1), (-9, 4)]
    fits = joint(optimize.minimize(loss, start, method="L-BFGS-B", bounds=bounds).x, scores, given)
    # Too few photos have a rare label for its look to be learnt, and copies choose among their own labels.
    fits[~judged] = given[~judged]
    fits[(given.max(axis=1, keepdims=True) < 0.999) & (given == 0)] = 0
    return np.asarray(fits / fits.sum(axis=1, keepdims=True))


def _steepness(scores: Matrix, given: Matrix) -> float:
    """The weight that would make (n, c) `scores` log-odds if they were normal: their gap over their variance.

    Where classes lie far apart, a few wrong labels fit the data no better than a classifier that is a little
    unsure of every photo. The narrow spread of the scores is what tells the two apart.
    """
    own = (scores * given).sum(axis=1)
    gap = np.median(own) * scores.shape[1] / (scores.shape[1] - 1)
    return float(np.clip(gap / (stats.median_abs_deviation(own, scale="normal") ** 2 + 1e-6), 0, 30))
