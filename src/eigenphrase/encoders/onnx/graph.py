"""A small builder of ONNX graphs, with linear maps in fp32 and in int8."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from eigenphrase.arrays import Matrix, Vector

Input = str | float | NDArray[Any]
Affine = tuple[Matrix, Vector]

_FUSED = {"FastGelu", "MatMulIntegerToFloat"}
_BLOCK = 32
# A rotated token's channels are nearly Gaussian, so 8 bits need span only this many standard deviations.
_CLIP = 4.5
# x86 without VNNI adds the products of inputs 2i and 2i + 1 in 16 bits, and clips the sum. That cannot happen
# while their weights add up to the first of these, and up to the second needs two high activations at once.
_NEVER_CLIPPED, _SELDOM_CLIPPED = 127, 180


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    """Nodes in order. A value is a name; a number or an array given as an input becomes a constant."""

    def __init__(self, full_range: bool = False) -> None:
        """`full_range` rounds weights more finely, and lets x86 without VNNI clip a rare product."""
        self._largest_pair = _SELDOM_CLIPPED if full_range else _NEVER_CLIPPED
        opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
        self._model = onnx.helper.make_model(
            onnx.GraphProto(name="tower"), ir_version=10, opset_imports=opsets
        )
        self._names = (f"v{number}" for number in itertools.count())

    def input(self, name: str, dtype: type[np.generic], shape: Sequence[int]) -> str:
        kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._model.graph.input.append(onnx.helper.make_tensor_value_info(name, kind, shape))
        return name

    def __call__(self, operator: str, *inputs: Input, **attributes: Any) -> str:
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(self, count: int, operator: str, *inputs: Input, **attributes: Any) -> list[str]:
        outputs = [next(self._names) for _ in range(count)]
        domain = "com.microsoft" if operator in _FUSED else ""
        names = [self._name(value) for value in inputs]
        self._model.graph.node.append(
            onnx.helper.make_node(operator, names, outputs, domain=domain, **attributes)
        )
        return outputs

    def reshape(self, x: str, *shape: int) -> str:
        return self("Reshape", x, ints(*shape))

    def linear(self, x: str, weight: Matrix, bias: Vector) -> str:
        """`x @ weight.T + bias` for (tokens, inputs) `x`."""
        return self("Add", self("MatMul", x, weight.T), bias)

    def rotate(self, x: str, width: int, block: int = _BLOCK) -> str:
        """`rotated`, of (tokens, `width`) values."""
        rotation = _hadamard(width, block)
        return self.reshape(self("MatMul", self.reshape(x, -1, len(rotation)), rotation), -1, width)

    def lengths(self, x: str) -> str:
        """(tokens, 1). ReduceL2 takes more than twice as long."""
        return self("Sqrt", self("ReduceSum", self("Mul", x, x), ints(1)))

    def int8_linears(self, x: str, maps: Sequence[Affine]) -> list[str]:
        """`linear` in 8 bits for each weight and bias, with one scale for all of `x`."""
        activations, scale, zero_point = self.several(3, "DynamicQuantizeLinear", x)
        return self._products(activations, scale, zero_point, maps)

    def int8_linears_of_normalised(self, x: str, maps: Sequence[Affine]) -> list[str]:
        """The same for each rotated token over its root mean square, which rounding divides by anyway."""
        step = _CLIP / 127
        token_scale = self("Mul", self.lengths(x), step / math.sqrt(maps[0][0].shape[1]))
        return self._products(self._rounded(x, token_scale, 128), step, np.array(128, np.uint8), maps)

    def int8_linear_by_token(self, x: str, weight: Matrix, bias: Vector) -> str:
        """With a rotation and a scale for each token, for `x` in which a few tokens dwarf the rest."""
        x = self.rotate(x, weight.shape[1])
        highest, lowest = (self(extreme, x, ints(1)) for extreme in ("ReduceMax", "ReduceMin"))
        largest = self("Max", highest, self("Neg", lowest), 1e-12)
        return self._by_token(x, largest, 128, *_quantised(rotated(weight), self._largest_pair), bias)

    def int8_linear_after_gelu(self, x: str, weight: Matrix, bias: Vector, inputs: str | None = None) -> str:
        """Without the rotation. GELU is never under -0.17, so nearly all levels go to positive values.

        `x` may hold only some of the map's `inputs`, given by their numbers. Those get new neighbours, so x86
        without VNNI may clip a rare product. The default model's cosines are no lower for it.
        """
        highest = self("Max", self("ReduceMax", x, ints(1)), 2.55)
        weights, channel_scale = _quantised(weight, self._largest_pair)
        chosen = self("Gather", weights, inputs) if inputs else weights
        return self._by_token(x, highest, 16, chosen, channel_scale, bias)

    def linear_of_bytes(self, x: str, weight: Matrix, bias: Matrix) -> str:
        """`linear` of uint8 `x` less 128. A second product makes up for the rounding of the weights."""
        coarse, scale = _quantised(weight)
        products = (
            self("MatMulIntegerToFloat", x, weights, 1.0, scales, np.array(128, np.uint8))
            for weights, scales in ((coarse, scale), _quantised(weight - (coarse * scale).T))
        )
        return self("Add", self("Add", *products), bias)

    def _by_token(
        self, x: str, highest: str, zero: int, weights: Input, channel_scale: Vector, bias: Vector
    ) -> str:
        """The product once each token has been scaled to put its `highest` at 255 and its 0 at `zero`."""
        token_scale = self("Div", highest, 255.0 - zero)
        activations, zero_point = self._rounded(x, token_scale, zero), np.array(zero, np.uint8)
        product = self("MatMulIntegerToFloat", activations, weights, 1.0, channel_scale, zero_point)
        return self("Add", self("Mul", product, token_scale), bias)

    def _rounded(self, x: str, token_scale: str, zero: int) -> str:
        zero_points = self("Expand", np.array(zero, np.uint8), self("Shape", x, end=1))
        return self("QuantizeLinear", x, self.reshape(token_scale, -1), zero_points, axis=0)

    def _products(self, x: str, scale: Input, zero_point: Input, maps: Sequence[Affine]) -> list[str]:
        products = []
        for weight, bias in maps:
            weights, channel_scale = _quantised(weight, self._largest_pair)
            products.append(
                self("MatMulIntegerToFloat", x, weights, scale, channel_scale, zero_point, "", bias)
            )
        return products

    def serialise(self, outputs: Mapping[str, str]) -> bytes:
        for name, value in outputs.items():
            self._model.graph.node.append(onnx.helper.make_node("Identity", [value], [name]))
            self._model.graph.output.append(
                onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            )
        return bytes(self._model.SerializeToString())

    def _name(self, value: Input) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32, copy=False)
        name = next(self._names)
        self._model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        return name


def rotated(values: Matrix, block: int = _BLOCK) -> Matrix:
    """The last axis turned by an orthogonal matrix, which leaves a product as it is if both sides get it.

    A few channels are far larger than the rest and would take the whole range of 8 bits. The rotation
    spreads each over its block.
    """
    rotation = _hadamard(values.shape[-1], block)
    return (values.reshape(-1, len(rotation)) @ rotation).reshape(values.shape)


def _quantised(weight: Matrix, largest_pair: int = _NEVER_CLIPPED) -> tuple[NDArray[np.int8], Vector]:
    """The transpose of `weight` in 8 bits, and each output's scale."""
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1) * (127 / largest_pair)
    scale = np.maximum(np.abs(np.hstack([weight, pairs])).max(axis=1), 1e-12) / 127
    return np.rint(weight.T / scale).astype(np.int8), scale


def _hadamard(width: int, block: int) -> Matrix:
    from scipy.linalg import hadamard

    size = math.gcd(width, block)
    return np.asarray(hadamard(size) / np.sqrt(size), np.float32)
