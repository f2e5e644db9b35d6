"""The model of evidence on changes, from vectors whose meaning is known."""

import functools

import numpy as np
import pytest

from eigenphrase.phrases.change import TIME_OF_DAY, BeforeAndAfter, PixelSigns, Turn
from eigenphrase.vocabulary.terms import ancestors
from eigenphrase.vocabulary.vectors import text_vectors
from tests.cluster.planted import MODEL, vectors_of

embed_texts = functools.partial(text_vectors, encoder=MODEL)
IN_FRONT, SHADOW = PixelSigns(1, 0.4, 0), PixelSigns(0, 0, 0.9)


def seen(before, after, pixels, embed=embed_texts):
    return BeforeAndAfter(vectors_of(before, 1)[0], vectors_of(after, 1, seed=1)[0], embed, pixels)


@pytest.mark.parametrize("thing", ["dog", "bicycle", "pizza"])
def test_what_comes_in_front_is_named_and_what_it_hides_is_not(thing):
    change = seen("sofa", thing, IN_FRONT)
    assert change.thing(1) in ancestors(thing)
    assert change.thing(0) is None


def test_a_thing_that_only_falls_into_shadow_has_not_come():
    assert seen("dog", "dog", SHADOW).thing(1) is None


def test_a_dog_in_front_of_a_dog_gets_no_name():
    assert seen("dog", "dog", IN_FRONT).thing(1) is None


def test_a_name_that_was_used_before_is_used_again():
    assert seen("street", "dog", IN_FRONT).thing(1, known={"animal"}) == "animal"


def test_the_evidence_does_not_depend_on_the_scale_of_the_cosines():
    usual, shrunk = (
        seen("street", "dog", IN_FRONT, lambda texts, scale=scale: scale * embed_texts(texts))
        for scale in (1, 0.2)
    )
    assert shrunk.arrival(1) == pytest.approx(usual.arrival(1), abs=1e-3)
    for signs in (lambda one: one.name_signs(1)[1], lambda one: one.turns(["nature in a scene"])[0].signs):
        assert np.allclose(*(list(signs(one).values()) for one in (usual, shrunk)), atol=1e-3)


@pytest.mark.parametrize(("probability", "nightfall"), [(0.4, 0), (0.7, 1)])
def test_nightfall_needs_less_than_a_condition_that_the_pixels_cannot_confirm(
    probability, nightfall, monkeypatch
):
    change = seen("street", "street", PixelSigns())
    monkeypatch.setattr(Turn, "probability", probability)
    monkeypatch.setattr(change, "turns", lambda _: [Turn(TIME_OF_DAY, "in daylight", "at night", True, {})])
    assert change.nightfall() == nightfall
    assert change.condition([TIME_OF_DAY]) is None
