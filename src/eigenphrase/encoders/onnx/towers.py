"""SigLIP's image and text towers as ONNX graphs, built from the published weights.

A graph takes one photo or one text, so a vector never depends on what else is being encoded.
"""

import numpy as np
import onnx

from eigenphrase.encoders.onnx.blocks import FirstLayer, RotatedTower, Tower, into_stream
from eigenphrase.encoders.onnx.checkpoint import Checkpoint
from eigenphrase.encoders.onnx.graph import Graph, ints
from eigenphrase.encoders.onnx.shortcuts import NONE, Shortcuts
from eigenphrase.encoders.onnx.token_merging import Patches


def image_graph(
    checkpoint: Checkpoint, int8: bool, shortcuts: Shortcuts = NONE, detail: bool = False
) -> bytes:
    """(size, size, 3) uint8 `pixels` to a (1, d) `embedding`.

    With `detail` there is also `activity`, (2, units): the mean and the peak over the photo of each
    feed-forward unit two thirds of the way up the tower.
    """
    is_measured = shortcuts is not NONE
    g, shape = Graph(full_range=is_measured), checkpoint.image_shape
    plain, first, later = (
        kind(g, lambda name: checkpoint.tensor(f"vision_model.{name}"), shape, int8)
        for kind in (Tower, FirstLayer, RotatedTower if is_measured else Tower)
    )
    count, x = _patch_tokens(plain, checkpoint.image_size)
    x = g("Gather", x, ints(*dict.fromkeys([*shortcuts.registers, *range(count)])))
    patches, outputs = Patches(g, count, len(shortcuts.registers)), {}
    for layer in range(shape.layers):
        tower = later if layer else first
        if layer == 1:
            x = later.enter(x)
        is_merged = any(earlier < layer for earlier in shortcuts.probes)
        x, keys, attention = tower.attend(layer, x, patches.sizes if is_merged else None)
        if probe := shortcuts.probes.get(layer):
            weights = into_stream(np.array([probe.token, probe.photo]))
            x = patches.merge(
                x, keys, patches.importance(x, attention, weights, probe.bias), shortcuts.budget
            )
        x, units = tower.feed_forward(
            f"encoder.layers.{layer}", x, layer in shortcuts.even, layer in shortcuts.sparse
        )
        if detail and layer == (2 * shape.layers - 1) // 3:
            active = g("Relu", units)
            mean = g("MatMul", g("Div", patches.sizes, float(count)), active)
            outputs["activity"] = g("Concat", mean, g("ReduceMax", active, ints(0)), axis=0)
    return g.serialise({"embedding": plain.pool(later.leave(x), patches.sizes), **outputs})


def patch_graph(checkpoint: Checkpoint, int8: bool, shortcuts: Shortcuts = NONE) -> bytes:
    """(size, size, 3) uint8 `pixels` to `patches`: the (patches, d) tokens half way up, none merged."""
    g, shape = Graph(), checkpoint.image_shape
    tower = Tower(g, lambda name: checkpoint.tensor(f"vision_model.{name}"), shape, int8)
    x = _patch_tokens(tower, checkpoint.image_size)[1]
    for layer in range(shape.layers // 2):
        x = tower.attend(layer, x)[0]
        x = tower.feed_forward(f"encoder.layers.{layer}", x, layer in shortcuts.even)[0]
    return g.serialise({"patches": x})


def text_graph(checkpoint: Checkpoint, int8: bool) -> bytes:
    """(length, d) rows of the token table, `tokens`, to a (1, d) `embedding`."""
    g, shape = Graph(), checkpoint.text_shape
    tower = Tower(g, lambda name: checkpoint.tensor(f"text_model.{name}"), shape, int8)
    positions = tower.tensor("embeddings.position_embedding.weight")
    x = g("Add", g.input("tokens", np.float32, positions.shape), positions)
    for layer in range(shape.layers):
        x = tower.attend(layer, x)[0]
        if layer == shape.layers - 1:  # only the last token is read
            x = g("Gather", x, ints(-1))
        x = tower.feed_forward(f"encoder.layers.{layer}", x)[0]
    return g.serialise({"embedding": g.linear(tower.normalise("final_layer_norm", x), *tower.affine("head"))})


def _patch_tokens(tower: Tower, size: int) -> tuple[int, str]:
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
