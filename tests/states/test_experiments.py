import numpy as np

from benchmarks.state_tasks import TEST, Task
from benchmarks.states import calibration_error
from benchmarks.states_paper import adjective_across_nouns, read_photos, state_given_noun
from tests.fakes import PixelEncoder
from tests.states.planted import write_folders


def mit_states(root):
    big = {"ripe apple": "red", "unripe_apple": "green", "adj apple": "red", "ripe plum": "red"}
    write_folders(root / "images", big, 22)
    write_folders(root / "images", {"mouldy apple": "blue", "unripe plum": "green"}, 20)
    return read_photos(root, PixelEncoder())


def test_state_given_noun_drops_small_pairs_and_counts_single_states_apart(tmp_path):
    assert state_given_noun(mit_states(tmp_path), ["bvm", "cosine"]) == ({"apple": [1, 1]}, ["plum"])


def test_adjectives_are_learnt_across_nouns_without_the_bare_noun(tmp_path):
    photos = mit_states(tmp_path)
    assert set(photos.adjectives) == {"ripe", "unripe", "mouldy"}
    assert list(adjective_across_nouns(photos, ["bvm"])) == [("bvm", 1, 1)]


def test_a_draw_keeps_examples_out_of_the_test():
    labels = np.repeat([0, 1], [8, 12])
    train, test = Task("", TEST, None, (), labels.tolist()).draw(5, seed=0)
    assert np.bincount(labels[train]).tolist() == [5, 5]
    assert sorted([*train, *test]) == list(range(20))


def test_calibration_error_is_the_gap_within_each_bin():
    right, confidence = np.array([True, False, True, True]), np.array([0.95, 0.95, 0.55, 0.55])
    assert np.isclose(calibration_error(right, confidence), 0.45)
