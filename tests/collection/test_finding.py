import builtins
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from eigenphrase.collection.finding import find_photos, natural_key
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.media.decoding import decode

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX paths, links and pipes")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    return list(names)


def test_a_folder_is_searched_to_any_depth_in_natural_order():
    photos = touch("p/day2/frame2.JPG", "p/day2/Frame10.heic", "p/day10/a/été.png", "p/z.webp")
    assert find_photos("p") == find_photos("p/") == find_photos(Path("p")) == photos


def test_hidden_files_system_folders_and_other_files_are_passed_over():
    touch("p/a.jpg", "p/._a.jpg", "p/.cache/b.jpg", "p/__MACOSX/c.jpg", "p/@eaDir/d.jpg", "p/clip.mp4")
    Path("p/notes").write_text("BMW photos from the spring, to be sorted")
    Image.new("RGB", (4, 4)).save("p/a.NEF", "TIFF")
    assert find_photos("p") == ["p/a.jpg"]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_a_photo_with_a_wrong_or_no_extension_is_found(kind):
    for name in ("download", "photo.txt"):
        Image.new("RGB", (4, 4)).save(name, kind)
    assert find_photos(".") == ["./download", "./photo.txt"]
    assert find_photos("photo.txt") == ["photo.txt"]


def test_files_named_as_photos_are_not_opened(monkeypatch):
    photos = touch("p/a.jpg", "p/b.png")
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "open", None)
        found = find_photos("p")
    assert found == photos


def test_pipes_are_never_waited_on():
    touch("p/a.jpg")
    for name in ("p/pipe", "p/pipe.jpg", "p/pipe.csv"):
        os.mkfifo(name)
        with pytest.raises(InputError, match="not a photo"):
            find_photos(name)
    assert find_photos("p") == find_photos("p/*") == ["p/a.jpg"]


@pytest.mark.parametrize("source", ["p", "p/**", "p/**/*.jpg", "p/*"])
def test_links_are_followed_but_no_photo_comes_twice(source):
    touch("p/real/z.jpg", "outside/o.jpg", "unrelated.jpg")
    links = {"a": "real", "a.jpg": "real/z.jpg", "out": "../outside", "real/up": "..", "real/top": "../.."}
    for name, target in {**links, "self": "self"}.items():
        os.symlink(target, f"p/{name}")
    assert find_photos(source) == ["p/out/o.jpg", "p/real/z.jpg"]


def test_a_dead_link_to_a_photo_is_kept_for_reporting():
    os.symlink("gone.jpg", "a.jpg")
    assert find_photos(".") == ["./a.jpg"]


@pytest.mark.parametrize("source", ["p", "p/**/*.jpg"])
def test_an_unreadable_folder_is_kept_for_reporting(source, monkeypatch):
    touch("p/a.jpg", "p/locked/b.jpg")
    scandir = os.scandir

    def refusing(path):
        if path == "p/locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert find_photos(source) == ["p/a.jpg", "p/locked"]
    with pytest.raises(UnreadablePhoto, match="permission denied"):
        decode("p/locked")


def test_globs_match_as_in_a_shell(tmp_path, monkeypatch):
    touch("a.jpg", "b.png", "x/c.jpg", "x/y/d.jpg")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert find_photos("*.jpg") == ["a.jpg"]
    assert find_photos("./[ab].*") == ["./a.jpg", "./b.png"]
    assert find_photos("**/*.jpg") == ["a.jpg", "x/c.jpg", "x/y/d.jpg"]
    assert find_photos("**") == ["a.jpg", "b.png", "x/c.jpg", "x/y/d.jpg"]
    assert find_photos("~/x/?.jpg") == [f"{tmp_path}/x/c.jpg"]


def test_brackets_in_an_existing_name_are_not_a_glob():
    touch("trip [2]/a.jpg", "trip 2/b.jpg")
    assert find_photos("trip [2]") == find_photos("trip [2]/*.jpg") == ["trip [2]/a.jpg"]


def test_a_list_keeps_its_order_and_its_missing_files_but_no_repeats():
    touch("set/sub/z.jpg", "set/a.jpg", "a.jpg", "here.jpg")
    Path("set/list.txt").write_text('"sub\\z.jpg"\r\ngone.jpg\r\na.jpg\r\nhere.jpg\r\n./a.jpg\r\n')
    assert find_photos("set/list.txt") == ["set/sub/z.jpg", "gone.jpg", "set/a.jpg", "here.jpg"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("nowhere", "no such file"),
        ("", "no such file"),
        ("p", "no photos"),
        ("p/*.jpg", "no photos"),
        ("p/list.csv", "no photos"),
        ("p/clip.mp4", "not a photo"),
    ],
)
def test_a_source_without_photos_names_the_cause(source, cause):
    touch("p/list.csv", "p/clip.mp4")
    with pytest.raises(InputError, match=cause):
        find_photos(source)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(), st.integers(0, 10**30), st.integers(1, 10**30), st.integers(0, 5))
def test_numbered_names_sort_by_number(stem, number, step, zeros):
    assert natural_key(f"{stem}_{'0' * zeros}{number}.jpg") < natural_key(f"{stem}_{number + step}.jpg")


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("aA01²/.", max_size=4)))
def test_natural_order_does_not_depend_on_listing_order(names):
    backwards = names[::-1]
    assert sorted(names, key=natural_key) == sorted(backwards, key=natural_key)
