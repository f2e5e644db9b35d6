"""The three ways of watching, each as a tracker joined to the model."""

import functools
import re
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image

from eigenphrase.arrays import Matrix, Vector, softmax
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.phrases.change import ChangedPart, ChangeWords, describe_change, presence_judge
from eigenphrase.states.model import StateModel
from eigenphrase.states.names import mean_something, name_vectors, words
from eigenphrase.states.verdicts import Verdicts
from eigenphrase.vocabulary.vectors import text_vectors
from eigenphrase.watching.debounce import Judge
from eigenphrase.watching.motion import changed_box, changed_cells, edges
from eigenphrase.watching.observations import Observation, Tracker
from eigenphrase.watching.scene_change import Scene, SceneTracker
from eigenphrase.watching.view import View

_MOST_NAMES = 200
_NAME_SHARPNESS = 100
_LOCAL = 0.7
_SAME_VIEW = 0.95


def known_names(states: str | Sequence[str]) -> tuple[str, ...]:
    """The names in "open, closed" or in a list."""
    typed = re.split("[,;]", states) if isinstance(states, str) else map(str, states)
    names = tuple(filter(None, (name.strip() for name in typed)))
    if not 2 <= len(names) <= _MOST_NAMES:
        raise InputError(f'give 2 to {_MOST_NAMES} names of states, as in "open,closed"; got {len(names)}')
    if len(set(map(words, names))) < len(names):
        raise InputError(f"two of these names read alike: {', '.join(names)}")
    if not mean_something(names):
        raise InputError(f"{', '.join(names)} describe nothing: name what is seen, or learn from examples")
    return names


class LearntJudge:
    """A `Judge` from learnt states."""

    def __init__(self, learned: StateModel) -> None:
        self.learned, self.states = learned, learned.order or learned.outcomes
        self._columns = [learned.outcomes.index(state) for state in self.states]
        self._last: tuple[Vector, Verdicts] | None = None

    def __call__(self, observation: Observation) -> tuple[Vector, bool]:
        verdict = self.verdict(observation)
        is_familiar = bool(verdict.familiar[0])
        if observation.covered:  # darkness is a state only if the examples show it
            examples = self.learned.examples.vectors[:]
            is_familiar &= bool((examples @ observation.vector[: examples.shape[1]]).max() >= _SAME_VIEW)
        return verdict.probabilities[0, self._columns], is_familiar

    def verdict(self, observation: Observation) -> Verdicts:
        """A still picture's observations share one vector, which is judged once."""
        if self._last is None or self._last[0] is not observation.vector:
            self._last = observation.vector, self.learned.judge(observation.vector[None])
        return self._last[1]


def names_judge(names: Sequence[str], object: str | None, encoder: Encoder) -> Judge:
    if not encoder.reads_text:
        raise InputError(f"{encoder.backbone.name} sees images only and knows no names: learn from examples")
    read = functools.partial(text_vectors, encoder=encoder)
    judge = presence_judge(list(map(words, names)), read) or _by_likeness(
        name_vectors(names, object, functools.partial(encode_texts, encoder=encoder))
    )
    return lambda observation: (judge(observation.vector), not observation.covered)


def scene_tracker(view: View, hold: float) -> Tracker:
    def describe(before: Scene, after: Scene) -> tuple[ChangeWords | None, float]:
        if changed_parts := _changed_parts(before, after, view):
            old, new, share = changed_parts
            read = functools.partial(text_vectors, encoder=view.encoder)
            said = describe_change(old, new, share, read) if view.encoder.reads_text else None
            return said, float(1 - old.vector @ new.vector)
        return None, 0.0

    return SceneTracker(describe, hold)


def _by_likeness(names: Matrix | None) -> Callable[[Vector], Vector]:
    assert names is not None
    return lambda vector: softmax(_NAME_SHARPNESS * (names @ vector))


def _changed_parts(before: Scene, after: Scene, view: View) -> tuple[ChangedPart, ChangedPart, float] | None:
    """A close look at the part that changed, before and after, and its share of the picture."""
    pair = before.typical, after.typical
    cells = changed_cells(pair[0].thumbnail, pair[1].thumbnail)
    if not cells.any():
        return None
    left, top, right, bottom = box = changed_box(cells)
    parts = [before.centre, after.centre]
    if (right - left) * (bottom - top) < _LOCAL:
        pictures = [picture for one in pair if (picture := view.picture(one.frame))]
        if len(pictures) < 2:
            return None
        parts = view.encode([_part(picture, box) for picture in pictures])
    old, new = (
        ChangedPart(part, float(edges(one.thumbnail)[cells].mean()), float(one.thumbnail[cells].mean()))
        for part, one in zip(parts, pair, strict=True)
    )
    return old, new, float(cells.mean())


def _part(picture: Image.Image, box: Sequence[float]) -> Image.Image:
    left, top, right, bottom = np.multiply(box, 2 * picture.size)
    return picture.crop((int(left), int(top), int(np.ceil(right)), int(np.ceil(bottom))))
