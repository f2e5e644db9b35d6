"""PHOTOS as a shell hands it over."""

import numpy as np
import pytest

from tests.encoders.tiny import write_photos


@pytest.fixture
def embedded(cli, tiny_siglip, tmp_path):
    def run(*photos):
        done = cli("embed", *photos, "-o", tmp_path / "e.npz", "--model", tiny_siglip, "--precision", "fp32")
        return np.load(tmp_path / "e.npz")["paths"].tolist() if done.status == 0 else done

    return run


def test_a_glob_gives_the_same_photos_quoted_or_not(embedded, photos):
    (photos / "labels.csv").write_text("path,state")
    (photos / "notes.md").write_text("hello")
    write_photos(photos / "more", 3, first=20)
    expanded = embedded(*sorted(photos.iterdir(), reverse=True))
    assert len(expanded) == 15
    assert expanded == embedded(photos / "*")


def test_several_folders_are_one_set(embedded, photos, tmp_path):
    assert len(embedded(photos, write_photos(tmp_path / "others", 3, first=20), photos)) == 15


@pytest.mark.parametrize(
    ("other", "message"), [("typo", "no such file"), ("a.npz", "give it alone"), ("a.CSV", "give it alone")]
)
def test_an_argument_that_would_be_left_out_is_refused(embedded, photos, tmp_path, other, message):
    run = embedded(photos, tmp_path / other)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize("verb", ["describe", "cluster"])
def test_a_forgotten_output_name_does_not_cost_the_first_photo(cli, photos, verb):
    first, *rest = sorted(photos.iterdir())
    before = first.read_bytes()
    run = cli(verb, "--report", first, *rest)
    assert (run.status, first.read_bytes()) == (2, before)
    assert "a photo's name" in run.err
