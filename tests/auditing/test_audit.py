import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

import eigenphrase
from benchmarks.audit import edits
from eigenphrase import InputError
from eigenphrase.arrays import unit
from eigenphrase.auditing import label_scores
from eigenphrase.auditing.faults import FAULTS, find_faults
from eigenphrase.auditing.label_names import _shares_words, label_texts
from eigenphrase.media.measurements import NAMES
from tests.auditing.planted import labelled, measured, nudged, picture, with_columns, with_pictures
from tests.cluster.planted import MODEL, as_photos, photos_of, vectors_of
from tests.fakes import PixelEncoder

KINDS = ("duplicates", "leaks", "labels", "strays", "faults", "shortcuts")


def audit(photos, **options):
    return eigenphrase.audit(photos, model=MODEL, **options)


def faults_of(images):
    rows, kinds, _ = find_faults(measured(images))
    return {int(row): FAULTS[kind] for row, kind in zip(rows, kinds, strict=True)}


@pytest.fixture(scope="module")
def spoilt(tmp_path_factory):
    """Cats and dogs with one finding of each kind but shortcuts. The names have markup in them."""
    vectors = np.vstack([vectors_of("cat", 30), vectors_of("dog", 30)])
    paths = [f"train/{label}/{n}.jpg" for label in ("cat", "dog") for n in range(30)]
    images = [picture(seed) for seed in range(62)]
    paths += ["train/cat/dog.jpg", "train/dog/<i>pizza.jpg", "test/cat/leak.jpg", "test/dog/new.jpg"]
    extra = [vectors_of("dog", 1, 1), vectors_of("pizza", 1), nudged(vectors[:1]), vectors_of("dog", 1, 2)]
    images += [edits.scaled(ImageOps.mirror(images[0]), 1.2), picture(99)]
    images[5] = edits.blurred(images[5], 0.03)
    return audit(
        with_pictures(as_photos(np.vstack([vectors, *extra]), paths), images, tmp_path_factory.mktemp("set"))
    )


def test_each_planted_finding_is_listed_and_nothing_else(spoilt):
    found = json.loads(json.dumps(spoilt.to_dict(), allow_nan=False))
    assert [group["paths"] for group in found["duplicates"]] == [["train/cat/0.jpg", "test/cat/leak.jpg"]]
    assert [(one["path"], one["copy_of"]) for one in found["leaks"]] == [
        ("test/cat/leak.jpg", "train/cat/0.jpg")
    ]
    assert [(one["path"], one["given"], one["suggested"]) for one in found["labels"]] == [
        ("train/cat/dog.jpg", "cat", "dog")
    ]
    assert [(one["path"], one["shows"]) for one in found["strays"]] == [("train/dog/<i>pizza.jpg", "pizza")]
    assert [(one["path"], one["fault"]) for one in found["faults"]] == [("train/cat/5.jpg", "blurry")]
    assert (found["shortcuts"], found["unchecked"], found["notes"]) == ([], {}, [])


def test_text_table_and_pages_name_every_finding(spoilt, tmp_path):
    spoilt.report(tmp_path / "audit.html")
    spoilt.to_csv(tmp_path / "audit.csv")
    page, table = ((tmp_path / name).read_text("utf-8-sig") for name in ("audit.html", "audit.csv"))
    for name in ("leak.jpg", "dog.jpg", "pizza.jpg", "cat/5.jpg"):
        assert all(name in shown for shown in (str(spoilt), page, table, spoilt._repr_html_()))
    assert "4 of 64 photos to check" in str(spoilt)
    assert "<i>" not in page + spoilt._repr_html_()


def test_the_keep_list_drops_the_findings_and_is_photos(spoilt, tmp_path):
    spoilt.write_keep_list(tmp_path / "keep.csv")
    kept = eigenphrase.embed(tmp_path / "keep.csv", model=PixelEncoder())
    assert len(kept) == len(spoilt.keep) == 60
    assert set(spoilt.embeddings.paths) - set(spoilt.keep.paths) == {
        *("test/cat/leak.jpg", "train/cat/dog.jpg", "train/dog/<i>pizza.jpg", "train/cat/5.jpg")
    }


def test_a_file_of_an_earlier_release_has_enough_measurements_for_its_faults(spoilt):
    earlier = {name: spoilt.embeddings.measurements[name] for name in NAMES[: NAMES.index("pixelation") + 1]}
    assert audit(replace(spoilt.embeddings, measurements=earlier, folder="gone")).faults == spoilt.faults


def test_a_file_without_measurements_is_measured_anew_or_says_that_it_cannot_be(spoilt):
    old = replace(spoilt.embeddings, measurements={})
    assert [one.path for one in audit(old).faults] == ["train/cat/5.jpg"]
    gone = audit(replace(old, folder="gone"))
    assert list(gone.unchecked) == ["faults"]
    assert [one.path for one in gone.labels] == ["train/cat/dog.jpg"]
    assert "embeddings alone" in str(gone)


@pytest.mark.parametrize("kernel_up_to", [1000, 10])
def test_flipped_labels_come_back_with_the_right_suggestion(monkeypatch, kernel_up_to):
    monkeypatch.setattr(label_scores, "KERNEL_UP_TO", kernel_up_to)
    photos, given = photos_of({"cat": 100, "dog": 100, "pizza": 100}), np.repeat([0, 1, 2], 100)
    given[::25] = (given[::25] + 1) % 3
    found = audit(with_columns(photos, kind=given), label="Kind").labels
    assert sorted((one.row, one.suggested) for one in found) == [
        (row, row // 100) for row in range(0, 300, 25)
    ]
    assert all(given[one.example_row] == one.suggested for one in found)


def test_labels_that_cannot_be_seen_are_not_called_wrong():
    given = np.random.default_rng(0).choice(list("abc"), 200, p=(0.8, 0.15, 0.05))
    assert len(audit(with_columns(photos_of({"cat": 200}), label=given)).labels) <= 1


def test_a_small_class_is_neither_wrong_nor_stray():
    result = audit(labelled({"cat": 150, "dog": 150, "pizza": 6}))
    assert (result.labels, result.strays) == ((), ())


def test_a_stray_with_a_label_is_a_stray_and_no_wrong_label():
    photos = photos_of({"cat": 40, "car": 40, "church": 40, "pizza": 1})
    result = audit(with_columns(photos, label=["cat"] * 40 + ["car"] * 40 + ["church"] * 40 + ["cat"]))
    assert ([one.row for one in result.strays], result.labels) == ([120], ())


def test_the_example_of_a_suggested_label_has_that_label_rightly():
    given = ["dog"] + ["cat"] * 19 + ["cat"] + ["dog"] * 19
    photos = photos_of({"cat": 20, "dog": 20})
    vectors = photos.vectors.copy()
    vectors[0] = unit(vectors[0] + 0.5 * (vectors[20] - vectors[21:].mean(axis=0)))
    result = audit(with_columns(replace(photos, vectors=vectors), label=given))
    assert {one.row for one in result.labels} == {0, 20}
    assert not {one.example_row for one in result.labels} & {0, 20}


@pytest.mark.parametrize(
    ("label", "kind"), [("churches", "building"), ("butterflies", "insect"), ("men", "person")]
)
def test_a_plural_label_is_a_kind_of_what_its_singular_is(label, kind):
    assert _shares_words(label, kind) and not _shares_words(label, "pizza")


def test_of_copies_with_different_labels_the_wrong_one_is_listed_beside_its_copy():
    photos = labelled({"cat": 20, "dog": 20})
    twice = as_photos(photos.vectors[[*range(40), 3]], [*photos.paths, "again.jpg"])
    result = audit(with_columns(twice, label=[*photos.columns["label"], "dog"]))
    assert [(one.path, one.suggested, one.copy_of) for one in result.labels] == [
        ("again.jpg", "cat", "cat/3.jpg")
    ]
    assert "cat/3.jpg" in result.keep.paths


def test_strays_of_one_kind_do_not_hide_each_other():
    result = audit(with_columns(photos_of({"bedroom": 200, "kitchen": 8}), other=range(208)))
    assert sorted(one.row for one in result.strays) == list(range(200, 208))
    assert "a kitchen, among bedroom photos" in str(result)


def test_each_fault_gets_its_own_name():
    images, draw = [picture(seed) for seed in range(50)], np.random.default_rng(0)
    images[:6] = [spoil(image, draw) for image, spoil in zip(images, edits.FAULTS.values(), strict=False)]
    images[3] = Image.new("RGB", (160, 120))
    assert faults_of(images) == dict(enumerate(edits.FAULTS))


def test_what_a_whole_set_shares_is_no_fault():
    assert (
        faults_of([ImageEnhance.Brightness(picture(seed, (32, 32))).enhance(0.2) for seed in range(30)]) == {}
    )
    assert faults_of([picture(seed, (120, 160) if seed < 2 else (160, 120)) for seed in range(30)]) == {}


def test_a_shortcut_is_what_goes_with_a_label_and_not_the_label():
    cats, dogs = vectors_of("cat", 60), vectors_of("dog", 60)
    cats[:45] = unit(cats[:45] + 1.6 * vectors_of("pizza", 45))
    sizes = measured([picture(0, (40, 30)), picture(0)])
    photos = with_columns(as_photos(np.vstack([cats, dogs])), label=["cats"] * 60 + ["dogs"] * 60)
    result = audit(replace(photos, measurements={name: np.repeat(v[::-1], 60) for name, v in sizes.items()}))
    found = {(one.label, one.phrase): one for one in result.shortcuts}
    assert found["dogs", "low resolution"].rate == 1
    assert {("cats", "pizza"), ("cats", "food")} & found.keys()
    assert not {("cats", "cat"), ("dogs", "dog")} & found.keys()


def test_labels_are_read_without_their_codes():
    assert label_texts("label", ["n02085620-Chihuahua", "012.RiverLake", "7"]) == [
        "chihuahua",
        "river lake",
        "",
    ]
    assert label_texts("Blond_Hair", [0, 1]) == ["", "blond hair"]


def test_a_missing_column_is_reported_before_any_photo_is_encoded(scene_folder, empty_cache):
    with pytest.raises(InputError, match="no column 'breed'"):
        eigenphrase.audit(scene_folder, label="breed", model=(encoder := PixelEncoder()))
    assert encoder.encoded == 0


def test_the_gate_fails_on_the_kinds_that_it_is_given_and_no_file_changes(cli, tmp_path):
    for split, seeds in (("train", range(4)), ("test", (8,))):
        (tmp_path / "set" / split).mkdir(parents=True)
        for seed in seeds:
            picture(seed).save(tmp_path / "set" / split / f"{seed}.png")
    shutil.copy(tmp_path / "set/train/0.png", tmp_path / "set/test/copy.png")
    before = {path: path.read_bytes() for path in tmp_path.glob("set/*/*")}
    run = cli(
        "audit", tmp_path / "set", "--fail-on", "faults, Leaks", "--json", "--keep", tmp_path / "keep.csv"
    )
    assert run.status == 1
    assert json.loads(run.out).keys() >= set(KINDS)
    assert [row["split"] for row in csv.DictReader((tmp_path / "keep.csv").read_text().splitlines())].count(
        "test"
    ) == 1
    passing = cli("audit", tmp_path / "set", "--fail-on", "faults,labels")
    assert (passing.status, "did not check labels" in passing.err) == (0, True)
    assert cli("audit", tmp_path / "set", "--fail-on", "leeks").status == 2
    assert before == {path: path.read_bytes() for path in tmp_path.glob("set/*/*")}
