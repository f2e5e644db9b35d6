import json

import numpy as np
import pytest
from sklearn.metrics import f1_score

import eigenphrase
from eigenphrase.phrases.queries import parts_of
from tests.cluster.planted import MODEL, as_photos, photos_of, vectors_of


def f1(result, factor):
    shown = [f"-{factor}" in path.rsplit("/")[-1] for path in result.embeddings.paths]
    return f1_score(shown, result.probabilities > 0.5)


@pytest.mark.parametrize(
    ("text", "factor"), [("at night", "night"), ("Snow on the  ground", "snow"), ("blue", "blue")]
)
def test_the_photos_that_show_a_text_are_found_best_first(scene_folder, text, factor):
    result = eigenphrase.find(scene_folder, text)
    assert f1(result, factor) > 0.85
    probabilities = [match.probability for match in result.matches]
    assert probabilities == sorted(probabilities, reverse=True) and probabilities[-1] >= 0.5


@pytest.mark.parametrize("text", ["giraffe", "a man riding a bicycle"])
def test_none_is_found_where_none_shows_it(cli, scene_folder, text):
    run = cli("find", scene_folder, text)
    assert (run.status, run.out) == (0, f"{text} · none of 48 photos\n")


def test_all_are_found_where_all_show_it(scene_folder):
    assert eigenphrase.find(scene_folder, "a house").share > 0.9


def test_a_few_are_found_among_more_photos_than_the_sample_holds():
    photos = photos_of({"pizza": 1500, "church": 1500, "giraffe": 2})
    found = eigenphrase.find(photos, "giraffes", model=MODEL)
    assert {match.path for match in found.matches} == {"giraffe/0.jpg", "giraffe/1.jpg"}


@pytest.mark.parametrize(("subject", "count"), [("pizza", 1), ("giraffe", 0)])
def test_one_photo_can_be_searched(subject, count):
    assert len(eigenphrase.find(photos_of({"pizza": 1}), subject, model=MODEL).matches) == count


def test_photos_like_an_example_are_found_and_none_like_a_stranger():
    photos = photos_of({"pizza": 20, "church": 40, "bicycle": 40})

    def like(subject):
        return eigenphrase.find(photos, like=as_photos(vectors_of(subject, 1, seed=1)), model=MODEL)

    pizzas = like("pizza")
    assert pizzas.matches and pizzas.rows.max() < 20
    assert pizzas.probabilities[:20].min() > 3 * pizzas.probabilities[20:].max()
    assert not like("giraffe").matches


def test_the_list_is_photos_for_other_commands_from_any_folder(cli, scene_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(scene_folder.parent)
    found = json.loads(cli("find", scene_folder.name, "at night", "-o", tmp_path / "night.csv", "--json").out)
    assert found["images"] == 48 and set(found["matches"][0]) == {"path", "probability"}
    monkeypatch.chdir(tmp_path)
    assert json.loads(cli("describe", "night.csv", "--json").out)["images"] == len(found["matches"])


def test_an_example_needs_no_text_and_is_its_own_best_match(cli, scene_folder, tmp_path):
    photos = sorted(scene_folder.iterdir())
    run = cli("find", *photos, "--like", photos[5], "--json", "--report", tmp_path / "found.html")
    assert json.loads(run.out)["matches"][0]["path"] == str(photos[5])
    assert photos[5].name in (tmp_path / "found.html").read_text("utf-8")


def test_the_matches_are_photos_for_other_verbs(scene_folder):
    found = eigenphrase.find(scene_folder, "at night")
    assert np.array_equal(found.photos.paths, [match.path for match in found.matches])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "say what to find"),
        ([" "], "say what to find"),
        (["cat", "--above", 2], "--above"),
        (["--like", "gone.jpg"], "gone.jpg"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, scene_folder, arguments, message):
    run = cli("find", scene_folder, *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a white horse", ("horse", "white", False)),
        ("women with blond hair", ("women", "blond hair", False)),
        ("a sketch of a dog", ("sketch", "a dog", False)),
        ("cars that are not red", ("cars", "red", True)),
        ("photos without people", ("", "people", True)),
        ("no people", ("", "people", True)),
        *(
            (text, None)
            for text in ("no parking sign", "forget-me-not", "black bear", '"not for sale"', "not")
        ),
    ],
)
def test_a_text_is_taken_apart_where_that_is_safe(text, parts):
    assert parts_of(text) == parts


def test_a_negation_finds_the_others_and_alternatives_find_each():
    photos = photos_of({"cat": 20, "poodle": 20, "sedan": 20})

    def folders(text):
        return {match.path.split("/")[0] for match in eigenphrase.find(photos, text, model=MODEL).matches}

    assert folders("not a cat") == {"poodle", "sedan"}
    assert folders("an animal but not a cat") == {"poodle"}
    assert folders("a cat, giraffe or sedan") == {"cat", "sedan"}
    assert folders("not a cat or a sedan") == {"poodle"}
    assert folders("a giraffe without a hat") == set()
    with pytest.raises(eigenphrase.InputError, match="one string"):
        folders(["cat", "dog"])
