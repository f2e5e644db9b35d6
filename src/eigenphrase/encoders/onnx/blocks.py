"""The blocks of a SigLIP tower: attention, feed-forward layers and the pooling head."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Matrix, Vector
from eigenphrase.encoders.onnx.checkpoint import TowerShape
from eigenphrase.encoders.onnx.graph import Affine, Graph, ints, rotated

# A feed-forward unit of a sparse layer counts if its positive inputs add up to this over the tokens.
ACTIVE = 0.5
# A merged token draws a little less attention than its parts did together.
_SIZE_POWER = 0.93
# The residual stream's largest channels are spread over this many.
STREAM_BLOCK = 256


@dataclass(frozen=True)
class Tower:
    """The blocks of a transformer, over (tokens, d) values."""

    g: Graph
    tensor: Callable[[str], Matrix]
    shape: TowerShape
    int8: bool

    def enter(self, x: str) -> str:
        """The model's own tokens as these blocks take them."""
        return x

    def leave(self, x: str) -> str:
        return x

    def affine(self, name: str) -> Affine:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def normalise(self, name: str, x: str) -> str:
        return self.g("LayerNormalization", x, *self.affine(name), epsilon=self.shape.epsilon)

    def project(self, norm: str, x: str, *maps: Affine) -> list[str]:
        """Linear maps of `x` once it is normalised."""
        g, x = self.g, self.normalise(norm, x)
        if not self.int8:
            return [g.linear(x, *one) for one in maps]
        x = g.rotate(x, maps[0][0].shape[1])
        return g.int8_linears(x, [(rotated(weight), bias) for weight, bias in maps])

    def linear(self, x: str, weight: Matrix, bias: Vector) -> str:
        return (self.g.int8_linear_by_token if self.int8 else self.g.linear)(x, weight, bias)

    def attend(self, layer: int, x: str, sizes: str | None = None) -> tuple[str, str, str]:
        """`x` after self-attention, its keys, and the (heads, tokens, tokens) attention.

        A token that stands for several patches, by its `sizes`, draws the attention of nearly as many.
        """
        g, name, heads = self.g, f"encoder.layers.{layer}", self.shape.heads
        to_query, to_key, to_value, (weight, bias) = (
            self.affine(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        width = len(bias)
        scale = (width // heads) ** -0.5
        parts = self.project(
            f"{name}.layer_norm1", x, (to_query[0] * scale, to_query[1] * scale), to_key, to_value
        )
        queries, keys, values = (
            g("Transpose", g.reshape(one, 0, heads, -1), perm=(1, 0, 2)) for one in parts
        )
        logits = g("MatMul", queries, g("Transpose", keys, perm=(0, 2, 1)))
        if sizes:
            logits = g("Add", logits, g("Mul", g("Log", sizes), _SIZE_POWER))
        attention = g("Softmax", logits)
        mixed = g.reshape(g("Transpose", g("MatMul", attention, values), perm=(1, 0, 2)), -1, width)
        return g("Add", x, self.project_mixed(mixed, weight, bias)), parts[1], attention

    def project_mixed(self, mixed: str, weight: Matrix, bias: Vector) -> str:
        """Attention's last step."""
        return self.linear(mixed, weight, bias)

    def feed_forward(
        self, name: str, x: str, even: bool = False, sparse: bool = False, norm: str = "layer_norm2"
    ) -> tuple[str, str]:
        """`x` after the block, and its hidden units: if it is `sparse`, only those that are active."""
        g, (weight, bias) = self.g, self.affine(f"{name}.mlp.fc2")
        (hidden,) = self.project(f"{name}.{norm}", x, self.affine(f"{name}.mlp.fc1"))
        if sparse:
            activity = g("ReduceSum", g("Relu", hidden), ints(0), keepdims=0)
            least = g("Min", g("ReduceMax", activity), ACTIVE)  # so that one unit is always left
            active = g.reshape(g("NonZero", g("GreaterOrEqual", activity, least)), -1)
            units = g("FastGelu", g("Gather", hidden, active, axis=1))
            update = g.int8_linear_after_gelu(units, weight, bias, active)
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


class FirstLayer(Tower):
    """For an image tower's first layer, whose attention tells the patches of a plain ground apart by tiny
    differences. Rounded to 8 bits, those read as a texture."""

    def project_mixed(self, mixed: str, weight: Matrix, bias: Vector) -> str:
        return self.g.linear(mixed, weight, bias)


class RotatedTower(Tower):
    """The same blocks in int8, on tokens that stay centred and rotated from layer to layer.

    The rotations and the layer norms' gains are then all in the weights, and what is left of a layer norm is
    the scale with which each token is rounded.
    """

    def enter(self, x: str) -> str:
        return self.leave(self.g("Sub", x, self.g("ReduceMean", x, ints(1))))

    def leave(self, x: str) -> str:
        """The rotation is its own inverse. The mean is not restored, as no layer norm would see it."""
        return self.g.rotate(x, len(self.tensor("post_layernorm.bias")), STREAM_BLOCK)

    def affine(self, name: str) -> Affine:
        weight, bias = super().affine(name)
        # Attention mixes tokens and not channels, so values that are rotated within each head stay so.
        if name.endswith("v_proj"):
            return self._by_head(weight.T).T, self._by_head(bias)
        if name.endswith("out_proj"):
            weight = self._by_head(weight)
        if name.endswith(("out_proj", "fc2")):
            return into_stream(weight.T).T, into_stream(bias)
        return weight, bias

    def project(self, norm: str, x: str, *maps: Affine) -> list[str]:
        gain, shift = self.affine(norm)
        folded = [(into_stream(weight * gain), bias + weight @ shift) for weight, bias in maps]
        return self.g.int8_linears_of_normalised(x, folded)

    def project_mixed(self, mixed: str, weight: Matrix, bias: Vector) -> str:
        return self.g.int8_linears(mixed, [(weight, bias)])[0]

    def _by_head(self, values: Matrix) -> Matrix:
        return rotated(values.reshape(*values.shape[:-1], self.shape.heads, -1)).reshape(values.shape)


def into_stream(values: Matrix) -> Matrix:
    """The last axis centred and rotated, as `RotatedTower`'s tokens are."""
    return rotated(values - values.mean(axis=-1, keepdims=True), STREAM_BLOCK)
