"""Token merging: fewer tokens in the later layers for nearly the same embedding.

After Bolya et al., "Token Merging: Your ViT But Faster" (2023), with these changes: a token may join any
other, the cost of losing it is weighted by its importance, and only cheap tokens go, so that a photo that
merging would harm gets less of it.
"""

from collections.abc import Sequence

import numpy as np

from eigenphrase.encoders.onnx.graph import Graph, ints

_MOST_AT_ONCE = 35
_FAR = 1e6
# The exponent of saliency in a token's importance; attention has the rest.
_SALIENCY_POWER = 0.75


class Patches:
    """What the tokens stand for, as they get fewer. The first `registers` of them stay as they are."""

    def __init__(self, g: Graph, count: int, registers: int) -> None:
        self._g, self._registers = g, registers
        self.sizes = g("Identity", np.ones((1, count)))
        """(1, tokens): the number of patches in each."""

    def importance(self, x: str, attention: str, probe: Sequence[float]) -> str:
        """(1, tokens): the attention that each token gets, blended with its saliency as `probe` predicts it.

        Saliency is how far the embedding moves when the token does. Attention alone misses tokens such as
        patches of text, which look alike and get little attention, yet are each read.
        """
        g, (*weights, bias) = self._g, probe
        received = g("ReduceMean", g("MatMul", self.sizes, attention), ints(0), keepdims=0)
        normalised = g("LayerNormalization", x, np.ones(len(weights)))
        saliency = g("Exp", g("Gemm", np.array([weights]), normalised, np.array([bias]), transB=1))
        return g(
            "Mul",
            g("Pow", received, 1 - _SALIENCY_POWER),
            g("Pow", g("Mul", saliency, self.sizes), _SALIENCY_POWER),
        )

    def merge(self, x: str, keys: str, importance: str, budget: float) -> str:
        """Tokens `x` once those that cost less than `budget` are merged.

        `importance` is (1, tokens); tokens are alike when their (tokens, d) `keys` are.
        """
        g, distance = self._g, self._distances(keys)
        # Of two twins only the less important may go, so distances count only towards more important tokens.
        as_column = g("Transpose", importance)
        upwards = g("Where", g("Less", as_column, importance), distance, _FAR)
        cost = g.reshape(g("Mul", g("ReduceMin", upwards, ints(1)), as_column), -1)
        cheapest = g.several(2, "TopK", cost, ints(_MOST_AT_ONCE), largest=0)[0]
        kept = g("Greater", cost, g("Min", g("ReduceMax", cheapest), budget))
        members = g("Hardmax", g("Neg", g("Compress", distance, kept, axis=0)), axis=0)
        self.sizes = g("Gemm", self.sizes, members, transB=1)
        return g("MatMul", g("LpNormalization", g("Mul", members, importance), axis=1, p=1), x)

    def _distances(self, keys: str) -> str:
        g = self._g
        keys = g("LpNormalization", keys, axis=1)
        places = g("CumSum", g("Div", self.sizes, self.sizes), np.array(1), exclusive=1)
        kinds = g("Min", places, float(self._registers))  # each register is of a kind of its own
        alike = g("Equal", kinds, g("Transpose", kinds))
        return g("Where", alike, g("Sub", 1.0, g("Gemm", keys, keys, transB=1)), _FAR)
