"""Remembered scores are those that would be computed."""

import numpy as np

from eigenphrase.phrases.name_memory import recalled_scores, remembering
from eigenphrase.phrases.names import scores_of, summaries_of

NAMES, PHOTOS = np.split(np.random.default_rng(0).standard_normal((70, 16), np.float32), [50])


def test_each_photo_is_computed_once_and_only_while_remembering():
    computed = []

    def compute(photos):
        computed.append(len(photos))
        return photos @ NAMES.T

    with remembering(scores={}):
        for rows in [0, 1, 1, 2], [5, 2, 0], [1]:
            assert np.allclose(recalled_scores(PHOTOS[rows], compute), PHOTOS[rows] @ NAMES.T, atol=1e-5)
    recalled_scores(PHOTOS[:2], compute)
    assert computed == [3, 1, 2]


def test_summaries_outlast_the_block_and_keep_no_scores():
    kept, scores = {}, scores_of(PHOTOS, NAMES)
    expected = np.column_stack([scores.std(axis=1), scores.max(axis=1), scores.mean(axis=1)])
    for rows in slice(12), slice(8, None):
        with remembering(summaries=kept):
            assert np.allclose(summaries_of(PHOTOS[rows], NAMES), expected[rows], atol=1e-5)
    assert np.shape(list(kept.values())) == (20, 3)
