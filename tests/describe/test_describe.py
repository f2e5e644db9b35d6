"""The real model on the demo's scenes, whose factors are known."""

import csv
import json
import pickle
import shutil

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import eigenphrase
from eigenphrase.demo import draw_house
from eigenphrase.phrases.measures import overlap


@pytest.fixture(scope="module")
def houses(scene_folder):
    return eigenphrase.describe(scene_folder)


def column(description, word):
    return next(place for place, phrase in enumerate(description.phrases) if word in phrase)


@pytest.mark.parametrize("factor", ["snow", "night", "blue", "yellow"])
def test_planted_factors_come_back(houses, factor):
    assert houses.theme == "house"
    planted = [f"-{factor}" in path.rsplit("/")[-1] for path in houses.paths]
    assert roc_auc_score(planted, houses.scores[:, column(houses, factor)]) > 0.97


def test_shares_are_of_the_photos_that_show_the_phrase(houses):
    for factor in ("snow", "night", "blue"):
        place, planted = (
            column(houses, factor),
            [f"-{factor}" in path.rsplit("/")[-1] for path in houses.paths],
        )
        assert houses.axes[place].share == pytest.approx(np.mean(planted), abs=0.1)
        assert houses.axes[place].share == pytest.approx(houses.shown[:, place].mean(), abs=1e-5)
        assert f"{houses.axes[place].share:.0%}" in str(houses)


def test_an_excluded_phrase_is_not_given(houses):
    assert houses.phrases[0] not in eigenphrase.describe(houses.embeddings, exclude=houses.phrases[0]).phrases


def test_no_axis_is_invented_to_reach_k(houses):
    assert len(houses.axes) < 7
    assert overlap(houses.scores) <= 0.6


def test_axes_are_in_order_with_standard_scores_and_their_ends(houses):
    shares = [axis.explained_variance for axis in houses.axes]
    assert shares == sorted(shares, reverse=True) and 0 < sum(shares) <= 1
    assert houses.scores.mean(axis=0) == pytest.approx(0, abs=1e-3)
    assert houses.scores.std(axis=0) == pytest.approx(1, abs=1e-3)
    for axis, scores in zip(houses.axes, houses.scores.T, strict=True):
        assert (axis.high[0], axis.low[0]) == (houses.paths[scores.argmax()], houses.paths[scores.argmin()])


def test_the_answer_does_not_depend_on_the_order_of_the_files(houses):
    assert eigenphrase.describe(houses.paths[::-1]).axes == houses.axes


def test_an_embed_file_is_described_like_its_folder(houses, scene_folder, tmp_path):
    eigenphrase.embed(scene_folder, tmp_path / "houses.npz")
    assert eigenphrase.describe(tmp_path / "houses.npz").to_dict() == houses.to_dict()


def test_a_broken_file_is_listed_and_changes_nothing_else(houses, tmp_path):
    (tmp_path / "empty.jpg").touch()
    result = eigenphrase.describe([tmp_path / "empty.jpg", *houses.paths])
    assert result.axes == houses.axes
    assert result.to_dict()["skipped"] == [{"path": str(tmp_path / "empty.jpg"), "reason": "empty file"}]


def test_new_photos_are_scored_on_the_set_s_scale_and_captioned(houses):
    assert houses.transform(houses.paths[:3]) == pytest.approx(houses.scores[:3], abs=1e-3)
    shown = houses.place(draw_house("blue", night=True, snow=True, seed=999)).caption.split(", not")[0]
    assert shown.startswith("a house: ") and all(word in shown for word in ("blue", "night", "snow"))


def test_transform_refuses_to_shift_rows_past_an_unreadable_photo(houses):
    with pytest.raises(eigenphrase.InputError, match="no such file"):
        houses.transform(["gone.jpg", houses.paths[0]])


def test_the_user_may_fix_the_theme_and_an_axis(houses):
    result = eigenphrase.describe(houses.embeddings, 3, theme="Cabin", axes=["With a  moon"])
    assert result.theme == "cabin" and len(result.axes) == 3
    night = ["-night-" in path for path in result.paths]
    assert roc_auc_score(night, result.scores[:, result.phrases.index("with a moon")]) > 0.95


def test_a_user_s_false_word_is_not_used(houses, tmp_path):
    (tmp_path / "words.txt").write_text("Underwater\r\n\r\ngiraffe\r\n")
    assert eigenphrase.describe(houses.embeddings, words=tmp_path / "words.txt").axes == houses.axes


def test_a_sample_is_announced(cli, scene_folder):
    assert "a sample of 30 from 48 photos" in cli("describe", scene_folder, "--sample", 30).out


def test_the_command_prints_json_and_writes_scores(cli, houses, scene_folder, tmp_path):
    run = cli("describe", scene_folder, "--json", "--scores", tmp_path / "scores.csv")
    assert json.loads(run.out) == houses.to_dict()
    header, *rows = csv.reader((tmp_path / "scores.csv").read_text().splitlines())
    assert header == ["path", *houses.phrases]
    assert np.array([row[1:] for row in rows], float) == pytest.approx(houses.scores, abs=1e-3)
    assert list(houses.to_pandas().columns) == header


def test_the_command_captions_one_photo_and_draws_its_radar(cli, houses, scene_folder, tmp_path):
    run = cli("describe", scene_folder, "--photo", houses.paths[0], "--radar", tmp_path / "radar.svg")
    assert houses.place(houses.paths[0]).caption in run.out
    assert houses.phrases[0] in (tmp_path / "radar.svg").read_text("utf-8")


def test_the_demo_finds_its_factors(cli):
    run = cli("demo")
    assert run.status == 0 and all(word in run.out for word in ("house · 48 photos", "snow", "night", "blue"))


@pytest.mark.parametrize(
    ("copies", "arguments", "message"),
    [
        (0, [], "no photos"),
        (3, [], "too few"),
        (12, [], "identical"),
        (12, ["-k", 0], "k must be"),
        (12, ["--sample", "some"], "--sample"),
        (12, ["--method", "slow"], "unknown method"),
        (12, ["--words", "gone.txt"], "gone.txt"),
        (12, ["--scores", "gone/scores.csv"], "does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, houses, tmp_path, copies, arguments, message):
    for number in range(copies):
        shutil.copy(houses.paths[0], tmp_path / f"{number}.png")
    run = cli("describe", tmp_path, *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_scores_never_overwrite_the_list_of_photos(cli, houses, tmp_path):
    listing = tmp_path / "photos.csv"
    listing.write_text("\n".join(houses.paths))
    assert cli("describe", listing, "--scores", listing).status == 2
    assert listing.read_text() == "\n".join(houses.paths)


def test_a_description_can_go_to_another_process(houses):
    copy = pickle.loads(pickle.dumps(houses))
    np.testing.assert_array_equal(copy.transform(houses.paths[:2]), houses.transform(houses.paths[:2]))
