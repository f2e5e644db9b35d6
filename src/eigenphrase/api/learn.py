"""`learn`: the states of a thing, from a few photos of each."""

import functools
import os
from collections.abc import Sequence

from eigenphrase.api.examples import Examples, gather_examples
from eigenphrase.encoders.detail import with_detail
from eigenphrase.encoders.hub import DEFAULT
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.media.region import Region
from eigenphrase.outputs import check_output
from eigenphrase.results.states import States
from eigenphrase.states.methods import method_named
from eigenphrase.states.model import DetailScorer
from eigenphrase.states.names import in_order, name_vectors, nouns_of
from eigenphrase.states.novelty import fit_familiarity
from eigenphrase.states.scorer import Scorer


def learn(
    examples: Examples,
    output: StrPath | None = None,
    *,
    object: str | None = None,
    method: str = "auto",
    order: str | Sequence[str] | None = None,
    region: Region | str | Sequence[float] | None = None,
    at: Sequence[str] = (),
    detail: bool = True,
    epochs: int | None = None,
    model: ModelLike = None,
) -> States:
    """Learn states from `examples`, and write them to `output` if it is given.

    `examples` is a folder of state folders (or what `embed` made of it), a CSV of path and state, a mapping
    of state to photos, or a video with `at`, such as `["open=0:03,0:10-0:14", "closed=0:20"]`.
    `object` says what the photos show. Without `detail`, `auto` looks only at the embeddings.
    """
    method = method_named(method)
    if epochs is not None and (method != "bvm" or epochs < 1):
        raise InputError("epochs must be a positive number, and is only for the method bvm")
    if output is not None:
        check_output(output, "states")
    object = (object and object.strip()) or None
    region = None if region is None else Region.parse(region)
    if at:
        examples = _from_video(examples, at)
    labelled = gather_examples(
        examples, model, region=region, object=object, detail=detail and method == "auto"
    )
    ordered = None if order is None else in_order(order, labelled.states)

    from eigenphrase.states.training import train_auto, train_paper

    vectors, labels, detail_scorer = labelled.photos.vectors[:], labelled.labels, None
    if method == "auto":
        encoder = load_encoder(model, labelled.photos.backbone, by="the embeddings file")
        embed = functools.partial(encode_texts, encoder=encoder)
        names = name_vectors(labelled.states, object, embed) if encoder.reads_text else None
        # Two states are in order whatever one says, and gain nothing from it.
        places = [*map(ordered.index, labelled.states)] if ordered and len(ordered) > 2 else None
        plain = best = train_auto(vectors, labels, names, vectors.shape[1], places)
        if labelled.detailed is not None and (detailed := with_detail(encoder)):
            best = train_auto(labelled.detailed, labels, names, vectors.shape[1], places)
            assert isinstance(best.scorer, Scorer)
            detail_scorer = DetailScorer(detailed.key, best.scorer)
    else:
        plain = best = train_paper(method, vectors, labels, epochs)

    learned = States(
        states=labelled.states,
        method=method,
        examples=labelled.photos,
        labels=labels,
        held_out=best.held_out,
        held_out_confidence=best.confidence,
        scorer=plain.scorer,
        familiarity=fit_familiarity(
            vectors, labels, labelled.photos.backbone.fingerprint == DEFAULT.fingerprint
        ),
        object=object,
        nouns=nouns_of(labelled.states),
        order=ordered,
        region=region,
        loss_curve=best.loss_curve,
        detail=detail_scorer,
        model=model,
    )
    if output is not None:
        learned.save(output)
    return learned


def _from_video(video: Examples, at: Sequence[str]) -> Examples:
    from eigenphrase.api.video_examples import examples_from_video

    if not isinstance(video, str | os.PathLike):
        raise InputError("times can be given only with a video file")
    return examples_from_video(video, at)
