import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import eigenphrase
from eigenphrase import InputError
from eigenphrase.collection import archives
from eigenphrase.gathering import gather, list_sources
from eigenphrase.media.decoding import decode
from tests.collection.drawn import PET_COLUMNS, PETS, columns, photo, png, write

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize("name", ["p.zip", "p.tar", "p.tar.gz", "p.tar.bz2", "p.tar.xz"])
def test_an_archive_reads_like_its_folder(name, encoder):
    junk = {"__MACOSX/train/._1.png": b"", "README": "words", "train/.DS_Store": b""}
    packed = gather(
        write(name, {f"./{path}": data for path, data in reversed((PETS | junk).items())}), encoder
    )
    assert sorted(os.listdir()) == ["cache", name]
    loose = gather(write("p", PETS), encoder)
    assert (packed.paths, packed.skipped) == ([f"{name}#{path}" for path in PETS], ())
    np.testing.assert_array_equal(packed.vectors, loose.vectors)
    np.testing.assert_equal(packed.measurements, loose.measurements)
    assert (columns(packed), encoder.encoded) == (PET_COLUMNS, 12)
    np.testing.assert_array_equal(gather(name, encoder, 5).vectors, gather("p", encoder, 5).vectors)


@pytest.mark.parametrize("output", ["e.npz", "e.parquet"])
def test_a_member_can_be_shown_after_embed_from_another_folder(output, encoder, monkeypatch):
    eigenphrase.embed(write("data/p.zip", PETS), output, model=encoder)
    monkeypatch.chdir("data")
    assert decode(gather(f"../{output}").source(7)).tobytes() == photo(7).tobytes()


def test_a_table_of_ids_leads_back_to_the_members(encoder):
    write("p.zip", PETS)
    Path("chosen.csv").write_text("path,score\np.zip#train/dog/9.png,1\np.zip#gone.png,0")
    chosen = gather("chosen.csv", encoder)
    assert decode(chosen.source(0)).tobytes() == photo(9).tobytes()
    assert chosen.skipped[0].reason == "no such file in the archive"
    np.testing.assert_array_equal(gather(chosen.paths[0], encoder).vectors, chosen.vectors)


@pytest.mark.parametrize("given", ["wds", "wds/*.tar", "wds/train-{0000..0001}.tar", "several"])
def test_webdataset_shards_give_their_samples_fields(given):
    for shard in (0, 1):
        files = {}
        for n in (2 * shard, 2 * shard + 1):
            about = json.dumps({"camera": {"make": "A"}, "score": n / 2})
            files |= {f"{n:05}.png": png(n), f"{n:05}.cls": str(n % 2), f"{n:05}.txt": f"photo {n}\n"}
            files |= {f"{n:05}.json": about} if n else {}
        write(f"wds/train-{shard:04}.tar", files)
    found = list_sources(sorted(Path("wds").iterdir()) if given == "several" else given)
    assert found.ids[2] == "wds/train-0001.tar#00002.png"
    np.testing.assert_equal(
        columns(found),
        {
            "cls": [0, 1, 0, 1],
            "label": [0, 1, 0, 1],
            "txt": [f"photo {n}" for n in range(4)],
            "camera.make": ["", "A", "A", "A"],
            "score": [np.nan, 0.5, 1, 1.5],
        },
    )


@pytest.mark.parametrize("name", ["a/p.zip", "a/p.tar"])
def test_a_member_s_name_is_never_a_path(name, encoder, tmp_path):
    write(name, {"../up.png": png(1), f"{tmp_path}/root.png": png(2)})
    found = gather(name, encoder)
    assert len(found) == 2 and not any(".." in path for path in found.paths)
    assert not list(tmp_path.rglob("*.png"))


def test_a_link_in_a_tar_is_followed_only_within_it(encoder):
    write(".", {"outside.png": png(1)})
    with tarfile.open(write("p.tar", {"a.png": png(0)}), "a") as archive:
        for name, target in {"b.png": "a.png", "c.png": os.path.abspath("outside.png")}.items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
    found = gather("p.tar", encoder)
    assert (found.paths, found.skipped[0].path) == (["p.tar#a.png", "p.tar#b.png"], "p.tar#c.png")


@pytest.mark.parametrize("name", ["p.zip", "p.tar.gz", "p.tar.xz"])
def test_an_archive_that_unpacks_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(archives, "MOST_MEMBER_BYTES", 100_000)
    with pytest.raises(InputError, match="unpacks to over"):
        list_sources(write(name, {"a.png": bytes(3_000_000)}))


def test_a_member_past_the_limit_is_skipped(encoder, monkeypatch):
    monkeypatch.setattr(archives, "MOST_MEMBER_BYTES", 5000)
    found = gather(write("p.tar", {"a.png": png(0), "big.png": png(photo(1, (80, 80)))}), encoder)
    assert len(found) == 1 and "over the limit" in found.skipped[0].reason


def test_a_cut_off_or_damaged_shard_is_named_and_the_rest_are_read(encoder):
    whole = Path(write("s/0.tar", PETS)).read_bytes()
    write("s", {"0.tar": whole[: len(whole) // 2], "1.tar": b"junk" * 500})
    found = gather("s", encoder)
    assert 3 < len(found) < 12
    assert {"s/0.tar", "s/1.tar"} <= {one.path for one in found.skipped}


@pytest.mark.parametrize("name", ["p.zip", "p.tar", "p.tar.gz", "p.tar.bz2"])
@settings(
    derandomize=True, deadline=None, database=None, max_examples=25, suppress_health_check=[*HealthCheck]
)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_damage_anywhere_gives_photos_or_a_one_line_message(name, encoder, place, cut):
    whole = Path(write(name, {f"{n}.png": png(n) for n in range(3)})).read_bytes()
    at = int(place * len(whole))
    Path(name).unlink()
    Path(name).write_bytes(whole[:at] + (b"" if cut else bytes([whole[at] ^ 16]) + whole[at + 1 :]))
    try:
        assert len(gather(name, encoder)) <= 3
    except InputError as error:
        assert "\n" not in str(error)
