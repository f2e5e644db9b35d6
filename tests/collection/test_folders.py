"""What folders say besides their photos."""

import logging

import numpy as np
import pytest
from PIL import Image

import eigenphrase
from eigenphrase import InputError
from eigenphrase.collection.folder_names import folder_columns
from eigenphrase.gathering import gather, list_sources
from tests.collection.drawn import PET_COLUMNS, PETS, columns, photo, png, write

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    ("folders", "split", "label"),
    [
        ("train/cat val/dog", "train val", "cat dog"),
        ("cat/train dog/test", "train test", "cat dog"),
        ("train/cat test/cat", "train test", "cat cat"),
        ("images/train2017 images/val2017", "train2017 val2017", ""),
        ("train/images valid/images", "train valid", ""),
        ("seg_train/seg_train/sea seg_test/seg_test/city", "seg_train seg_test", "sea city"),
        ("Training/a Testing/b extra/b", "Training Testing extra", "a b b"),
        ("car bus train", "", "car bus train"),
        ("cat/2023 dog/2024", "", "cat dog"),
        ("a a", "", ""),
        ("train.zip#cat test.zip#dog", "train test", "cat dog"),
        ("cats.zip#cats dogs.zip#dogs", "", "cats dogs"),
        ("train-0001.tar#a train-0002.tar#a val-0001.tar#a", "train train val", "a a a"),
    ],
)
def test_folder_names_give_split_and_label_wherever_the_set_lies(folders, split, label):
    for root in ("", "/home/test/data/"):
        found = folder_columns([f"{root}{folder}/1.jpg" for folder in folders.split()])
        assert [" ".join(found.get(name, ())) for name in ("split", "label")] == [split, label]


def test_columns_follow_their_photos_through_sampling_and_bad_files(encoder):
    write("pets", PETS | {"test/cat/00.png": b"junk", "train/ant/0.png": b""})
    sample = gather("pets", encoder, 5)
    pairs = zip(sample.columns["split"], sample.columns["label"], strict=True)
    assert [path.split("/")[1:3] for path in sample.paths] == [list(pair) for pair in pairs]
    assert columns(gather("pets", encoder)) == PET_COLUMNS


def test_measurements_are_cached_beside_the_vectors(encoder, monkeypatch):
    write(
        "p",
        {"dark.png": png(Image.new("RGB", (50, 20), "black")), "light.png": png(photo(1).point([255] * 768))},
    )
    first = gather("p", encoder).measurements
    assert (first["brightness"].tolist(), first["width"].tolist()) == ([0, 1], [50, 40])
    monkeypatch.setattr("eigenphrase.encoders.pipeline.decode_and_measure", None)
    np.testing.assert_equal(gather("p", encoder).measurements, first)


def test_a_vector_cached_without_measurements_is_not_encoded_again(encoder):
    from eigenphrase.encoders.pipeline import encode_photos

    encode_photos(list_sources(write("pets", PETS)), encoder)
    assert gather("pets", encoder).measurements["height"].tolist() == [30] * 12
    assert encoder.encoded == 12


@pytest.mark.parametrize("name", ["p", "p.zip"])
def test_what_looks_like_a_picture_and_is_not_read_is_named(name, encoder):
    write(name, {"a.png": png(0), "b.CR2": b"II*\0", "c.svg": "<svg/>", "d.zip": b"", "notes.md": "hello"})
    found = gather(name, encoder)
    assert (len(found), [one.path[-5:] for one in found.skipped]) == (1, ["b.CR2", "c.svg", "d.zip"])


def test_a_folder_of_raw_files_says_why_it_has_no_photos():
    with pytest.raises(InputError, match="raw"):
        list_sources(write("p", {"a.nef": b"II*\0"}))


def test_bins_and_thumbnail_folders_are_no_states(encoder):
    bins = [
        "#recycle",
        "@Recycle",
        "$Recycle.Bin",
        "@eaDir",
        "@Recently-Snapshot",
        ".Trash-1000",
        "day/@__thumb",
    ]
    files = {f"{folder}/{n}.png": png(n + len(folder)) for folder in ("day", "night", *bins) for n in (0, 1)}
    for name in ("nas", "nas.zip"):
        assert eigenphrase.learn(write(name, files), model=encoder).counts == {"day": 2, "night": 2}


def test_splits_are_no_states(encoder):
    eigenphrase.embed(write("pets", PETS), "pets.npz", model=encoder)
    for examples in ("pets", "pets.npz", write("pets.tar", PETS)):
        assert eigenphrase.learn(examples, model=encoder).counts == {"cat": 6, "dog": 6}
        training = eigenphrase.Collection(examples, where="split=train")
        assert eigenphrase.learn(training, model=encoder).counts == {"cat": 3, "dog": 3}


def test_a_state_with_a_stray_mark_is_the_same_state(encoder):
    states = ["foggy.", "foggy", "Foggy ", "clear", "clear"]
    write("w", {f"{state}/{n}.png": png(n) for n, state in enumerate(states)})
    write(".", {"w.csv": "\n".join(f"w/{state}/{n}.png,{state}" for n, state in enumerate(states))})
    for examples in ("w", "w.csv", eigenphrase.embed("w", model=encoder)):
        assert eigenphrase.learn(examples, model=encoder).counts == {"clear": 2, "foggy": 3}


def test_capitals_and_small_letters_are_two_classes(encoder):
    write("letters.zip", {f"{letter}/{n}.png": png(n + ord(letter)) for letter in "aA" for n in (0, 1)})
    assert eigenphrase.learn("letters.zip", model=encoder).counts == {"A": 2, "a": 2}


def mask(seed):
    image = Image.new("L", (40, 30))
    image.paste(1 + seed, (5, 5, 20 + seed, 20))
    return png(image)


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        ("images/{}.png", "masks/{}.png"),
        ("JPEGImages/{}.jpg", "SegmentationClass/{}.png"),
        ("images/training/{}.jpg", "annotations/training/{}.png"),
        ("test/broken/{}.png", "ground_truth/broken/{}_mask.png"),
        ("leftImg8bit/train/a_{}_leftImg8bit.png", "gtFine/train/a_{}_gtFine_labelIds.png"),
        ("{}.jpg", "{}_seg.png"),
        ("{}.jpg", "{}.mask.png"),
        ("{}.jpg", "{}.png"),
    ],
)
@pytest.mark.parametrize("name", ["set", "set.tar"])
def test_masks_beside_their_photos_are_not_photos(name, photos, masks, caplog):
    caplog.set_level(logging.INFO, "eigenphrase")
    write(name, {photos.format(n): png(n) for n in range(3)} | {masks.format(n): mask(n) for n in range(3)})
    assert [id[len(name) + 1 :] for id in list_sources(name).ids] == [photos.format(n) for n in range(3)]
    assert "3 segmentation masks" in caplog.text


def test_photos_of_people_in_masks_and_masks_by_themselves_are_photos():
    write("faces", {f"{state}/{n}.png": png(n) for state in ("mask", "no_mask", "bare") for n in range(3)})
    assert len(list_sources("faces")) == 9
    assert len(list_sources(write("masks", {f"{n}_mask.png": mask(n) for n in range(3)}))) == 3


def test_a_matrix_of_vectors_is_not_taken_for_a_grey_photo(encoder):
    with pytest.raises(InputError, match="50 x 768 array of floats looks like vectors"):
        gather(np.random.default_rng(0).random((50, 768)), encoder)
    assert len(gather(np.asarray(photo(0).convert("L").resize((768, 50))) / 255, encoder)) == 1
