from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageOps

import eigenphrase
from benchmarks.audit import edits
from benchmarks.audit.words import RIGHT_DRIFT
from eigenphrase.media.measurements import NAMES, decode_and_measure
from tests.auditing.planted import nudged, picture, with_pictures
from tests.cluster.planted import MODEL, as_photos, photos_of, vectors_of


def measured(photos, change=lambda photo, draw: photo, first=0):
    draw = np.random.default_rng(0)
    images = [change(picture(first + row), draw) for row in range(len(photos))]
    sources = [image.fp.getvalue() if image.format == "JPEG" else image for image in images]
    values = np.array([decode_and_measure(source)[1] for source in sources])
    return replace(photos, measurements=dict(zip(NAMES, values.T, strict=True)))


@pytest.fixture(scope="module")
def cats():
    return measured(photos_of({"cat": 25}))


def phrases(differences):
    return [difference.phrase for difference in differences]


@pytest.mark.parametrize("kind", edits.DRIFTS)
def test_technical_drift_is_named_first_and_on_the_right_side(cats, kind):
    drifted = measured(photos_of({"cat": 25}, seed=1), edits.DRIFTS[kind], first=100)
    result = eigenphrase.compare(cats, drifted, model=MODEL)
    assert (result.more_in_b[0].phrase, result.more_in_b[0].kind) == (RIGHT_DRIFT[kind], "measured")
    assert RIGHT_DRIFT[kind] not in phrases(result.more_in_a)
    assert result.more_in_b[0].detail in str(result)


def test_a_real_difference_is_named_beside_the_drift(cats):
    result = eigenphrase.compare(cats, measured(photos_of({"dog": 25}), edits.DRIFTS["halved"]), model=MODEL)
    assert phrases(result.more_in_b) == ["dog", "low resolution"]


def test_without_measurements_it_says_what_it_could_not_compare(cats):
    result = eigenphrase.compare(cats, photos_of({"cat": 25}, seed=1), model=MODEL)
    assert not result.differs
    assert "were not compared" in str(result)


def test_a_leaked_split_lists_its_pairs_and_is_not_called_fine(tmp_path):
    train = with_pictures(photos_of({"cat": 20}), [picture(seed) for seed in range(20)], tmp_path / "train")
    vectors = np.vstack([nudged(train.vectors[3:4]), vectors_of("cat", 14, 1)])
    images = [ImageOps.mirror(picture(3)), *map(picture, range(50, 64))]
    result = eigenphrase.compare(train, with_pictures(as_photos(vectors), images, tmp_path), model=MODEL)
    assert (result.differs, result.leaks, result.shared) == (False, True, 1)
    assert [(one["a"], one["b"]) for one in result.to_dict()["shared_pairs"]] == [("cat/3.jpg", "0.jpg")]
    assert "but the sets share photos" in str(result)
    result.report(tmp_path / "page.html")
    assert "In both sets" in (tmp_path / "page.html").read_text("utf-8")
