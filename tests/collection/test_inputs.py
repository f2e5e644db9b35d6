import io
import random
import shutil
import weakref
from collections.abc import Sequence

import numpy as np
import pytest

from eigenphrase import InputError
from eigenphrase.gathering import gather
from eigenphrase.media.decoding import decode
from eigenphrase.parallel import batches, map_ahead
from tests.encoders.tiny import picture, write_photos

PICTURES = [picture(seed) for seed in range(12)]


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def names(embeddings):
    return {path[-7:] for path in embeddings.paths}


@pytest.mark.parametrize(
    "form",
    [
        list,
        iter,
        np.stack,
        lambda images: [np.asarray(image) / 255 for image in images],
        lambda images: [png(image) for image in images],
        lambda images: [{"bytes": png(image), "path": None} for image in images],
    ],
    ids=["PIL", "iterator", "one array", "float arrays", "bytes", "undecoded cells"],
)
def test_photos_in_memory_embed_like_their_files(form, photos, encoder):
    given = gather(form(PICTURES), encoder)
    np.testing.assert_array_equal(given.vectors, gather(photos, encoder).vectors)
    assert given.paths[3] == "#3"
    assert decode(given.source(3)).tobytes() == PICTURES[3].tobytes()


@pytest.mark.parametrize("one", [PICTURES[0], np.asarray(PICTURES[0]), np.asarray(PICTURES[0])[..., 0]])
def test_one_image_needs_no_list(one, encoder):
    assert len(gather(one, encoder)) == 1


class Column(Sequence):
    """Decodes each row when asked for it, and notes how many of them are alive at once."""

    def __init__(self, length, form):
        self.length, self.form, self.given, self.most_alive = length, form, [], 0

    def __len__(self):
        return self.length

    def __getitem__(self, row):
        photo = self.form(picture(range(self.length)[row]))
        self.given.append(weakref.ref(photo))
        self.most_alive = max(self.most_alive, sum(one() is not None for one in self.given))
        return photo


@pytest.mark.parametrize("form", [lambda image: image, np.array], ids=["PIL", "array"])
@pytest.mark.parametrize("sample", ["all", 20])
def test_a_lazy_column_is_never_in_memory_all_at_once(form, sample, encoder, monkeypatch):
    monkeypatch.setattr("eigenphrase.encoders.pipeline.cores", lambda: 2)
    column = Column(100, form)
    assert len(gather(column, encoder, sample)) == (100 if sample == "all" else sample)
    assert column.most_alive <= 5


def test_a_hugging_face_image_column_embeds_like_its_files(photos, encoder):
    datasets = pytest.importorskip("datasets")
    cells = [{"bytes": content, "path": None} for content in (b"broken", *map(png, PICTURES))]
    table = datasets.Dataset.from_dict({"image": cells, "file": [str(photos / "000.png")] * 13})
    for decoded in (True, False):
        given = gather(table.cast_column("image", datasets.Image(decode=decoded))["image"], encoder)
        np.testing.assert_array_equal(given.vectors, gather(photos, encoder).vectors)
        assert [one.path for one in given.skipped] == ["#0"]
    assert gather(table["file"], encoder).paths[0] == str(photos / "000.png")
    with pytest.raises(InputError, match="one column"):
        gather(table, encoder)


def test_a_bad_file_is_listed_and_shifts_no_other_result(photos, encoder, caplog):
    (photos / "000a.png").write_bytes(b"")
    (photos / "004a.png").write_bytes(png(PICTURES[0])[:200])
    (photos / "009a.png").symlink_to("gone")
    given = gather(photos, encoder)
    assert [path[-7:] for path in given.paths] == [f"{number:03}.png" for number in range(12)]
    np.testing.assert_array_equal(given.vectors, gather(PICTURES, encoder).vectors)
    assert [one.reason.split()[0] for one in given.skipped] == ["empty", "truncated", "no"]
    assert "004a.png" in caplog.text


def test_a_sample_depends_on_neither_order_nor_folder_nor_bad_files(tmp_path, encoder):
    folder = write_photos(tmp_path / "photos", 40)
    chosen = names(gather(folder, encoder, 10))
    assert encoder.encoded == len(chosen) == 10
    assert names(gather(random.Random(0).sample(sorted(folder.iterdir()), 40), encoder, 10)) == chosen
    assert names(gather(shutil.copytree(folder, tmp_path / "copy"), encoder, 10)) == chosen
    assert names(gather(gather(folder, encoder), sample=10)) == chosen
    assert names(gather(folder, encoder, 10, seed=1)) != chosen
    assert names(gather(folder, encoder, 15)) > chosen
    for number in range(40):
        (folder / f"bad{number}.png").touch()
    assert names(gather(folder, encoder, 10)) == chosen


def test_a_sample_of_images_in_memory_does_not_depend_on_their_order(encoder):
    forwards, backwards = (gather(images, encoder, 5).vectors for images in (PICTURES, PICTURES[::-1]))
    np.testing.assert_array_equal(forwards, backwards[::-1])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "no photos"),
        ([b"junk"], "none of the 1"),
        (7, "not int"),
        ("s3://bucket/photos", "embed with `ray`"),
    ],
)
def test_input_without_a_photo_says_why(given, message, encoder):
    with pytest.raises(InputError, match=message):
        gather(given, encoder)


def test_work_runs_only_a_little_ahead_and_comes_back_in_order():
    items = iter(range(1000))
    results = map_ahead(sum, batches(items, 2), workers=3)
    assert [next(results) for _ in range(3)] == [1, 5, 9]
    assert next(items) <= 20
