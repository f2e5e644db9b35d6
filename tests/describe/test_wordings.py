"""On planted photos whose first coordinate is "red", with a model that reads one wording as it is told to."""

import numpy as np
import pytest

from eigenphrase.phrases.candidates import Candidate, Candidates
from eigenphrase.phrases.truth import trust
from eigenphrase.phrases.wordings import other_wordings

RED, OTHER = np.eye(8)[:2]
CANDIDATES = Candidates((Candidate("red", "red car"),), RED[None], RED[None], RED[None])


def reader(bare_word):
    return lambda texts: np.array([bare_word if text == "red" else RED * ("red" in text) for text in texts])


@pytest.fixture(params=range(4))
def photos(request):
    return np.random.default_rng(request.param).normal(size=(200, 8)) * 0.05


def test_a_wording_that_ranks_the_photos_alike_is_offered(photos):
    near = 0.96 * RED + 0.28 * OTHER
    columns, directions = other_wordings(photos, CANDIDATES, [0], "car", reader(near))
    assert not columns.any()
    assert np.isclose(directions, near).all(axis=1).any()


def test_a_wording_that_means_something_else_is_not(photos):
    _, directions = other_wordings(photos, CANDIDATES, [0], "car", reader(0.9 * OTHER - 0.4 * RED))
    np.testing.assert_allclose(directions, np.tile(RED, (20, 1)))


def test_a_wording_whose_highest_photos_lack_the_phrase_is_not_trusted(photos):
    red = photos[:, :1]
    assert trust(photos, RED[None], red, red) == 1
    assert trust(photos, RED[None], red, red, ranking=photos[:, 1:2] - red) == 0
