"""SigLIP's image and text towers as ONNX graphs, built from the published weights.

A graph takes one photo or one text, so a vector never depends on what else is being encoded.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx

from eigenphrase.arrays import Matrix, Vector
from eigenphrase.encoders.onnx.checkpoint import Checkpoint, TowerShape
from eigenphrase.encoders.onnx.graph import Graph, ints
from eigenphrase.encoders.onnx.shortcuts import NONE, Shortcuts
from eigenphrase.encoders.onnx.token_merging import Patches

# A feed-forward unit of a sparse layer counts if its input passes this for any token.
ACTIVE = 0.5
# A merged token draws a little less attention than its parts did together.
_SIZE_POWER = 0.93


def image_graph(
    checkpoint: Checkpoint, int8: bool, shortcuts: Shortcuts = NONE, detail: bool = False
) -> bytes:
    """(size, size, 3) uint8 `pixels` to a (1, d) `embedding`.

    With `detail` there is also `activity`, (2, units): the mean and the peak over the photo of each
    feed-forward unit two thirds of the way up the tower.
    """
    g, shape = Graph(), checkpoint.image_shape
    tower = _Tower(g, lambda name: checkpoint.tensor(f"vision_model.{name}"), shape, int8)
    count, x = _patch_tokens(tower, checkpoint.image_size)
    x = g("Gather", x, ints(*dict.fromkeys([*shortcuts.registers, *range(count)])))
    patches, outputs = Patches(g, count, len(shortcuts.registers)), {}
    for layer in range(shape.layers):
        is_merged = any(earlier < layer for earlier in shortcuts.probes)
        x, keys, attention = tower.attend(layer, x, patches.sizes if is_merged else None)
        if probe := shortcuts.probes.get(layer):
            x = patches.merge(x, keys, patches.importance(x, attention, probe), shortcuts.budget)
        x, units = tower.feed_forward(
            f"encoder.layers.{layer}", x, layer in shortcuts.even, layer in shortcuts.sparse
        )
        if detail and layer == (2 * shape.layers - 1) // 3:
            active = g("Relu", units)
            mean = g("MatMul", g("Div", patches.sizes, float(count)), active)
            outputs["activity"] = g("Concat", mean, g("ReduceMax", active, ints(0)), axis=0)
    return g.serialise({"embedding": tower.pool(x, patches.sizes), **outputs})


def patch_graph(checkpoint: Checkpoint, int8: bool, shortcuts: Shortcuts = NONE) -> bytes:
    """(size, size, 3) uint8 `pixels` to `patches`: the (patches, d) tokens half way up, none merged."""
    g, shape = Graph(), checkpoint.image_shape
    tower = _Tower(g, lambda name: checkpoint.tensor(f"vision_model.{name}"), shape, int8)
    x = _patch_tokens(tower, checkpoint.image_size)[1]
    for layer in range(shape.layers // 2):
        x = tower.attend(layer, x)[0]
        x = tower.feed_forward(f"encoder.layers.{layer}", x, layer in shortcuts.even)[0]
    return g.serialise({"patches": x})


def text_graph(checkpoint: Checkpoint, int8: bool) -> bytes:
    """(length, d) rows of the token table, `tokens`, to a (1, d) `embedding`."""
    g, shape = Graph(), checkpoint.text_shape
    tower = _Tower(g, lambda name: checkpoint.tensor(f"text_model.{name}"), shape, int8)
    positions = tower.tensor("embeddings.position_embedding.weight")
    x = g("Add", g.input("tokens", np.float32, positions.shape), positions)
    for layer in range(shape.layers):
        x = tower.attend(layer, x)[0]
        if layer == shape.layers - 1:  # only the last token is read
            x = g("Gather", x, ints(-1))
        x = tower.feed_forward(f"encoder.layers.{layer}", x)[0]
    return g.serialise({"embedding": g.linear(tower.normalise("final_layer_norm", x), *tower.affine("head"))})


def _patch_tokens(tower: "_Tower", size: int) -> tuple[int, str]:
    """The number of patches, and their tokens."""
    g, kernel = tower.g, tower.tensor("embeddings.patch_embedding.weight")
    patch = kernel.shape[-1]
    side = size // patch
    pixels = g("Slice", g.input("pixels", np.uint8, (size, size, 3)), ints(0, 0), ints(*[side * patch] * 2))
    patches = g("Transpose", g.reshape(pixels, side, patch, side, patch * 3), perm=(0, 2, 1, 3))
    patches = g.reshape(patches, side * side, -1)
    weight = kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)
    bias = tower.tensor("embeddings.patch_embedding.bias") + tower.tensor(
        "embeddings.position_embedding.weight"
    )
    if tower.int8:  # the model wants pixels from -1 to 1, which is (byte - 128) / 127.5 + 1 / 255
        return side * side, g.linear_of_bytes(patches, weight / 127.5, bias + weight.sum(axis=1) / 255)
    scaled = g("Sub", g("Div", g("Cast", patches, to=onnx.TensorProto.FLOAT), 127.5), 1.0)
    return side * side, g.linear(scaled, weight, bias)


@dataclass(frozen=True)
class _Tower:
    """The blocks of a transformer, over (tokens, d) values."""

    g: Graph
    tensor: Callable[[str], Matrix]
    shape: TowerShape
    int8: bool

    def affine(self, name: str) -> tuple[Matrix, Vector]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def normalise(self, name: str, x: str) -> str:
        return self.g("LayerNormalization", x, *self.affine(name), epsilon=self.shape.epsilon)

    def linear(self, x: str, weight: Matrix, bias: Vector, normalised: bool = False) -> str:
        return (
            self.g.int8_linear(x, weight, bias, normalised) if self.int8 else self.g.linear(x, weight, bias)
        )

    def attend(self, layer: int, x: str, sizes: str | None = None) -> tuple[str, str, str]:
        """`x` after self-attention, its keys, and the (heads, tokens, tokens) attention.

        A token that stands for several patches, by its `sizes`, draws the attention of nearly as many.
        """
        g, name, heads = self.g, f"encoder.layers.{layer}", self.shape.heads
        weights, biases = zip(*(self.affine(f"{name}.self_attn.{part}_proj") for part in "qkv"), strict=True)
        width = len(biases[0])
        scale = np.repeat(np.array([(width // heads) ** -0.5, 1, 1], np.float32), width)
        weight, bias = np.concatenate(weights) * scale[:, None], np.concatenate(biases) * scale
        projected = self.linear(self.normalise(f"{name}.layer_norm1", x), weight, bias, normalised=True)
        parts = g.several(3, "Split", projected, axis=1, num_outputs=3)
        queries, keys, values = (
            g("Transpose", g.reshape(one, 0, heads, -1), perm=(1, 0, 2)) for one in parts
        )
        logits = g("MatMul", queries, g("Transpose", keys, perm=(0, 2, 1)))
        if sizes:
            logits = g("Add", logits, g("Mul", g("Log", sizes), _SIZE_POWER))
        attention = g("Softmax", logits)
        mixed = g.reshape(g("Transpose", g("MatMul", attention, values), perm=(1, 0, 2)), -1, width)
        update = self.linear(mixed, *self.affine(f"{name}.self_attn.out_proj"))
        return g("Add", x, update), parts[1], attention

    def feed_forward(
        self, name: str, x: str, even: bool = False, sparse: bool = False, norm: str = "layer_norm2"
    ) -> tuple[str, str]:
        """`x` after the block, and its hidden units: if it is `sparse`, only those that are active."""
        g, (weight, bias) = self.g, self.affine(f"{name}.mlp.fc2")
        inputs = self.normalise(f"{name}.{norm}", x)
        hidden = self.linear(inputs, *self.affine(f"{name}.mlp.fc1"), normalised=True)
        if sparse:
            is_active = g("Greater", g("ReduceMax", hidden, ints(0), keepdims=0), ACTIVE)
            active = g.reshape(g("NonZero", is_active), -1)
            units = g("FastGelu", g("Gather", hidden, active, axis=1))
            update = g("Add", g("MatMul", units, g("Gather", weight.T, active)), bias)
        else:
            units = g("FastGelu", hidden)
            update = (g.int8_linear_after_gelu if even else self.linear)(units, weight, bias)
        return g("Add", x, update), units

    def _pooling_attention(self, x: str, sizes: str) -> tuple[str, str]:
        """The head's (heads, tokens) attention, and the tokens as it sees them.

        Its query is a constant, so it folds into the key weights and no key is ever computed.
        """
        g, heads = self.g, self.shape.heads
        (to_query, to_key, _), (query_bias, _, _) = self._pooling_projections()
        query = (to_query @ self.tensor("head.probe").ravel() + query_bias).reshape(heads, -1)
        probes = np.einsum("hk,hkd->hd", query, to_key.reshape(*query.shape, -1)) * query.shape[1] ** -0.5
        tokens = self.normalise("post_layernorm", x)
        return g("Softmax", g("Gemm", probes, tokens, g("Log", sizes), transB=1)), tokens

    def pool(self, x: str, sizes: str) -> str:
        """The attention-pooling head. Averaging first leaves one row a head for the value projection."""
        g, heads = self.g, self.shape.heads
        (_, _, to_value), (_, _, value_bias) = self._pooling_projections()
        averages = g.reshape(g("MatMul", *self._pooling_attention(x, sizes)), heads, 1, -1)
        values = g("MatMul", averages, to_value.reshape(heads, -1, len(to_value)).transpose(0, 2, 1))
        pooled = g.linear(
            g("Add", g.reshape(values, 1, -1), value_bias), *self.affine("head.attention.out_proj")
        )
        return self.feed_forward("head", pooled, norm="layernorm")[0]

    def _pooling_projections(self) -> tuple[list[Matrix], list[Vector]]:
        weight, bias = (self.tensor(f"head.attention.in_proj_{part}") for part in ("weight", "bias"))
        return np.split(weight, 3), np.split(bias, 3)
