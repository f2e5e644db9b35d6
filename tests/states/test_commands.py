"""With the real model, on drawn houses."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import eigenphrase
from eigenphrase.encoders.onnx.runtime import OnnxEncoder
from eigenphrase.results.states import States


@pytest.fixture(scope="module")
def houses(scene_folder, tmp_path_factory):
    """Three examples each of snow and grass, six new photos, and the states learnt."""
    root = tmp_path_factory.mktemp("houses")
    for number, photo in enumerate(sorted(scene_folder.iterdir())[:12]):
        folder = root / "new" if number % 2 else root / "examples" / photo.stem.split("-")[-1]
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder)
    eigenphrase.learn(root / "examples", root / "ground.states")
    return root


def are_right(results):
    return len(results) == 6 and all(one["path"].endswith(f"{one['state']}.png") for one in results)


def test_learn_then_classify_names_new_photos(cli, houses, tmp_path):
    learnt = json.loads(cli("learn", houses / "examples", "-o", tmp_path / "g.states", "--json").out)
    assert (learnt["states"], learnt["accuracy"]) == (["grass", "snow"], 1)
    assert are_right(
        json.loads(cli("classify", tmp_path / "g.states", houses / "new", "--json").out)["results"]
    )


def test_an_embed_file_is_classified_too(cli, houses, tmp_path):
    cli("embed", houses / "new", "-o", tmp_path / "new.npz")
    run = cli("classify", houses / "ground.states", tmp_path / "new.npz", "--json")
    assert are_right(json.loads(run.out)["results"])


def test_without_detail_photos_and_their_embed_file_get_the_same_confidences(houses):
    learned = eigenphrase.learn(houses / "examples", detail=False)
    assert (
        learned.classify(houses / "new").results
        == learned.classify(eigenphrase.embed(houses / "new")).results
    )


def test_detail_leaves_the_embedding_as_it_is(houses):
    found = eigenphrase.classify(houses / "ground.states", houses / "new")
    assert np.array_equal(found.photos.vectors, eigenphrase.embed(houses / "new").vectors)


def test_a_kind_of_features_that_this_release_lacks_is_not_used(houses):
    learned = States.load(houses / "ground.states")
    found = replace(learned, feature_kind="another").classify(houses / "new").results
    assert found == replace(learned, full=None).classify(houses / "new").results
    assert found != learned.classify(houses / "new").results


def test_classifying_reads_no_text(houses, monkeypatch):
    monkeypatch.setattr(OnnxEncoder, "encode_texts", lambda *_: pytest.fail("the text tower ran"))
    monkeypatch.setattr("eigenphrase.encoders.pipeline.encode_texts", lambda *_: pytest.fail("text was read"))
    assert are_right(eigenphrase.classify(houses / "ground.states", houses / "new").to_dict()["results"])


def test_noise_is_no_state_of_a_house(houses):
    noise = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    assert eigenphrase.classify(houses / "ground.states", noise).states == [None]


def test_classify_prints_a_line_a_photo_and_writes_csv(cli, houses, tmp_path):
    lines = cli("classify", houses / "ground.states", houses / "new", "--nearest", 1).out.splitlines()
    assert lines[0].startswith("grass") and "like" in lines[1]
    assert lines[-1].startswith("6 photos: ")
    run = cli(
        "classify", houses / "ground.states", houses / "new", "--csv", tmp_path / "a.csv", "--label-next", 2
    )
    assert "Most worth labelling next" in run.out
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 7


def test_bvm_reports_its_loss_and_draws_its_plot(cli, houses, tmp_path):
    options = ("--method", "bvm", "--epochs", 30, "--plot", tmp_path / "b.svg", "--json")
    run = cli("learn", houses / "examples", "-o", tmp_path / "b.states", *options)
    assert len(json.loads(run.out)["loss_curve"]) == 30
    assert (tmp_path / "b.svg").read_text().startswith("<svg")


def test_bad_input_gets_one_line_and_status_2(cli, houses, tmp_path):
    for arguments in (
        ("learn", houses / "new", "-o", tmp_path / "x.states"),
        ("learn", houses / "examples", "-o", tmp_path / "x.states", "--plot", "x.png"),
        ("classify", houses / "new", houses / "ground.states"),
        ("classify", next((houses / "new").iterdir()), houses / "new"),
        ("classify", houses / "ground.states", houses / "new", "--csv", houses / "ground.states"),
    ):
        run = cli(*arguments)
        assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert not (tmp_path / "x.states").exists()
