import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

from eigenphrase.arrays import unit
from eigenphrase.phrases.bursts import find_bursts
from eigenphrase.phrases.differences import plan_trial
from eigenphrase.phrases.separation import auc
from eigenphrase.phrases.significance import _kernel_ridge, least_p_value, phrase_p_values, wordless_test


def halves(count):
    return np.arange(count) < count // 2, np.arange(count) % 3


def cloud(draw, count, spread=0.6):
    return unit(np.eye(64)[0] + spread * unit(draw.normal(size=(count, 64)))).astype(np.float32)


def in_bursts(draw, photos, frames, jitter=0.15):
    repeated = np.repeat(photos, frames, axis=0)
    return unit(repeated + jitter * unit(draw.normal(size=repeated.shape))).astype(np.float32)


@pytest.mark.parametrize("seed", range(3))
def test_auc_is_scikit_learns_even_with_ties(seed):
    draw = np.random.default_rng(seed)
    scores, side = draw.integers(5, size=(50, 4)).astype(float), draw.random(50) < 0.3
    assert auc(scores, side) == pytest.approx([roc_auc_score(side, column) for column in scores.T])


def test_among_hundreds_of_idle_phrases_one_seldom_passes():
    draw, (side, parts) = np.random.default_rng(0), halves(120)
    idle = (draw.normal(size=(120, 200)) for _ in range(60))
    assert sum(phrase_p_values(scores, scores > 1, side, parts).min() <= 0.05 for scores in idle) <= 3


def test_a_shifted_phrase_passes_alone_and_only_for_its_side():
    side, parts = halves(200)
    scores = np.random.default_rng(0).normal(size=(200, 100))
    scores[side, 7] += 1.2
    assert np.flatnonzero(phrase_p_values(scores, scores > 1, side, parts) <= 0.05).tolist() == [7]
    assert phrase_p_values(scores, scores > 1, ~side, parts)[7] == 1


def test_a_phrase_shown_by_two_photos_in_a_hundred_is_found():
    side, parts = halves(4000)
    scores = np.random.default_rng(0).normal(size=(4000, 20))
    scores[:40, 3] = 6
    assert phrase_p_values(scores, scores > 4, side, parts)[3] < 1e-4


def test_a_difference_seen_only_where_it_was_chosen_does_not_pass():
    side, parts = halves(300)
    scores = np.repeat(np.random.default_rng(0).normal(size=(150, 1))[None], 2, axis=0).reshape(300, 1)
    scores[side & (parts == 0)] += 10
    scores[side & (parts != 0)] -= 10
    assert phrase_p_values(scores, scores > 5, side, parts)[0] > 0.05


def test_the_least_p_value_is_what_a_perfect_phrase_gets():
    side, parts = halves(18)
    scores = -np.arange(18.0)[:, None]
    reached = phrase_p_values(scores, side[:, None], side, parts)[0]
    assert reached == pytest.approx(least_p_value(side, parts))


def test_a_set_that_is_only_less_varied_differs():
    draw = np.random.default_rng(0)
    p_value, separation, _ = wordless_test(np.vstack([cloud(draw, 90, 0.4), cloud(draw, 90)]), *halves(180))
    assert p_value < 1e-4
    assert separation > 0.8


def test_bursts_are_found_and_other_photos_left_alone():
    draw = np.random.default_rng(0)
    photos = np.vstack([in_bursts(draw, cloud(draw, 20), 5, jitter=0.3), cloud(draw, 50)])
    bursts = find_bursts(photos, np.arange(150) % 2 == 0)
    assert (bursts[:100].reshape(20, 5) == bursts[:100:5, None]).all()
    assert len(set(bursts)) == 70


def test_bursts_do_not_depend_on_the_scale_of_the_cosines():
    draw = np.random.default_rng(0)
    photos = np.vstack([in_bursts(draw, cloud(draw, 20, 3), 5, jitter=0.5), cloud(draw, 50, 3)])
    for offset in (0, 3):  # what all vectors share draws their cosines together
        assert len(set(find_bursts(unit(np.hstack([photos, np.full((150, 1), offset)])), None))) == 70


def test_a_side_that_hardly_varies_is_not_one_burst_beside_a_varied_one():
    draw = np.random.default_rng(0)
    photos = np.vstack([cloud(draw, 40, 0.2), cloud(draw, 40, 2)])
    assert len(set(find_bursts(photos, halves(80)[0]))) == 80


def test_the_classifier_is_scikit_learns_kernel_ridge():
    draw, side = np.random.default_rng(0), np.arange(40) < 10
    photos, others = cloud(draw, 40), cloud(draw, 5)
    ridge = KernelRidge(kernel="rbf", gamma=0.5 / (1 - np.square(photos.mean(axis=0)).sum()))
    expected = ridge.fit(photos, 2.0 * side - 1, np.where(side, 2, 2 / 3)).predict(others)
    assert _kernel_ridge(photos, side, others) == pytest.approx(expected, abs=1e-4)


def test_a_slow_pan_is_one_burst():
    draw, turn = np.random.default_rng(0), np.linspace(0, 1, 30)[:, None]
    pan = np.cos(turn) * np.eye(64)[1] + np.sin(turn) * np.eye(64)[2]
    assert len(set(find_bursts(np.vstack([pan, cloud(draw, 30)]), halves(60)[0])[:30])) == 1


def test_a_burst_on_both_sides_is_never_split_between_choosing_and_testing():
    draw = np.random.default_rng(0)
    photos, side = in_bursts(draw, cloud(draw, 30), 4), np.arange(120) % 2 == 0
    trial = plan_trial(photos, side, find_bursts(photos, side))
    assert len(trial.rows) == 60
    assert len(set(zip(trial.rows // 4, trial.parts, strict=True))) == 30
    assert np.bincount(trial.parts).tolist() == [20, 20, 20]


def test_bursts_raise_no_false_alarms_though_they_would_if_each_frame_counted():
    draw, (side, parts) = np.random.default_rng(0), halves(180)
    counted_once = each_counted = 0
    for _ in range(30):
        photos = in_bursts(draw, cloud(draw, 30), 6)
        trial = plan_trial(photos, side, find_bursts(photos, side))
        counted_once += wordless_test(photos[trial.rows], trial.in_a, trial.parts)[0] <= 0.05
        each_counted += wordless_test(photos, side, parts)[0] <= 0.05
    assert counted_once <= 2
    assert each_counted == 30
