"""The tasks of `state_tasks`, encoded, and the trials that are run on them."""

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.state_tasks import ALTERATIONS, Task
from eigenphrase.api.examples import Labelled
from eigenphrase.api.fitting import Settings, fit_states
from eigenphrase.arrays import Indices, Matrix
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.features import Features, encoder_of_kind, richest_kind
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import encode_photos
from eigenphrase.results.states import States

AS_TAKEN, LEFT_OUT, LEFT_OUT_ALTERED = "as taken", "left out", "left out and altered"
_ALTERED_PICTURES = 16


def encoded(pictures: Iterable[Image.Image]) -> Matrix:
    """Through the cache, so only a first run is slow."""
    encoder = load_encoder()
    return np.stack(encode_photos(list(pictures), encoder_of_kind(encoder, richest_kind(encoder))))


def unrelated(data: Path) -> Matrix:
    return encoded(Image.open(file).convert("RGB") for file in sorted((data / "sets/coco").iterdir())[:100])


@dataclass(frozen=True, eq=False)
class Trial:
    """Pictures that a model has not seen, of one `kind`."""

    kind: str
    learned: States
    features: Matrix
    truth: Indices
    """-1 for a state that was left out."""


@dataclass(frozen=True, eq=False)
class EncodedTask:
    task: Task

    @functools.cached_property
    def features(self) -> Matrix:
        return encoded(picture() for picture in self.task.pictures)

    @functools.cached_property
    def altered(self) -> tuple[Indices, dict[str, Matrix]]:
        """Some rows, and their features after each alteration."""
        task, random = self.task, np.random.default_rng(0)
        rows = random.permutation(np.flatnonzero(~task.teachable) if task.is_fixed else len(task.labels))
        rows = rows[:_ALTERED_PICTURES]
        return rows, {
            name: encoded(alter(task.pictures[row](), random) for row in rows)
            for name, alter in ALTERATIONS.items()
        }

    def learn(self, rows: Indices, features: Matrix | None = None, **settings: object) -> States:
        """As `eigenphrase.learn` would from those pictures, or from other `features` of them."""
        encoder = load_encoder()
        features, kind = self.features[rows] if features is None else features, richest_kind(encoder)
        embeddings = Features.split(features, kind).embeddings
        used, labels = np.unique(self.task.labels[rows], return_inverse=True)
        photos = Embeddings([f"#{row}" for row in rows], embeddings, encoder.backbone, len(rows))
        extra = features[:, embeddings.shape[1] :].astype(np.float16)
        examples = Labelled(
            tuple(self.task.states[state] for state in used), photos, labels, None, kind, extra
        )
        return fit_states(examples, Settings(**{"object": self.task.object, **settings}))

    def trials(self, shots: int, draws: int) -> Iterator[Trial]:
        """For each draw: the other pictures, their alterations, and of three states or more, one left out."""
        labels, (rows, altered) = self.task.labels, self.altered
        for seed in range(draws):
            examples, tested = self.task.draw(shots, seed)
            learned, unseen = self.learn(examples), ~np.isin(rows, examples)
            yield Trial(AS_TAKEN, learned, self.features[tested], labels[tested])
            for name, features in altered.items() if unseen.any() else ():
                yield Trial(name, learned, features[unseen], labels[rows[unseen]])
            if len(self.task.states) > 2:
                is_out = labels == (seed + shots) % len(self.task.states)
                without = self.learn(examples[~is_out[examples]])
                yield Trial(LEFT_OUT, without, self.features[is_out], np.full(is_out.sum(), -1))
                if is_out[rows].any():
                    features = np.concatenate([one[is_out[rows]] for one in altered.values()])
                    yield Trial(LEFT_OUT_ALTERED, without, features, np.full(len(features), -1))
