"""`learn`: the states of a thing, from a few photos of each."""

import os
from collections.abc import Sequence

from eigenphrase.api.adding import joined_examples
from eigenphrase.api.examples import Examples, gather_examples
from eigenphrase.api.fitting import Settings, fit_states
from eigenphrase.api.good_photos import known_patches
from eigenphrase.encoders.features import richest_kind
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.gathering import is_stored
from eigenphrase.media.region import Region
from eigenphrase.outputs import check_output
from eigenphrase.results.states import States
from eigenphrase.states.methods import method_named
from eigenphrase.states.names import in_order


def learn(
    examples: Examples,
    output: StrPath | None = None,
    *,
    add: States | StrPath | None = None,
    object: str | None = None,
    method: str | None = None,
    order: str | Sequence[str] | None = None,
    region: Region | str | Sequence[float] | None = None,
    at: Sequence[str] = (),
    detail: bool = True,
    epochs: int | None = None,
    model: ModelLike = None,
) -> States:
    """Learn states from `examples`, and write them to `output` if it is given.

    `examples` is a folder of state folders (or what `embed` made of it), a CSV of path and state, a mapping
    of state to photos, or a video with `at`, such as `["open=0:03,0:10-0:14", "closed=0:20"]`. From one
    state alone it learns to flag whatever departs from it. `object` says what the photos show. Without
    `detail`, the default `method`, "auto", looks only at the embeddings.

    With `add`, the examples join those of states learnt earlier, whose settings hold unless they are given.
    """
    old = add if add is None or isinstance(add, States) else States.load(add)
    object = (object and object.strip()) or None
    if old is not None:
        object, method, order = object or old.object, method or old.method, order or old.order
        region, detail = old.region if region is None else region, detail and old.feature_kind is not None
        epochs = epochs or (len(old.loss_curve) if method_named(method) == "bvm" else 0) or None
        model = load_encoder(model or old.model, old.backbone, by="the states file")
    method = method_named("auto" if method is None else method)
    if epochs is not None and (method != "bvm" or epochs < 1):
        raise InputError("epochs must be a positive number, and is only for the method bvm")
    if not isinstance(output, str | os.PathLike | None):  # as in scikit-learn's fit(X, y)
        raise InputError("the second argument is the file to write: give examples as {state: photos, ...}")
    if output is not None:
        check_output(output, "states")
    region = None if region is None else Region.parse(region)
    if at:
        examples = _from_video(examples, at)

    is_rich = detail and method == "auto" and not is_stored(examples)
    kind = richest_kind(load_encoder(model)) if is_rich else None
    labelled = gather_examples(examples, model, region=region, object=object, feature_kind=kind)
    first_new, known = 0, {}
    if old is not None:
        labelled, kept = joined_examples(old, labelled, load_encoder(model))
        first_new, known = len(kept), known_patches(old.full, kept)
    ordered = None if order is None else in_order(order, labelled.states)
    learned = fit_states(labelled, Settings(object, method, ordered, epochs, detail, model), first_new, known)
    if output is not None:
        learned.save(output)
    return learned


def _from_video(video: Examples, at: Sequence[str]) -> Examples:
    from eigenphrase.api.video_examples import examples_from_video

    if not isinstance(video, str | os.PathLike):
        raise InputError("times can be given only with a video file")
    return examples_from_video(video, at)
