import json
import shutil

import numpy as np
import pytest

import eigenphrase
from eigenphrase import InputError
from eigenphrase.arrays import unit
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.phrases.bursts import find_bursts
from tests.cluster.planted import MODEL, WIDTH, as_photos, names, photos_of, vectors_of
from tests.encoders.tiny import write_photos
from tests.fakes import PixelEncoder


def compare(a, b, **options):
    return eigenphrase.compare(a, b, model=MODEL, **options)


def phrases(differences):
    return [difference.phrase for difference in differences]


def jittered(vectors, frames):
    repeated = np.repeat(vectors, frames, axis=0)
    return unit(repeated + 0.1 * unit(np.random.default_rng(0).standard_normal(repeated.shape, np.float32)))


def test_cats_against_dogs_names_each_once_with_its_photos():
    result = compare(photos_of({"cat": 30}), photos_of({"dog": 30}))
    assert result.verdict == "described_difference"
    assert (phrases(result.more_in_a), phrases(result.more_in_b)) == (["cat"], ["dog"])
    assert (result.a.theme, result.b.theme) == ("cat", "dog")
    cat = result.more_in_a[0]
    assert cat.auc == 1
    assert cat.p_value < 1e-4
    assert {path[:3] for path in cat.examples} == {"cat"}
    assert {path[:3] for path in cat.counterexamples} == {"dog"}


def test_a_minority_of_strays_is_named_and_shown():
    result = compare(photos_of({"pizza": 150}), photos_of({"pizza": 120, "giraffe": 30}, seed=1))
    assert result.more_in_b[0].phrase == "giraffe"
    assert all(path.startswith("giraffe") for path in result.more_in_b[0].examples)


def test_swapping_the_sets_swaps_the_answer():
    a, b = photos_of({"cat": 40, "dog": 5}), photos_of({"cat": 10, "dog": 50}, seed=1)
    forth, back = compare(a, b), compare(b, a)
    assert phrases(forth.more_in_a) == phrases(back.more_in_b) == ["cat"]
    assert forth.p_value == pytest.approx(back.p_value)


def test_two_draws_of_the_same_kinds_do_not_differ():
    counts = {"cat": 40, "pizza": 40}
    result = compare(photos_of(counts), photos_of(counts, seed=1))
    assert (result.verdict, result.differs, result.shared) == ("no_difference", False, 0)
    assert result.more_in_a == result.more_in_b == ()


def test_the_typical_photos_of_a_mixed_set_show_each_kind():
    photos = photos_of({"cat": 40, "pizza": 20, "bus": 20})
    typical = compare(photos, photos).a.distinctive
    assert (len(set(typical)), {path.split("/")[0] for path in typical}) == (8, {"cat", "pizza", "bus"})


def test_a_set_does_not_differ_from_itself_and_its_copies_are_counted():
    photos = photos_of({"cat": 40})
    result = compare(photos, photos)
    assert (result.differs, result.shared) == (False, 40)


def test_a_difference_that_no_word_means_is_reported_without_words():
    meaningless = np.linalg.svd(names(), full_matrices=False)[2][-1]
    result = compare(as_photos(unit(vectors_of("cat", 60, 1) + 0.3 * meaningless)), photos_of({"cat": 60}))
    assert result.verdict == "undescribed_difference"
    assert result.auc > 0.9
    assert "no phrase captures" in str(result)
    assert result.a.distinctive[0] in str(result)


def test_a_long_burst_of_one_stray_is_no_difference():
    a = as_photos(np.vstack([vectors_of("cat", 60, 2), jittered(vectors_of("giraffe", 1), 100)]))
    result = compare(a, photos_of({"cat": 60}))
    assert (result.differs, result.a.images, result.a.independent) == (False, 160, 61)
    assert compare(a, photos_of({"cat": 60}), same_above=1).differs


def test_too_few_distinct_photos_is_an_error_and_not_a_verdict():
    a, b = (as_photos(jittered(vectors_of(subject, 3), 20)) for subject in ("cat", "dog"))
    with pytest.raises(InputError, match=r"3 of 60 in A and 3 of 60 in B.*same_above"):
        compare(a, b)
    with pytest.raises(InputError, match="too few distinct photos"):
        compare(photos_of({"cat": 1}), photos_of({"dog": 1}))


@pytest.mark.parametrize("options", [{"k": 0}, {"alpha": 5}, {"alpha": float("nan")}, {"same_above": 98}])
def test_options_out_of_range_are_refused(options):
    with pytest.raises(InputError, match="between"):
        compare(photos_of({"cat": 10}), photos_of({"dog": 10}), **options)


def test_embeddings_of_two_models_are_refused():
    other = eigenphrase.Embeddings(["x.jpg"], np.eye(1, WIDTH, dtype=np.float32), Backbone("other", "1"), 1)
    with pytest.raises(InputError, match="was made with the model other"):
        compare(photos_of({"cat": 10}), other)


def test_a_mistyped_second_set_is_reported_before_the_first_is_read(scene_folder, tmp_path):
    with pytest.raises(InputError, match="missing"):
        compare(scene_folder, tmp_path / "missing")  # this model would fail on any photo


@pytest.fixture
def night_and_day(scene_folder, tmp_path):
    """Arguments for compare. The scenes are six designs a side, and would count as six bursts."""
    for light in ("night", "day"):
        (tmp_path / light).mkdir()
        for photo in scene_folder.glob(f"*-{light}-*"):
            shutil.copy(photo, tmp_path / light)
    return tmp_path / "night", tmp_path / "day", "--same-above", 1


def test_night_scenes_against_day_scenes_say_night(cli, night_and_day):
    run = cli("compare", *night_and_day, "--json")
    found = json.loads(run.out)
    assert (run.status, found["verdict"]) == (0, "described_difference")
    assert "night" in found["more_in_a"][0]["phrase"]
    assert {"phrase", "auc", "p_value"} <= found["more_in_a"][0].keys()


def test_a_pipeline_is_stopped_by_a_difference_and_only_by_one(cli, night_and_day, scene_folder):
    differing = cli("compare", *night_and_day, "--fail-on-difference")
    assert differing.status == 1
    assert "More in A" in differing.out
    same = cli("compare", scene_folder, scene_folder, "--fail-on-difference")
    assert same.status == 0
    assert "No difference" in same.out


def test_a_pipeline_is_stopped_by_shared_photos(cli, scene_folder, tmp_path):
    shutil.copytree(scene_folder, tmp_path / "test")
    run = cli("compare", scene_folder, tmp_path / "test", "--fail-on-difference")
    assert run.status == 1
    assert "is a copy of" in run.out


def test_no_more_photos_are_encoded_than_are_tested(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setattr("eigenphrase.api.compare.TESTED", 20)
    a, b = write_photos(tmp_path / "a", 50), write_photos(tmp_path / "b", 12, first=50)
    result = eigenphrase.compare(a, b, same_above=1, model=(encoder := PixelEncoder()))
    assert (encoder.encoded, result.a.images, result.a.independent, result.b.images) == (32, 50, 20, 12)


def test_repeats_of_twelve_looks_in_four_broad_kinds_are_twelve_bursts():
    draw = np.random.default_rng(0)
    kinds, looks, shots = (unit(draw.standard_normal((count, 256))) for count in (4, 12, 48))
    photos = unit(3 + 10 * kinds.repeat(12, axis=0) + 6 * looks.repeat(4, axis=0) + 2 * shots)
    assert find_bursts(photos, None).tolist() == np.arange(12).repeat(4).tolist()
