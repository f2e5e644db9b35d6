import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import eigenphrase
from eigenphrase import InputError
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.report.states_text import states_text
from eigenphrase.states.names import mean_something, nouns_of, prompts, words
from tests.fakes import PixelEncoder
from tests.states.planted import World, stored, swatch, write_folders

FRUIT = {"ripe apple": "red", "unripe_apple": "green", "ripe banana": "yellow", "adj apple": "red"}


def learn(examples, output=None, **options):
    return eigenphrase.learn(examples, output, model=PixelEncoder(), **options)


@pytest.fixture
def lamp(tmp_path):
    return write_folders(tmp_path / "lamp", {"go": "green", "stop": "red"})


def test_folders_a_csv_a_mapping_and_an_embed_file_teach_the_same(lamp, tmp_path):
    photos = sorted(lamp.rglob("*.png"))
    rows = [f"{photo.relative_to(tmp_path)};{photo.parent.name}" for photo in photos]
    (tmp_path / "labels.csv").write_text("\r\n".join(["File;Label", *rows]), "utf-8-sig")
    eigenphrase.embed(lamp, tmp_path / "lamp.npz", model=PixelEncoder())
    images = {"go": map(Image.open, photos[:3]), "stop": [np.asarray(Image.open(p)) for p in photos[3:]]}
    mixed = {"go": lamp / "go", "stop": eigenphrase.embed(lamp / "stop", model=PixelEncoder())}
    new = [swatch("red", 7), swatch("green", 8)]
    expected = learn(lamp, detail=False).classify(new)
    assert expected.states == ["stop", "go"]
    for examples in (tmp_path / "labels.csv", tmp_path / "lamp.npz", images, mixed):
        assert learn(examples, detail=False).classify(new).results == expected.results


def test_a_photo_unlike_every_example_is_unknown(lamp):
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (4, 2)))
    (result,) = learn(lamp).classify(stripes).to_dict()["results"]
    assert result.pop("novelty") > 1
    assert result == {"path": "#0", "state": None, "confidence": 0}


def test_one_example_a_state_classifies_but_claims_no_accuracy():
    learned = learn({"go": swatch("green"), "stop": swatch("red")})
    assert learned.classify(swatch("red", 1)).states == ["stop"]
    assert learned.accuracy is None
    assert "cannot be measured" in states_text(learned)


@pytest.mark.parametrize("method", ["auto", "bvm", "logistic-regression"])
def test_accuracy_is_on_held_out_examples(method):
    hopeless = World(2, noise=50).stored(20)
    assert learn(hopeless, method=method).accuracy < 0.75
    assert learn(World(2, noise=0.1).stored(20), method=method).accuracy == 1


def test_a_mislabelled_example_is_pointed_out():
    examples = World(noise=0.2).stored(10)
    examples.paths[4] = "photos/c/wrong.png"
    learned = learn(examples)
    assert [(s.path, s.state, s.looks_like) for s in learned.suspects] == [("photos/c/wrong.png", "c", "a")]
    assert "photos/c/wrong.png: labelled c, looks a" in states_text(learned)


def test_the_states_that_look_alike_are_the_confused_ones():
    world = World()
    world.directions[2] = world.directions[1]
    assert {frozenset((c.state, c.taken_for)) for c in learn(world.stored(15)).confusions} == {
        frozenset("bc")
    }


def test_nearest_examples_are_of_the_answer_nearest_first(lamp):
    (answer,) = learn(lamp).classify(lamp / "stop/1.png", nearest=5).results
    assert answer.nearest[0] == str(lamp / "stop/1.png")
    assert sorted(answer.nearest) == sorted(map(str, (lamp / "stop").iterdir()))


def test_the_photos_to_label_are_doubtful_and_not_copies():
    world = World(noise=0.1)
    learned, (easy, _) = learn(world.stored(5)), world.sample(10)
    between = [(easy[a] + easy[b]) / np.linalg.norm(easy[a] + easy[b]) for a, b in ((0, 10), (10, 20))]
    photos = stored(np.vstack([easy, between[0], between[0], between[1]]))
    assert sorted(learned.classify(photos, label_next=2).to_label) == [30, 32]


def test_examples_are_never_worth_labelling_again(lamp):
    assert learn(lamp).classify(lamp, label_next=3).to_dict()["label_next"] == []


def test_many_stored_embeddings_are_classified_in_order():
    world = World(noise=0.1)
    learned, (vectors, labels) = learn(world.stored(5)), world.sample(2000)
    assert learned.classify(stored(vectors)).states == ["abc"[label] for label in labels]


def test_csv_has_a_row_a_photo_and_keeps_formulas_as_text(tmp_path):
    learned = learn({"=on": swatch("green"), "off": swatch("red")})
    learned.classify([swatch("green", 1)], nearest=1).to_csv(tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["path"], row["state"], row["nearest_1"]) == ("#0", "'=on", "#0")


def test_one_model_learns_several_objects_and_recognises_the_noun(tmp_path):
    learned = learn(write_folders(tmp_path, FRUIT))
    assert learned.states == ("ripe apple", "ripe banana", "unripe_apple")
    (result,) = learned.classify(swatch("yellow")).to_dict()["results"]
    assert (result["state"], result["object"]) == ("ripe banana", "banana")


def test_a_given_noun_narrows_the_states(tmp_path):
    fruit = write_folders(tmp_path, FRUIT)
    assert learn(fruit, object="Apple").states == ("ripe apple", "unripe_apple")
    assert learn(fruit).classify(swatch("yellow"), object="apple").states[0].endswith("apple")
    with pytest.raises(InputError, match="choose from apple, banana"):
        learn(fruit).classify(swatch("red"), object="pear")


def test_two_word_states_are_not_taken_for_objects():
    assert nouns_of(["creamy_paste", "diced"]) is None
    assert nouns_of(["no damage", "heavy damage"]) is None
    assert nouns_of(["with mask", "without mask"]) is None
    assert nouns_of(["class 1", "state 1"]) is None


def test_the_noun_may_come_first():
    assert nouns_of(["door_open", "door_closed", "window_open"]) == ("door", "door", "window")
    assert nouns_of(["orange cat", "black cat"]) == ("cat", "cat")


def test_names_are_read_as_words():
    assert [words(name) for name in ("02_OverRipe", "snow-covered", "3 cars")] == [
        "over ripe",
        "snow covered",
        "3 cars",
    ]
    assert "a photo of a apple that is ripe" in prompts(["ripe_apple", "rotten_apple"])[0]
    assert not any(map(mean_something, (["a", "B"], ["0", "1"], ["class_1", "Class 2"], ["c0", "c1"])))
    assert mean_something(["on", "off"])


def test_an_image_only_backbone_learns_without_names(lamp):
    class ImageOnly(PixelEncoder):
        reads_text = False

    assert eigenphrase.learn(lamp, model=ImageOnly()).classify(swatch("red")).states == ["stop"]


def test_a_region_is_stored_and_crops_new_photos_alike(tmp_path):
    def framed(inside, outside):
        picture = swatch(outside).resize((40, 40))
        picture.paste(swatch(inside), (8, 4))
        return picture

    examples = {"go": framed("green", "blue"), "stop": framed("red", "yellow")}
    learn(examples, tmp_path / "lamp.states", region="8, 4, 4, 4")
    found = eigenphrase.classify(tmp_path / "lamp.states", framed("red", "blue"), model=PixelEncoder())
    assert found.states == ["stop"]
    with pytest.raises(InputError, match="cannot be cropped"):
        found.learned.classify(found.photos)


def test_order_is_matched_loosely_and_must_be_whole(lamp):
    assert learn(lamp, order="Stop, GO").order == ("stop", "go")
    assert learn(lamp).order is None
    for order in ("stop", "stop,go,go", "stop,amber"):
        with pytest.raises(InputError, match="each state once"):
            learn(lamp, order=order)


def test_an_unreadable_example_is_skipped_without_shifting_the_labels(lamp):
    (lamp / "go/0.png").write_bytes(b"not a photo")
    learned = learn(lamp)
    assert (learned.counts, learned.accuracy) == ({"go": 2, "stop": 3}, 1)
    assert learned.to_dict()["skipped"][0]["path"] == str(lamp / "go/0.png")


def test_unusable_examples_get_the_cause(lamp, tmp_path):
    (write_folders(tmp_path / "gap", {"on": "red", "off": "blue"}) / "dim").mkdir()
    (write_folders(tmp_path / "broken", {"on": "red", "off": "blue"}, 1) / "on/0.png").write_bytes(b"")
    cases = {
        "no photos found in .*dim": tmp_path / "gap",
        "no example of 'on' could be read": tmp_path / "broken",
        "holds no folders": lamp / "go",
        "no such file": tmp_path / "missing",
        "cannot tell the states": lamp / "go/0.png",
        "'off' has no examples": {"on": swatch("red"), "off": []},
        "example of both 'on' and 'off'": {"on": lamp / "go", "off": lamp},
        "mapping of state to photos": [swatch("red")],
    }
    for message, examples in cases.items():
        with pytest.raises(InputError, match=message):
            learn(examples)


def test_bad_options_are_refused_before_any_photo_is_read(lamp, tmp_path):
    encoder = PixelEncoder()
    for options in {"method": "svm"}, {"epochs": 5}, {"region": "1,2"}, {"output": tmp_path / "no/x.states"}:
        with pytest.raises(InputError):
            eigenphrase.learn(lamp, model=encoder, **options)
    assert encoder.encoded == 0


def test_the_output_may_not_replace_the_labels(lamp, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("lamp/go/0.png,go\nlamp/stop/0.png,stop\n")
    with pytest.raises(InputError, match="would overwrite"):
        learn(labels, labels)
    assert labels.read_text().startswith("lamp/go")


def test_another_backbone_is_refused(lamp):
    class Other(PixelEncoder):
        backbone, key = Backbone("other", "1" * 64), "other"

    with pytest.raises(InputError, match="other weights"):
        eigenphrase.classify(learn(lamp), lamp, model=Other())
    with pytest.raises(InputError, match="other weights"):
        learn(lamp).classify(eigenphrase.embed(lamp, model=Other()))


def test_the_plot_shows_every_example_and_both_bases(tmp_path):
    learn(World().stored(4, ["<b>", "a&b", "c"]), method="bvm", epochs=20).plot(tmp_path / "basis.svg")
    picture = ElementTree.parse(tmp_path / "basis.svg").getroot()
    kinds = [shape.get("class") for shape in picture]
    two_panels_and_the_key = [2 * count + 1 for count in (12, 3, 3)]
    assert [kinds.count(kind) for kind in ("example", "initial", "trained")] == two_panels_and_the_key
    assert {"<b>", "a&b", "20 epochs"} <= set(picture.itertext())


def test_labels_in_place_of_the_output_get_the_right_form():
    with pytest.raises(InputError, match="state: photos"):
        eigenphrase.learn(["a.jpg", "b.jpg"], ["open", "closed"])
