"""`classify`: the state of each photo."""

from collections.abc import Sequence
from dataclasses import replace

from eigenphrase.encoders.loading import ModelLike
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos
from eigenphrase.media.region import Region
from eigenphrase.results.classification import Classification
from eigenphrase.results.states import States


def classify(
    states: States | StrPath,
    photos: Photos,
    *,
    object: str | None = None,
    region: Region | str | Sequence[float] | None = None,
    nearest: int = 0,
    label_next: int = 0,
    model: ModelLike = None,
) -> Classification:
    """The state of each of `photos`, by what `learn` returned or wrote.

    Of several objects that were learnt together, `object` names the one in the photos. Each answer comes
    with its `nearest` examples, and `to_label` lists the `label_next` photos most worth labelling.
    `region`, in pixels of each photo, takes the place of the region that was learnt.
    """
    learned = states if isinstance(states, States) else States.load(states)
    if model is not None:
        learned = replace(learned, model=model)
    return learned.classify(photos, object=object, region=region, nearest=nearest, label_next=label_next)
