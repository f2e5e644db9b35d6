"""The int8 products and the merging of tokens, each as a graph of its own."""

import numpy as np
import pytest

from eigenphrase.encoders.onnx.blocks import RotatedTower, Tower
from eigenphrase.encoders.onnx.checkpoint import TowerShape
from eigenphrase.encoders.onnx.graph import Graph, _quantised, ints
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
    (product,) = run(lambda g, x: [g.int8_linear_by_token(x, weight, bias)], x=x)
    exact = x @ weight.T + bias
    assert (np.linalg.norm(product - exact, axis=1) / np.linalg.norm(exact, axis=1)).max() < 0.03


@pytest.mark.parametrize("seed", SEEDS)
def test_a_product_over_some_inputs_is_the_product_with_the_others_at_zero(seed):
    random = np.random.default_rng(seed)
    weight, bias, x = random.normal(size=(40, 64)), random.normal(size=40), random.exponential(size=(9, 3))
    inputs = ints(4, 5, 60)  # these keep their neighbours, so no CPU clips their sum
    (product,) = run(lambda g, x: [g.int8_linear_after_gelu(x, weight, bias, g("Identity", inputs))], x=x)
    exact = x @ weight[:, inputs].T + bias
    assert np.linalg.norm(product - exact) < 0.02 * np.linalg.norm(exact)


def random_layer(random, width=256, units=512):
    shapes = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
    shapes |= {"mlp.fc1": (units, width), "mlp.fc2": (width, units)}
    tensors = {}
    for name, shape in (shapes | {"layer_norm1": (width,), "layer_norm2": (width,)}).items():
        weight = (
            random.normal(size=shape) / shape[-1] ** 0.5 if name in shapes else random.uniform(0.5, 2, shape)
        )
        tensors[f"encoder.layers.0.{name}.weight"] = weight
        tensors[f"encoder.layers.0.{name}.bias"] = random.normal(size=shape[0]) / 4
    return tensors | {"post_layernorm.bias": np.zeros(width)}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_layer_on_rotated_tokens_adds_what_the_exact_layer_adds(seed):
    random = np.random.default_rng(seed)
    tensors, x = random_layer(random), random.normal(3, 1, (12, 256))
    x[:, 7] += 15  # a channel that dwarfs the rest, as the real model has

    def update(kind, int8):
        def build(g, x):
            tower = kind(g, tensors.get, TowerShape(1, 4, 1e-6), int8)
            return [
                tower.leave(tower.feed_forward("encoder.layers.0", tower.attend(0, tower.enter(x))[0])[0])
            ]

        added = run(build, x=x)[0] - x
        return added - added.mean(axis=1, keepdims=True)

    exact = update(Tower, False)
    assert np.linalg.norm(update(RotatedTower, True) - exact) < 0.06 * np.linalg.norm(exact)


def test_a_sparse_layer_in_which_no_unit_is_active_adds_its_bias():
    tensors = random_layer(np.random.default_rng(0)) | {"encoder.layers.0.mlp.fc1.bias": np.full(512, -50.0)}
    x = np.random.default_rng(1).normal(size=(5, 256))

    def build(g, x):
        tower = Tower(g, tensors.get, TowerShape(1, 4, 1e-6), True)
        return tower.feed_forward("encoder.layers.0", x, sparse=True)[:1]

    np.testing.assert_allclose(run(build, x=x)[0], x + tensors["encoder.layers.0.mlp.fc2.bias"], atol=1e-5)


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
    assert [len(merged(keys, importance=level)[1]) for level in (0.5, 5.0)] == [20, 40]


@pytest.mark.parametrize("spread", [0, 0.1])
def test_no_token_is_left_empty_however_alike_they_are(spread):
    def build(g, x, importance):
        patches = Patches(g, 100, 0)
        return [patches.merge(x, x, importance, budget=0.1), patches.sizes]

    tokens, sizes = run(build, x=np.ones((100, 8)), importance=np.linspace(1, 1 + spread, 100)[None])
    assert (sizes.sum(), sizes.min()) == (100, 1)
    np.testing.assert_allclose(tokens, 1, atol=0.01)


def test_a_probe_weighs_the_token_and_the_photo_whatever_their_lengths():
    x, weights = np.array([[2.0, -2.0], [-5.0, 5.0], [1.0, -1.0]]), np.array([[0.5, -0.5], [3.0, 0.0]])
    attention = np.tile([0.5, 0.3, 0.2], (4, 3, 1))
    (importance,) = run(
        lambda g, x, attention: [Patches(g, 3, 0).importance(x, attention, weights, 0.25)],
        x=x,
        attention=attention,
    )
    saliency = np.exp(np.array([[1, -1, 1]]) + 1 + 0.25)
    np.testing.assert_allclose(importance, saliency**0.85 * (3 * attention[0, 0]) ** 0.15, rtol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_product_of_bytes_is_nearly_exact(seed):
    random = np.random.default_rng(seed)
    weight, bias, x = random.normal(size=(40, 64)), random.normal(size=40), random.integers(256, size=(9, 64))
    (product,) = run(lambda g, x: [g.linear_of_bytes(g("Cast", x, to=2), weight, bias)], x=x)
    exact = (x - 128) @ weight.T + bias
    assert np.linalg.norm(product - exact) < 2e-4 * np.linalg.norm(exact)
