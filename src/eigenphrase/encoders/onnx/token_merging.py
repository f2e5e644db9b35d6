"""Token merging: fewer tokens in the later layers for nearly the same embedding.

After Bolya et al., "Token Merging: Your ViT But Faster" (2023), with these changes: a token may join any
other, the cost of losing it is weighted by its importance, and only cheap tokens go, so that a photo that
merging would harm gets less of it.
"""

import numpy as np
import onnx

from eigenphrase.arrays import Matrix
from eigenphrase.encoders.onnx.graph import Graph, ints

_MOST_AT_ONCE = 32
_NEAR, _FAR = 1e-3, 1e6
# Under 1, so that near twins still have a price: the errors of many such merges add up in one direction.
_DISTANCE_POWER = 0.75
# The exponent of saliency in a token's importance; attention has the rest.
_SALIENCY_POWER = 0.85
# A mean is shorter than its members. It is stretched by this times their spread to make up for that.
_STRETCH = 1.4


class Patches:
    """What the tokens stand for, as they get fewer. The first `registers` of them stay as they are."""

    def __init__(self, g: Graph, count: int, registers: int) -> None:
        self._g, self._registers = g, registers
        self.sizes = g("Identity", np.ones((1, count)))
        """(1, tokens): the number of patches in each."""

    def importance(self, x: str, attention: str, weights: Matrix, bias: float) -> str:
        """(1, tokens): the attention that each centred token gets, blended with its predicted saliency.

        Saliency is how far the embedding moves when the token does; the (2, d) `weights` and the `bias` are
        its `Probe`. Attention alone misses tokens such as patches of text, which look alike and get little
        attention, yet are each read.
        """
        g = self._g
        products = g("Gemm", weights, x, transB=1, alpha=weights.shape[1] ** 0.5)
        scores = g("Div", products, g.reshape(g.lengths(x), 1, -1))
        own, context = g.several(2, "Split", scores, num_outputs=2)
        level = g("Add", g("ReduceMean", context), bias)
        saliency = g("Mul", g("Exp", g("Add", own, level)), self.sizes)
        received = g("ReduceMean", g("MatMul", self.sizes, attention), ints(0), keepdims=0)
        return g("Mul", g("Pow", received, 1 - _SALIENCY_POWER), g("Pow", saliency, _SALIENCY_POWER))

    def merge(self, x: str, keys: str, importance: str, budget: float) -> str:
        """Tokens `x` once those that cost less than `budget` are merged.

        `importance` is (1, tokens); tokens are alike when their (tokens, d) `keys` are.
        """
        g, distance = self._g, self._distances(keys)
        # Of two twins only the less important may go, so distances count only towards more important tokens.
        as_column = g.reshape(importance, -1, 1)
        nearest = g("ReduceMin", g("Where", g("Less", as_column, importance), distance, _FAR), ints(1))
        cost = g.reshape(g("Mul", g("Pow", nearest, _DISTANCE_POWER), as_column), -1)
        lowest, cheap = g.several(2, "TopK", cost, ints(_MOST_AT_ONCE + 1), largest=0)
        # Strictly under the last of them, so that a tie cannot take a token that is not among them.
        kept = g("GreaterOrEqual", cost, g("Min", g("ReduceMax", lowest), budget))
        from_kept = g("Compress", distance, kept, axis=0)
        members = g("Hardmax", g("Neg", from_kept), axis=0)
        self.sizes = g("Gemm", self.sizes, members, transB=1)
        weights = g("Mul", members, importance)
        shares = g("Div", weights, g("ReduceSum", weights, ints(1)))
        spread = g("ReduceSum", g("Mul", g("Mul", shares, g("Sub", 1.0, shares)), from_kept), ints(1))
        return self._combine(x, g("Mul", shares, g("Add", g("Mul", spread, _STRETCH), 1.0)), kept, cheap)

    def _combine(self, x: str, shares: str, kept: str, cheap: str) -> str:
        """`shares @ x` with a third of the work: a row has its own token, and otherwise only `cheap` ones."""
        g = self._g
        is_kept = g("Cast", kept, to=onnx.TensorProto.FLOAT)
        own = g("Mul", g("Compress", x, kept, axis=0), g("MatMul", shares, g.reshape(is_kept, -1, 1)))
        gained = g("Gather", g("Mul", shares, g("Sub", 1.0, is_kept)), cheap, axis=1)
        return g("Gemm", gained, g("Gather", x, cheap), own)

    def _distances(self, keys: str) -> str:
        """The cosine distance of each two tokens' keys, in 8 bits."""
        g = self._g
        keys, scale, zero = g.several(3, "DynamicQuantizeLinear", g("Div", keys, g.lengths(keys)))
        cosines = g("MatMulIntegerToFloat", keys, g("Transpose", keys), scale, scale, zero, zero)
        places = g("CumSum", g("Div", self.sizes, self.sizes), np.array(1), exclusive=1)
        kinds = g("Min", places, float(self._registers))  # each register is of a kind of its own
        # Whatever the rounding, a token must be nearest to itself, or it could be kept with no patch in it.
        others, strangers = (
            g("Min", g("Abs", g("Sub", one, g.reshape(one, -1, 1))), 1.0) for one in (places, kinds)
        )
        distance = g("Mul", g("Max", g("Sub", 1.0, cosines), _NEAR), others)
        return g("Add", distance, g("Mul", strangers, _FAR))
