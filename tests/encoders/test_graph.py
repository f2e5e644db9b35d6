"""The int8 products and the merging of tokens, each as a graph of its own."""

import numpy as np
import pytest

from eigenphrase.encoders.onnx.graph import Graph, _quantised
from eigenphrase.encoders.onnx.runtime import _start
from eigenphrase.encoders.onnx.token_merging import Patches

SEEDS = range(5)


def run(build, **inputs):
    g = Graph()
    outputs = build(g, *(g.input(name, np.float32, value.shape) for name, value in inputs.items()))
    session = _start(g.serialise({f"output{place}": value for place, value in enumerate(outputs)}))
    return session.run(None, {name: value.astype(np.float32) for name, value in inputs.items()})


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("tokens", [1, 7])
def test_the_highest_activations_overflow_no_product(seed, tokens):
    weight = np.random.default_rng(seed).uniform(-1, 1, (40, 64)).astype(np.float32)
    x = np.full((tokens, 64), 239.0)
    (product,) = run(lambda g, x: [g.int8_linear_after_gelu(x, weight, np.zeros(40))], x=x)
    rounded, scale = _quantised(weight)
    np.testing.assert_allclose(product, x @ rounded * scale, rtol=1e-5, atol=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_huge_token_costs_the_others_no_accuracy(seed):
    random = np.random.default_rng(seed)
    weight, bias, x = (random.normal(size=shape) for shape in [(40, 64), 40, (9, 64)])
    x[3] *= 1000
    (product,) = run(lambda g, x: [g.int8_linear(x, weight, bias, normalised=False)], x=x)
    exact = x @ weight.T + bias
    assert (np.linalg.norm(product - exact, axis=1) / np.linalg.norm(exact, axis=1)).max() < 0.03


def merged(keys, registers=0, importance=1.0):
    """The patches' share in each token that is left, and those tokens' sizes."""

    def build(g, x, keys, importance):
        patches = Patches(g, count, registers)
        return [patches.merge(x, keys, importance, budget=0.1), patches.sizes]

    count = len(keys)
    shares, sizes = run(
        build, x=np.eye(count), keys=keys, importance=importance * np.linspace(1, 1.1, count)[None]
    )
    return shares, sizes[0]


def twins(seed, apart=0.01):
    random = np.random.default_rng(seed)
    return np.tile(random.normal(size=(20, 256)), (2, 1)) + apart * random.normal(size=(40, 256))


@pytest.mark.parametrize("seed", SEEDS)
def test_twins_merge_and_every_patch_is_counted_once(seed):
    shares, sizes = merged(twins(seed))
    assert sizes.tolist() == [2] * 20
    np.testing.assert_allclose(shares, np.tile(np.eye(20), 2) / 2, atol=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_register_stays_first_and_alone_even_beside_its_twin(seed):
    shares, sizes = merged(twins(seed), registers=2)
    np.testing.assert_array_equal(shares[:2], np.eye(40)[:2])
    assert sizes.tolist() == [1] * 4 + [2] * 18


def test_important_tokens_are_not_merged():
    keys = twins(0, apart=0.2)
    assert [len(merged(keys, importance=level)[1]) for level in (1.0, 10.0)] == [20, 40]


def test_a_token_that_the_probe_calls_salient_is_more_important():
    x, attention = np.array([[1.0, -1.0], [-1.0, 1.0]]), np.full((3, 2, 2), 0.5)
    (importance,) = run(
        lambda g, x, attention: [Patches(g, 2, 0).importance(x, attention, [0.5, -0.5, 0.0])],
        x=x,
        attention=attention,
    )
    np.testing.assert_allclose(importance, np.exp([[0.75, -0.75]]), rtol=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_product_of_bytes_is_nearly_exact(seed):
    random = np.random.default_rng(seed)
    weight, bias, x = random.normal(size=(40, 64)), random.normal(size=40), random.integers(256, size=(9, 64))
    (product,) = run(lambda g, x: [g.linear_of_bytes(g("Cast", x, to=2), weight, bias)], x=x)
    exact = (x - 128) @ weight.T + bias
    assert np.linalg.norm(product - exact) < 2e-4 * np.linalg.norm(exact)
