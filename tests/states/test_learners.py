import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.utils.estimator_checks import check_estimator

from eigenphrase.arrays import unit
from eigenphrase.states.auto import AutoClassifier
from eigenphrase.states.bvm import BasisVectorMetric
from eigenphrase.states.kernel_ridge import KernelRidge
from eigenphrase.states.methods import METHODS, make_learner, method_named
from tests.states.planted import World


@pytest.fixture(params=list(METHODS))
def learner(request):
    return make_learner(request.param, **({"epochs": 50} if request.param == "bvm" else {}))


def mean_accuracy(make, counts, noise=0.6):
    scores = []
    for seed in range(20):
        world = World(4, noise, seed)
        learner, (vectors, labels) = make(world).fit(*world.sample(counts)), world.sample(50)
        scores.append(balanced_accuracy_score(labels, learner.predict(vectors)))
    return np.mean(scores)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_learner_passes_scikit_learns_estimator_checks(learner):
    check_estimator(learner)


@pytest.mark.parametrize("states", [2, 4])
def test_learner_finds_planted_states(learner, states):
    world = World(states, noise=0.15)
    assert learner.fit(*world.sample(20)).score(*world.sample(30)) > 0.9


def test_learner_works_from_one_example_a_state(learner):
    vectors, labels = World().sample(1)
    assert np.isfinite(learner.fit(vectors, labels).scores(vectors)).all()


@pytest.mark.parametrize("typed", ["Naive Bayes", "naive_bayes", " naive "])
def test_a_method_may_be_typed_loosely(typed):
    assert method_named(typed) == "naive-bayes"


def test_bvm_starts_at_the_state_means_and_lowers_its_loss():
    vectors, labels = World().sample(10)
    bvm = BasisVectorMetric().fit(vectors, labels)
    assert np.allclose(bvm.initial_basis_, unit(vectors.reshape(3, 10, -1).mean(axis=1)), atol=1e-6)
    assert np.allclose(np.linalg.norm(bvm.basis_, axis=1), 1)
    assert len(bvm.loss_curve_) == 1000
    assert bvm.loss_curve_[-1] < bvm.loss_curve_[0] / 2
    assert np.allclose(bvm.scores(vectors), vectors @ bvm.basis_.T, atol=1e-6)


@pytest.mark.parametrize("count", [5, 40])
def test_bvm_trains_as_pytorchs_adam_does(count):
    torch = pytest.importorskip("torch")
    vectors, labels = World().sample(count)
    bvm = BasisVectorMetric(epochs=60).fit(vectors, labels)
    examples, targets = torch.tensor(unit(vectors.astype(float))), torch.tensor(np.eye(3)[labels])
    basis, losses = torch.tensor(bvm.initial_basis_, requires_grad=True), []
    adam = torch.optim.Adam([basis])
    for _ in range(60):
        adam.zero_grad()
        loss = ((examples @ torch.nn.functional.normalize(basis).T - targets) ** 2).mean()
        loss.backward()
        adam.step()
        losses.append(loss.item())
    assert np.allclose(bvm.loss_curve_, losses)
    assert np.allclose(bvm.basis_, unit(basis.detach().numpy()))


@pytest.mark.parametrize("seed", range(3))
def test_held_out_errors_equal_those_of_refitting(seed):
    random = np.random.default_rng(seed)
    points, targets, folds = random.normal(size=(12, 5)), random.normal(size=(12, 3)), np.arange(12) % 4
    kernel = np.exp(points @ points.T / 5)
    quick = KernelRidge.nystrom(kernel, np.arange(12)).held_out_errors(targets, 0.1, folds)
    for fold in range(4):
        out = folds == fold
        coefficients = np.linalg.solve(kernel[~out][:, ~out] + 0.1 * np.eye(9), targets[~out])
        assert np.allclose(quick[out], targets[out] - kernel[out][:, ~out] @ coefficients)


def test_true_names_help_most_with_one_example():
    named = mean_accuracy(lambda world: AutoClassifier(world.directions), 1)
    assert named > mean_accuracy(lambda _: AutoClassifier(), 1) + 0.15


def test_names_that_mean_nothing_do_no_harm():
    nonsense = mean_accuracy(lambda world: AutoClassifier(world.random.normal(size=(4, 48))), 1)
    assert nonsense > mean_accuracy(lambda _: AutoClassifier(), 1) - 0.03


def test_the_examples_overrule_swapped_names():
    world = World(noise=0.2)
    auto = AutoClassifier(world.directions[[1, 2, 0]]).fit(*world.sample(3))
    assert auto.trust_ < 0.05
    assert auto.score(*world.sample(30)) > 0.95


def test_more_examples_of_some_states_do_not_drown_the_others():
    uneven = mean_accuracy(lambda _: AutoClassifier(), [3, 60, 3, 60])
    assert uneven > mean_accuracy(lambda _: AutoClassifier(), 3)


@pytest.mark.parametrize("noise", [0.5, 1.2])
def test_confidence_is_the_share_of_right_answers(noise):
    gaps = []
    for seed in range(8):
        world = World(4, noise, seed)
        auto, (vectors, labels) = AutoClassifier().fit(*world.sample(20)), world.sample(200)
        gaps.append(auto.predict_proba(vectors).max(axis=1).mean() - auto.score(vectors, labels))
    assert abs(np.mean(gaps)) < 0.05


def test_few_landmarks_stand_in_for_many_examples():
    world = World(5, noise=0.6)
    examples, test = world.sample(100), world.sample(200)
    few, every = (AutoClassifier(landmarks=count).fit(*examples) for count in (100, 500))
    assert len(few.scorer_.landmarks) == 100
    assert few.score(*test) > every.score(*test) - 0.02


def test_identical_examples_give_even_odds():
    vectors = np.tile(World().shared, (4, 1))
    assert np.allclose(AutoClassifier().fit(vectors, [0, 0, 1, 1]).predict_proba(vectors), 0.5)
