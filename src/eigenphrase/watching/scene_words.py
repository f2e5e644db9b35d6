"""A change of scene in words. The pixels tell what sort of change it is, and the model names it."""

import functools
from collections import deque
from dataclasses import dataclass

from eigenphrase.phrases.change import (
    COLOUR_QUESTIONS,
    SCENE_QUESTIONS,
    THING_QUESTIONS,
    BeforeAndAfter,
    ChangeWords,
    are_alternatives,
)
from eigenphrase.vocabulary.vectors import text_vectors
from eigenphrase.watching.foreground import WHOLE, Blob, changed_blobs
from eigenphrase.watching.motion import darkening, dimming, greying
from eigenphrase.watching.observations import Observation
from eigenphrase.watching.scenes import Scene
from eigenphrase.watching.view import View

_WIDE = 0.4
"""The share of the view from which a change may be the weather's, and a new colour the light's."""
_DUSK = 1.1
"""How much darker the night must be. Cameras make up for nearly all of the difference."""
_NAMES_REMEMBERED = 20


@dataclass(frozen=True, eq=False)
class _Part:
    """A blob, and what the model makes of its crop."""

    blob: Blob
    distance: float
    """The cosine distance between the crop's embeddings, before and after."""
    words: BeforeAndAfter | None
    """None with a model that reads no text."""


class SceneDescriber:
    def __init__(self, view: View) -> None:
        self._view, self._has_words = view, view.encoder.reads_text
        self._embed_texts = functools.partial(text_vectors, encoder=view.encoder)
        self._said: deque[str] = deque(maxlen=_NAMES_REMEMBERED)
        """The names of things so far. They are used again, so that one thing does not become two states."""
        self._latest: tuple[tuple[Observation, Observation], list[_Part]] | None = None

    def light(self, before: Scene, after: Scene) -> ChangeWords | None:
        """A change of all the light: between day and night, or between colour and a night camera's grey."""
        old, new = before.typical.thumbnail, after.typical.thumbnail
        turn = self._whole(before, after).nightfall() if self._has_words else 0
        if turn and darkening(old, new) ** turn >= _DUSK:
            return _either_way(ChangeWords.between("day", "night"), turn)
        if turn := greying(old, new):
            return _either_way(ChangeWords.between("colour", "black and white"), turn)
        return None

    def thing(self, before: Scene, after: Scene) -> tuple[ChangeWords | None, float]:
        """What came or went; and the cosine distance, before to after, of the largest part that changed."""
        parts = self._changed_parts(before, after)
        up_close = parts[0].distance if parts else 0.0
        seen = [part.words for part in parts if part.words]
        for part in seen:
            side = int(part.arrival(1) > part.arrival(0))
            if not (term := part.thing(side, self._said)):
                continue
            if any(one.arrival(1 - side) > one.arrival(side) and one.shows(1 - side, term) for one in seen):
                return None, 0.0  # it has only moved
            if (other := part.thing(1 - side, self._said)) and are_alternatives(other, term):
                return _either_way(ChangeWords.between(other, term), side), up_close
            if term not in self._said:
                self._said.append(term)
            return _either_way(ChangeWords.arrival(term), side), up_close
        return None, up_close

    def condition(self, before: Scene, after: Scene) -> ChangeWords | None:
        """How the scene, or a thing that stays where it is, has changed."""
        if turn := dimming(before.typical.thumbnail, after.typical.thumbnail):
            return _either_way(ChangeWords.between("light", "dark"), turn)
        if not self._has_words:
            return None
        if not (parts := self._changed_parts(before, after)) or not (largest := parts[0].words):
            return None
        whole = self._whole(before, after)
        if sum(part.blob.share for part in parts) >= _WIDE:
            return whole.condition(SCENE_QUESTIONS + THING_QUESTIONS)
        return whole.condition(SCENE_QUESTIONS) or largest.condition(THING_QUESTIONS + COLOUR_QUESTIONS)

    def _whole(self, before: Scene, after: Scene) -> BeforeAndAfter:
        return BeforeAndAfter(before.centre, after.centre, self._embed_texts)

    def _changed_parts(self, before: Scene, after: Scene) -> list[_Part]:
        """Each blob, cropped and encoded on both sides. The latest are kept: they are asked for twice."""
        pair = before.typical, after.typical
        if self._latest is None or self._latest[0] != pair:
            pictures = [picture for one in pair if (picture := self._view.picture(one.frame))]
            parts = []
            for blob in changed_blobs(*pictures) if len(pictures) == 2 else ():
                crops = [] if blob.box == WHOLE else [blob.crop(picture) for picture in pictures]
                old, new = self._view.encode(crops) or [one.vector for one in pair]
                words = BeforeAndAfter(old, new, self._embed_texts, blob.signs) if self._has_words else None
                parts.append(_Part(blob, float(1 - old @ new), words))
            self._latest = pair, parts
        return self._latest[1]


def _either_way(words: ChangeWords, direction: float) -> ChangeWords:
    return words if direction > 0 else words.reversed()
