"""A change of scene in words. The pixels tell what sort of change it is, and the model names it."""

import functools
from collections import deque
from dataclasses import dataclass

from eigenphrase.arrays import Vector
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

_CLEAR_OUTLINE = 0.25
"""The least `Blob.arrival`, either way, that tells which side holds the thing."""
_PERHAPS_ANOTHER, _ANOTHER_THING = 0.08, 0.11
"""The cosine distances from which a part of the view may show, and does show, something else."""
_WIDE = 0.4
"""The share of the view from which a change may be the weather's, and a new colour the light's."""
_DUSK = 1.1
"""How much darker the night must be. Cameras make up for nearly all of the difference."""
_NAMES_REMEMBERED = 20


@dataclass(frozen=True, eq=False)
class _Part:
    """A blob, and the embeddings of its crop."""

    blob: Blob
    before: Vector
    after: Vector

    @property
    def distance(self) -> float:
        return float(1 - self.before @ self.after)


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
        if not self._has_words:
            return None, up_close
        for part in (part for part in parts if part.distance >= _PERHAPS_ANOTHER):
            arrival, names = part.blob.arrival, self._names(part)
            side = int(arrival > 0)
            if not (term := names.thing(side, self._said, only_if_sure=part.distance < _ANOTHER_THING)):
                continue
            if abs(arrival) < _CLEAR_OUTLINE:  # each side may have a thing of its own here
                other = names.thing(1 - side, self._said, only_if_sure=True)
                if other and are_alternatives(other, term):
                    return _either_way(ChangeWords.between(other, term), arrival), up_close
                continue
            if any(
                one.blob.arrival * arrival < 0 and self._names(one).shows(1 - side, term) for one in parts
            ):
                return None, 0.0  # it has only moved
            if term not in self._said:
                self._said.append(term)
            return _either_way(ChangeWords.arrival(term), arrival), up_close
        return None, up_close

    def condition(self, before: Scene, after: Scene) -> ChangeWords | None:
        """How the scene, or a thing that stays where it is, has changed."""
        if turn := dimming(before.typical.thumbnail, after.typical.thumbnail):
            return _either_way(ChangeWords.between("light", "dark"), turn)
        if not self._has_words or not (parts := self._changed_parts(before, after)):
            return None
        whole = self._whole(before, after)
        if sum(part.blob.share for part in parts) >= _WIDE:
            return whole.condition(SCENE_QUESTIONS + THING_QUESTIONS)
        # A new colour on something that looks so different is a new thing's.
        questions = THING_QUESTIONS + (COLOUR_QUESTIONS if parts[0].distance < _ANOTHER_THING else ())
        return whole.condition(SCENE_QUESTIONS) or self._names(parts[0]).condition(questions)

    def _whole(self, before: Scene, after: Scene) -> BeforeAndAfter:
        return BeforeAndAfter(before.centre, after.centre, self._embed_texts)

    def _names(self, part: _Part) -> BeforeAndAfter:
        return BeforeAndAfter(part.before, part.after, self._embed_texts)

    def _changed_parts(self, before: Scene, after: Scene) -> list[_Part]:
        """Each blob, cropped and encoded on both sides. The latest are kept: they are asked for twice."""
        pair = before.typical, after.typical
        if self._latest is None or self._latest[0] != pair:
            pictures = [picture for one in pair if (picture := self._view.picture(one.frame))]
            parts = []
            for blob in changed_blobs(*pictures) if len(pictures) == 2 else ():
                crops = [] if blob.box == WHOLE else [blob.crop(picture) for picture in pictures]
                parts.append(_Part(blob, *(self._view.encode(crops) or [one.vector for one in pair])))
            self._latest = pair, parts
        return self._latest[1]


def _either_way(words: ChangeWords, direction: float) -> ChangeWords:
    return words if direction > 0 else words.reversed()
