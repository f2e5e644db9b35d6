"""How a version-1 `.states` file answers. Such a file lacks what later ones judge by."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Mask, Matrix, softmax
from eigenphrase.states.methods import Baseline
from eigenphrase.states.scorer import Scorer
from eigenphrase.states.verdicts import Verdicts, ruling_out


@dataclass(frozen=True, eq=False)
class Version1Judge:
    """A softmax of the scores. Novelty is the share of the embedding that lies outside `basis`."""

    scorer: Scorer | Baseline
    basis: Matrix
    """(r, d): the examples' principal directions, each shortened by how weakly they support it."""
    novelty_limit: float

    def __call__(self, rows: Matrix, possible: Mask | None = None) -> Verdicts:
        scores, embeddings = self.scorer(rows), rows[:, : self.basis.shape[1]]
        novelty = (1 - np.square(embeddings @ self.basis.T).sum(axis=1)) / self.novelty_limit
        return Verdicts(softmax(scores + ruling_out(possible, scores.shape[1])), novelty <= 1, novelty)
