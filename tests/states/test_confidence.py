"""Right, or unsure: how the answers' confidence follows the evidence."""

import io

import numpy as np
import pytest
from PIL import Image

import eigenphrase
from eigenphrase.arrays import unit
from eigenphrase.encoders.features import Features
from eigenphrase.report.states_text import states_text
from eigenphrase.states.copies import first_copies
from eigenphrase.states.novelty import novelty_limit
from eigenphrase.states.similarity import Neighbours, patterns
from tests.fakes import PixelEncoder
from tests.states.planted import World, garage, stored


def learn(examples, **options):
    return eigenphrase.learn(examples, model=PixelEncoder(), **options)


def test_confidence_falls_with_fewer_examples():
    def confidence(count):
        worlds = [World(noise=0.4, seed=seed) for seed in range(6)]
        return np.mean([learn(w.stored(count)).probabilities(w.sample(30)[0]).max(axis=1) for w in worlds])

    assert confidence(1) < confidence(3) < confidence(20)


def test_confidence_falls_and_novelty_rises_with_distance():
    world = World(noise=0.2)
    learned, (near, _) = learn(world.stored(10)), world.sample(30)
    away = unit(world.random.normal(size=near.shape))
    found = [learned.classify(stored(unit(near + step * away))) for step in (0, 0.3, 0.6, 2)]
    assert np.all(np.diff([one.confidence.mean() for one in found]) < 0)
    assert np.all(np.diff([one.novelty.mean() for one in found]) > 0)
    assert np.array_equal(found[2].familiar, found[2].novelty <= 1)


@pytest.mark.parametrize("count", [1, 2, 3, 20])
def test_few_answers_are_sure_and_wrong(count):
    wrong = []
    for seed in range(10):
        world = World(noise=0.6, seed=seed)
        learned, (vectors, labels) = learn(world.stored(count)), world.sample(50)
        found = learned.classify(stored(vectors))
        wrong.append(np.mean((found.confidence >= 0.9) & (found.best != labels)))
    assert np.mean(wrong) <= 0.01


@pytest.mark.parametrize("noise", [0.6, 1.2, 2.5])
def test_on_photos_like_the_examples_confidence_is_the_share_that_is_right(noise):
    gaps = []
    for seed in range(5):
        world = World(5, noise=noise, seed=seed)
        learned, (vectors, labels) = learn(world.stored(20)), world.sample(50)
        found = learned.probabilities(vectors)
        assert np.allclose(found.sum(axis=1), 1) and found.min() >= 0
        gaps.append(np.mean(found.argmax(axis=1) == labels) - found.max(axis=1).mean())
    assert abs(np.mean(gaps)) < 0.05


@pytest.mark.parametrize("noise", [0.02, 1])
def test_the_cosines_that_come_with_the_scores_are_those_to_the_examples(noise):
    world = World(noise=noise)
    judge, vectors = learn(world.stored(8)).plain, world.sample(10)[0]
    examples = judge.by_appearance.points
    assert judge.scorer.rests_on(examples) and not judge.scorer.rests_on(examples[::-1])
    scores, cosines = judge.scorer.with_cosines(vectors, examples)
    assert np.allclose(cosines, vectors @ examples.T, atol=1e-6) and np.allclose(
        scores, judge.scorer(vectors)
    )


def test_many_stored_rows_get_the_answers_that_each_gets_alone():
    world = World(noise=0.6)
    learned, vectors = learn(world.stored(5)), world.sample(7000)[0]
    alone = learned.probabilities(vectors).max(axis=1) * learned.familiar(vectors)
    assert np.allclose(learned.classify(stored(vectors)).confidence, alone, atol=1e-4)


def test_one_example_makes_sure_only_of_a_photo_that_is_nearly_the_same():
    world = World(2, noise=0.1)
    examples = world.stored(1)
    first, second = examples.vectors
    beyond = unit(first + 3 * (first - second))
    same, far = learn(examples).probabilities(np.stack([first, beyond]))[:, 0]
    assert same > 0.9 > far > 0.5


def test_a_state_that_was_never_taught_is_seldom_given_a_known_one_surely():
    sure = []
    for seed in range(10):
        world = World(4, noise=0.3, seed=seed)
        learned = learn(world.stored([10, 10, 10, 0]))
        sure.append(np.mean(learned.classify(stored(world.sample([0, 0, 0, 50])[0])).confidence >= 0.9))
    assert np.mean(sure) <= 0.1


@pytest.mark.parametrize("counts", [1, 5, [1, 200, 200]])
@pytest.mark.parametrize("noise", [0.05, 0.6])
def test_photos_like_the_examples_are_familiar_and_others_not(counts, noise):
    world = World(noise=noise)
    learned = learn(world.stored(counts))
    assert learned.familiar(world.sample(100)[0]).mean() > 0.97
    assert learned.familiar(World(seed=1).sample(100)[0]).mean() < 0.05


@pytest.mark.parametrize(("states", "noise"), [(2, 0.75), (5, 1.2)])
def test_single_examples_of_a_varied_thing_know_their_kind(states, noise):
    world = World(states, noise, width=400)
    learned = learn(world.stored(1))
    assert learned.familiar(world.sample(50)[0]).mean() > 0.97
    assert learned.familiar(World(seed=1, width=400).sample(50)[0]).mean() < 0.05


def test_the_novelty_limit_is_a_prediction_bound_between_a_half_and_a_ceiling():
    random, company = np.random.default_rng(0), np.ones(200, bool)
    assert novelty_limit(random.uniform(0.01, 0.02, 200), company) == 0.5
    varied = 1 / (1 + np.exp(random.normal(0, 0.2, 20_000)))
    assert 0 < np.mean(varied > novelty_limit(varied[:200], company)) < 0.005
    assert novelty_limit(np.array([0.6, 0.6]), ~company[:2]) == pytest.approx(1.5 * 2.5 / (1 + 1.5 * 2.5))


@pytest.mark.parametrize("method", ["auto", "bvm"])
def test_examples_that_are_there_twice_count_once(method):
    world = World(2, noise=3)
    once = world.stored(6)
    twice = stored(np.tile(once.vectors, (2, 1)), [*once.paths, *(f"{path}.copy.png" for path in once.paths)])
    single, double = learn(once, method=method), learn(twice, method=method)
    vectors = world.sample(10)[0]
    assert double.accuracy == single.accuracy < 1
    assert double.confusions == single.confusions
    assert np.allclose(double.probabilities(vectors), single.probabilities(vectors))
    assert (double.counts, double.to_dict()["copies"]) == ({"a": 12, "b": 12}, 12)
    assert "12 near-copies" in states_text(double)


def test_a_photo_that_was_shrunk_and_saved_again_is_a_copy():
    def saved_again(photo):
        photo.resize((96, 96)).save(file := io.BytesIO(), "JPEG", quality=70)
        return file.getvalue()

    photos = {state: garage(state) for state in ("open", "closed")}
    learned = eigenphrase.learn({state: [photo, saved_again(photo)] for state, photo in photos.items()})
    assert learned.distinct.tolist() == [True, False, True, False]
    assert learned.accuracy is None


def test_copies_are_found_across_blocks_but_not_across_states_or_along_a_drift():
    def copies(points, labels):
        return first_copies(Features(points, points), labels)

    random = np.random.default_rng(0)
    points = random.normal(size=(3000, 32)).astype(np.float32)
    found = copies(np.tile(points, (2, 1)), np.zeros(6000, int))
    assert np.mean(found == np.tile(np.arange(3000), 2)) > 0.999
    assert copies(points[[0, 0]], np.arange(2)).tolist() == [0, 1]
    drift = points[0] + np.linspace(0, 1, 200)[:, None] * points[1]
    assert 10 < len(set(copies(drift, np.zeros(200, int)))) < 50


def test_patterns_match_in_other_light_and_from_a_nudged_camera():
    def pattern(*photos):
        small = [np.asarray(photo.resize((16, 16), Image.Resampling.BOX), np.float32) for photo in photos]
        return patterns(np.reshape(small, (len(photos), -1)))

    examples = Neighbours(pattern(garage("closed"), garage("open")), np.arange(2), are_patterns=True)
    for photo in garage("open", night=True), garage("open", nudge=5):
        closed, opened = examples(pattern(photo))[0]
        assert opened > 0.9 > 0.6 > closed
    assert np.abs(examples(pattern(Image.new("RGB", (16, 16))))).max() < 0.01


def test_a_door_taught_by_day_is_right_at_night_and_another_scene_is_unknown(scenes):
    learned = eigenphrase.learn({s: [garage(s, seed) for seed in range(3)] for s in ("closed", "open")})
    truth = ["closed", "open"] * 2
    night = [garage(state, seed, night=True) for seed, state in enumerate(truth, 3)]
    assert learned.classify([*night, scenes[0].image]).states == [*truth, None]


def test_the_least_certain_answers_leave_out_the_unknown():
    world = World(noise=0.1)
    learned, (easy, _) = learn(world.stored(5)), world.sample(1)
    photos = stored(np.vstack([easy, -easy[0], unit(easy[0] + easy[1])]))
    assert learned.classify(photos).least_certain(1).tolist() == [4]
