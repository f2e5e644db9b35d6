"""Token merging: fewer tokens in the later layers for nearly the same embedding.

After Bolya et al., "Token Merging: Your ViT But Faster" (2023), with these changes: a token may join any
other, the cost of losing it is weighted by the attention that it gets, and only cheap tokens go, so that
a busy photo keeps more of them than a plain one.
"""

from collections.abc import Sequence

import numpy as np

from eigenphrase.encoders.onnx.graph import Graph, ints

_MOST_AT_ONCE = 35
_FAR = 1e6
# How much the activity of the lettering units adds to the care for a token, and for the whole picture.
_LETTERING_NOISE, _OWN_LETTERING, _ANY_LETTERING = 0.75, 2.0, 6.0


class Patches:
    """What the tokens stand for, as they get fewer. The first `registers` of them stay as they are."""

    def __init__(self, g: Graph, count: int, registers: int) -> None:
        self._g, self._registers = g, registers
        self.sizes = g("Identity", np.ones((1, count)))
        """(1, tokens): the number of patches in each."""
        self._care = self.sizes

    def spare_lettering(self, units: str, lettering: Sequence[int]) -> None:
        """Patches of text have like keys and get little attention, yet the model reads each of them."""
        g = self._g
        activity = g("ReduceSum", g("Relu", g("Gather", units, ints(*lettering), axis=1)), ints(1))
        text = g("Transpose", g("Relu", g("Sub", activity, _LETTERING_NOISE)))
        extra = g("Add", g("Mul", text, _OWN_LETTERING), g("Mul", g("ReduceMean", text), _ANY_LETTERING))
        self._care = g("Mul", self._care, g("Add", extra, 1.0))

    def merge(self, x: str, keys: str, importance: str, budget: float) -> str:
        """Tokens `x` once those that cost less than `budget` are merged.

        `importance` is (1, tokens); tokens are alike when their (tokens, d) `keys` are.
        """
        g, distance = self._g, self._distances(keys)
        importance = g("Mul", importance, g("Div", self._care, self.sizes))
        # Of two twins only the less important may go, so distances count only towards more important tokens.
        as_column = g("Transpose", importance)
        upwards = g("Where", g("Less", as_column, importance), distance, _FAR)
        cost = g.reshape(g("Mul", g("ReduceMin", upwards, ints(1)), as_column), -1)
        cheapest = g.several(2, "TopK", cost, ints(_MOST_AT_ONCE), largest=0)[0]
        kept = g("Greater", cost, g("Min", g("ReduceMax", cheapest), budget))
        members = g("Hardmax", g("Neg", g("Compress", distance, kept, axis=0)), axis=0)
        self.sizes, self._care = (g("Gemm", one, members, transB=1) for one in (self.sizes, self._care))
        return g("MatMul", g("LpNormalization", g("Mul", members, importance), axis=1, p=1), x)

    def _distances(self, keys: str) -> str:
        g = self._g
        keys = g("LpNormalization", keys, axis=1)
        places = g("CumSum", g("Div", self.sizes, self.sizes), np.array(1), exclusive=1)
        kinds = g("Min", places, float(self._registers))  # each register is of a kind of its own
        alike = g("Equal", kinds, g("Transpose", kinds))
        return g("Where", alike, g("Sub", 1.0, g("Gemm", keys, keys, transB=1)), _FAR)
