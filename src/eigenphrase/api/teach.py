"""Teaching by pointing: which frames to ask about, and what `watch` would say of them.

The frames are files, so each is encoded once and a new label costs only a fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenphrase.api.cameras import HOLD, HOLD_WITHOUT_TIMES
from eigenphrase.arrays import Indices, Matrix, Vector
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.features import embeddings_alone, encoder_of_kind, richest_kind
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import cropping
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.gathering import gather
from eigenphrase.media.frames import Frame
from eigenphrase.media.region import Region
from eigenphrase.results.states import States
from eigenphrase.results.timeline import Timeline
from eigenphrase.states.nearest import worth_labelling
from eigenphrase.states.proposals import propose_groups
from eigenphrase.watching.debounce import StateTracker
from eigenphrase.watching.events import Event
from eigenphrase.watching.judges import LearntJudge
from eigenphrase.watching.observations import UNKNOWN, Observation

_GROUPS, _FRAMES_A_GROUP, _DOUBTFUL = 6, 6, 6


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """What learnt states say of some frames."""

    frames: Sequence[Frame]
    """Those that could be read."""
    states: list[str]
    """Of each frame alone."""
    confidence: Vector
    doubtful: Indices
    """The frames most worth labelling next."""
    timeline: Timeline


def propose(frames: Sequence[Frame], region: Region | None, model: ModelLike = None) -> list[list[Frame]]:
    """A few groups of frames that look alike within `region`, and unlike the other groups."""
    encoder = load_encoder(model)
    kind = richest_kind(encoder)  # what `learn` will ask the cache for
    frames, photos = _encoded(frames, encoder_of_kind(encoder, kind) or encoder, region)
    groups = propose_groups(embeddings_alone(photos, kind).vectors[:], _GROUPS, _FRAMES_A_GROUP)
    return [[frames[row] for row in rows] for rows in groups]


def rehearse(learned: States, frames: Sequence[Frame], timed: bool, hold: float | None = None) -> Rehearsal:
    """Run `frames` past the tracker of `watch`. A change is dated to the first of them that shows it."""
    encoder = learned.feature_encoder(load_encoder(learned.model, learned.backbone))
    frames, photos = _encoded(frames, encoder, learned.region)
    features = photos.vectors[:]
    verdicts, examples = learned.judge(features), learned.examples.vectors[:]
    confidence, best = verdicts.probabilities.max(axis=1), verdicts.probabilities.argmax(axis=1)
    hold = (HOLD if timed else HOLD_WITHOUT_TIMES) if hold is None else hold
    return Rehearsal(
        frames,
        [learned.outcomes[n] if known else UNKNOWN for n, known in zip(best, verdicts.familiar, strict=True)],
        confidence,
        worth_labelling(features[:, : examples.shape[1]], confidence, verdicts.familiar, examples, _DOUBTFUL),
        Timeline(
            "the frames",
            _events(learned, frames, features, hold),
            frames[-1].time,
            len(frames),
            len(frames),
            hold,
            learned.outcomes,
            timed,
        ),
    )


def _encoded(
    frames: Sequence[Frame], encoder: Encoder, region: Region | None
) -> tuple[list[Frame], Embeddings]:
    by_path = {frame.path: frame for frame in frames}
    photos = gather(list(by_path), encoder, view=cropping(region))
    return [by_path[path] for path in photos.paths], photos


def _events(learned: States, frames: Sequence[Frame], features: Matrix, hold: float) -> tuple[Event, ...]:
    judge, no_thumbnail = LearntJudge(learned), np.empty(0, np.uint8)
    tracker = StateTracker(judge.states, judge, hold, learned.order is not None)
    changes = [
        tracker.see(Observation(f, no_thumbnail, row)) for f, row in zip(frames, features, strict=True)
    ]
    events = []
    for change in filter(None, [*changes, *iter(tracker.finish, None)]):
        frame = change.onset.frame if change.old else frames[0]
        events.append(
            Event(
                frame.number, frame.time, change.old, change.new, change.confidence, change.new, frame.taken
            )
        )
    return tuple(events)
