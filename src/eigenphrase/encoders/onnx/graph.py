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

_FUSED = {"DynamicQuantizeMatMul", "FastGelu", "MatMulIntegerToFloat"}
_BLOCK = 32


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


class Graph:
    """Nodes in order. A value is a name; a number or an array given as an input becomes a constant."""

    def __init__(self) -> None:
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

    def int8_linear(self, x: str, weight: Matrix, bias: Vector, normalised: bool) -> str:
        """`linear` in 8 bits, with no calibration.

        A few channels are far larger than the rest and would take the whole range, so both sides are first
        rotated by one orthogonal matrix, which spreads each such channel over its block. A few tokens are
        too, so each token has its own scale unless `x` is `normalised`.
        """
        rotation = _hadamard(math.gcd(weight.shape[1], _BLOCK))
        x = self.reshape(self("MatMul", self.reshape(x, -1, len(rotation)), rotation), -1, weight.shape[1])
        weight = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
        if normalised:
            return self("DynamicQuantizeMatMul", x, *_quantised(weight), "", bias)
        highest, lowest = (self(extreme, x, ints(1)) for extreme in ("ReduceMax", "ReduceMin"))
        return self._by_token(x, self("Max", highest, self("Neg", lowest), 1e-12), 128, weight, bias)

    def int8_linear_after_gelu(self, x: str, weight: Matrix, bias: Vector) -> str:
        """Without the rotation. GELU is never under -0.17, so nearly all levels go to positive values."""
        return self._by_token(x, self("Max", self("ReduceMax", x, ints(1)), 2.55), 16, weight, bias)

    def linear_of_bytes(self, x: str, weight: Matrix, bias: Matrix) -> str:
        """`linear` of uint8 `x` less 128. A second product makes up for the rounding of the weights."""
        coarse, scale = _quantised(weight)
        products = (
            self("MatMulIntegerToFloat", x, weights, 1.0, scales, np.array(128, np.uint8))
            for weights, scales in ((coarse, scale), _quantised(weight - (coarse * scale).T))
        )
        return self("Add", self("Add", *products), bias)

    def _by_token(self, x: str, highest: str, zero: int, weight: Matrix, bias: Vector) -> str:
        """The product once each token has been scaled to put its `highest` at 255 and its 0 at `zero`."""
        token_scale, zero_point = self("Div", highest, 255.0 - zero), np.array(zero, np.uint8)
        zero_points = self("Expand", zero_point, self("Shape", x, end=1))
        activations = self("QuantizeLinear", x, self.reshape(token_scale, -1), zero_points, axis=0)
        weights, channel_scale = _quantised(weight)
        product = self("MatMulIntegerToFloat", activations, weights, 1.0, channel_scale, zero_point)
        return self("Add", self("Mul", product, token_scale), bias)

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


def _quantised(weight: Matrix) -> tuple[NDArray[np.int8], Vector]:
    """The transpose of `weight` in 8 bits, and each output's scale.

    x86 without VNNI adds the products of inputs 2i and 2i + 1 in 16 bits, which overflows if their weights
    add up to more than 128.
    """
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    scale = np.maximum(np.abs(np.hstack([weight, pairs])).max(axis=1), 1e-12) / 127
    return np.rint(weight.T / scale).astype(np.int8), scale


def _hadamard(size: int) -> Matrix:
    from scipy.linalg import hadamard

    return np.asarray(hadamard(size) / np.sqrt(size), np.float32)
