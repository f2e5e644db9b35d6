"""Themes, axes and copies on embeddings whose truth is known. No model is run."""

from dataclasses import replace

import numpy as np
import pytest

import eigenphrase
from eigenphrase.arrays import unit
from eigenphrase.phrases.apart import set_apart
from eigenphrase.phrases.axes import MAX_OVERLAP
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.copies import distinct_rows
from eigenphrase.phrases.measures import overlap
from eigenphrase.phrases.theme import find_theme
from eigenphrase.phrases.truth import assess, evidence_of
from eigenphrase.vocabulary.vectors import text_vectors
from tests.cluster.planted import MODEL, WIDTH, as_photos, photos_of, vectors_of

CATS, DOGS = ("siamese cat", "persian cat", "tabby cat"), ("poodle", "beagle", "husky", "pug")


def embed_texts(texts):
    return text_vectors(texts, MODEL)


def describe(photos, **options):
    return eigenphrase.describe(photos, model=MODEL, **options)


def theme_of(counts):
    return find_theme(photos_of(counts).vectors, embed_texts)


def with_near_copies(vectors, of, count):
    noise = unit(np.random.default_rng(1).standard_normal((count, WIDTH), np.float32))
    return np.vstack([vectors, unit(of + 0.1 * noise)])


def test_the_theme_is_the_most_specific_term_that_covers_the_set():
    assert theme_of(dict.fromkeys(("man", "woman", "young man", "elderly woman"), 8)).name == "person"
    assert theme_of(dict.fromkeys(("minivan", "sedan", "suv", "coupe"), 8)).name == "car"
    assert theme_of({"minivan": 27, "banana": 2}).name == "minivan"


def test_a_mixed_set_is_called_mixed_with_its_main_subjects():
    theme = theme_of({"minivan": 12, "sedan": 12, "pizza": 16})
    assert (theme.name, theme.main_subjects) == ("mixed", (("car", 0.6), ("pizza", 0.4)))


def test_every_verb_gives_one_theme():
    photos = photos_of({"sedan": 20, "suv": 20, "minivan": 20})
    halves = photos.take(np.arange(0, 60, 2)), photos.take(np.arange(1, 60, 2))
    assert describe(photos).theme == eigenphrase.cluster(photos, model=MODEL).theme == "car"
    assert eigenphrase.compare(*halves, model=MODEL).a.theme == "car"


def test_cat_against_dog_comes_before_any_breed():
    first, *rest = describe(photos_of(dict.fromkeys(CATS + DOGS, 16))).axes
    assert {first.phrase, first.opposite} == {"cat", "dog"}
    assert first.share == pytest.approx(3 / 7 if first.phrase == "cat" else 4 / 7, abs=0.04)
    assert {axis.phrase for axis in rest} & {*CATS, *DOGS}


def test_copies_make_neither_the_theme_nor_an_axis():
    cars = photos_of({"sedan": 25, "suv": 25}).vectors
    result = describe(as_photos(with_near_copies(cars, vectors_of("pizza", 1), 150)))
    assert (result.theme, "pizza" in result.phrases) == ("car", False)
    assert all(sum(int(path[:-4]) >= 50 for path in axis.high + axis.low) <= 1 for axis in result.axes)


@pytest.mark.parametrize("seed", range(4))
def test_a_drifting_video_keeps_a_frame_for_each_new_view(seed):
    walk = np.random.default_rng(seed).standard_normal((2000, WIDTH), np.float32).cumsum(axis=0)
    assert 32 <= len(distinct_rows(unit(walk + 40))[0]) < 200


def test_evidence_does_not_depend_on_the_scale_of_the_cosines():
    """A backbone with a wider gap between photos and texts is this one with a further constant part."""
    photos = photos_of({"cat": 30, "dog": 30}).vectors

    def assessed(scale):
        def embed(texts):
            return np.pad(embed_texts(texts), ((0, 0), (0, 1)))

        shrunk = np.pad(scale * photos, ((0, 0), (0, 1)), constant_values=np.sqrt(1 - scale**2))
        return assess(shrunk, find_candidates(shrunk, find_theme(shrunk, embed), embed))

    whole, shrunk = assessed(1.0), assessed(0.4)
    assert whole.trusted.any()
    assert shrunk.trusted == pytest.approx(whole.trusted, abs=1e-3)
    assert shrunk.probabilities == pytest.approx(whole.probabilities, abs=1e-2)


def test_a_photo_s_evidence_is_the_same_alone_and_with_fewer_phrases():
    photos = photos_of({"cat": 20, "dog": 20}).vectors
    candidates = find_candidates(photos, find_theme(photos, embed_texts), embed_texts)
    some = [0, len(candidates.terms) - 1]
    assert evidence_of(photos[3:4], photos, candidates.take(some)) == pytest.approx(
        assess(photos, candidates).evidence[3:4, some], abs=1e-2
    )


@pytest.fixture(scope="module")
def wordless():
    """Photos of one thing that vary along two directions which no word has; one of them is measured."""
    draw = np.random.default_rng(0)
    light, hidden = draw.standard_normal((2, 120, 1), np.float32)
    directions = unit(draw.standard_normal((2, WIDTH), np.float32))
    photos = as_photos(unit(vectors_of("coin", 120) + 0.25 * np.hstack([light, hidden]) @ directions))
    measured = {"brightness": 0.5 + light[:, 0] / 10, "contrast": 0.2 + draw.standard_normal(120) / 1e4}
    return describe(replace(photos, measurements=measured)), light[:, 0], hidden[:, 0]


def test_where_words_fail_an_axis_is_measured_unless_it_hardly_varies(wordless):
    result, light, _ = wordless
    (axis,) = result.to_dict()["axes"]
    assert [axis[key] for key in ("phrase", "opposite", "kind", "share")] == [
        "brighter",
        "darker",
        "measured",
        None,
    ]
    assert axis["high"][0] == result.paths[light.argmax()] and "measured" in str(result)
    assert result.transform(result.embeddings.take(np.arange(3))) == pytest.approx(
        result.scores[:3], abs=1e-4
    )


def test_a_strong_direction_without_a_name_is_shown_and_can_be_named(wordless):
    result, _, hidden = wordless
    assert [set(axis) for axis in result.to_dict()["unnamed"]] == [{"explained_variance", "high", "low"}]
    assert abs(np.corrcoef(result.unnamed_scores[:, 0], hidden)[0, 1]) > 0.9
    named = result.named(0, "worn")
    assert (named.phrases, named.unnamed) == (("brighter", "worn"), ())
    assert named.transform(named.embeddings) == pytest.approx(named.scores, abs=1e-3)
    with pytest.raises(eigenphrase.InputError, match="no unnamed axis"):
        named.named(0, "again")


def test_a_measured_axis_leads_with_the_end_that_stands_out():
    draw = np.random.default_rng(0)
    level = draw.random(120, np.float32)
    photos = as_photos(unit(vectors_of("coin", 120) + level[:, None] * unit(draw.standard_normal(WIDTH))))
    result = describe(replace(photos, measurements={"verticality": -level}))
    (axis,) = result.axes
    assert (axis.phrase, axis.opposite) == ("more horizontal lines", "more vertical lines")
    assert axis.high[0] == result.paths[level.argmax()]


def test_an_unsure_axis_is_marked(wordless):
    result = wordless[0]
    doubtful = replace(result, axes=(replace(result.axes[0], trust=0.7),))
    assert "unsure" in str(doubtful) and "unsure" not in str(result)


@pytest.mark.parametrize("seed", range(4))
def test_a_phrase_is_set_apart_only_if_its_photos_are_others(seed):
    draw = np.random.default_rng(seed)
    man, net = np.arange(200) < 120, np.arange(200) >= 185
    photos = np.column_stack([man, net, np.zeros(200)]) + 0.05 * draw.standard_normal((200, 3))
    centred, with_man = photos - photos.mean(axis=0), np.array([[1.0, 0, 0]])
    in_net = np.array([-1.0, 1, 0])
    assert overlap(centred @ np.array([in_net, *with_man]).T) > 0.9
    apart = set_apart(centred, in_net, with_man, net)
    assert 0.5 < overlap(centred @ np.array([apart, *with_man]).T) <= MAX_OVERLAP
    assert net[np.argsort(-centred @ apart)[:8]].all()
    assert set_apart(centred, np.array([1.0, 0, 0.1]), with_man, man) is None
