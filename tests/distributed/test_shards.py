"""What `embed --ray` decides before any cluster is involved."""

import sys

import pytest

from eigenphrase import Collection, InputError, embed
from eigenphrase.distributed.shards import plan_shards
from eigenphrase.distributed.stores import list_objects
from tests.collection.drawn import PETS, write
from tests.encoders.tiny import picture


def listed(count):
    return [(f"photos/{number}.jpg", "stamp") for number in range(count)]


@pytest.mark.parametrize("count", [1, 15, 1000, 50_000])
def test_every_photo_is_in_one_shard_in_order(count, tmp_path):
    shards = plan_shards(listed(count), "recipe", tmp_path)
    assert [photo for part in shards.values() for photo in part] == listed(count)
    assert min(count // 32, 16) <= len(shards) <= 256


@pytest.mark.parametrize("place", [0, 333, 999])
def test_an_added_removed_or_edited_photo_changes_few_shards(place, tmp_path):
    photos = listed(1000)
    before = set(plan_shards(photos, "recipe", tmp_path))
    for change in ([], [("new.jpg", "stamp"), photos[place]], [(photos[place][0], "edited")]):
        after = plan_shards(photos[:place] + change + photos[place + 1 :], "recipe", tmp_path)
        assert 1 <= len(set(after) - before) <= 4
    assert not before & set(plan_shards(photos, "another model", tmp_path))


def test_a_growing_job_keeps_its_shards(tmp_path):
    for name in (before := plan_shards(listed(2000), "recipe", tmp_path)):
        (tmp_path / name).touch()
    assert len(set(before) - set(plan_shards(listed(3000), "recipe", tmp_path))) <= 1


def test_a_missing_extra_names_its_install_command(cli, photos, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray.data", None)
    run = cli("embed", photos, "-o", tmp_path / "e.parquet", "--ray", "local")
    assert run.status == 2 and 'pip install ".[ray]"' in run.err


def test_what_workers_cannot_use_is_refused(photos, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("eigenphrase.distributed.cluster.require_ray", lambda: None)  # none can be started
    (tmp_path / "file.parquet").touch()
    for given, output, model, message in [
        (photos, "e.npz", None, "ends in .parquet"),
        (photos, "file.parquet", None, "is a file"),
        (photos, "e.parquet", encoder, "its name or its folder"),
        ([picture(0)], "e.parquet", None, "read the photos themselves"),
    ]:
        with pytest.raises(InputError, match=message):
            embed(given, tmp_path / output, model=model, ray="local")


def test_objects_get_the_columns_of_their_folders_and_can_be_chosen_by_them(tmp_path):
    write(str(tmp_path), PETS | {"#recycle/dog/1.png": b"", "train/dog/raw.nef": b""})
    store, photos = list_objects(Collection(tmp_path.as_uri(), where="label=dog"))
    assert [photo[2:] for photo in photos] == [("test", "dog")] * 3 + [("train", "dog")] * 3
    assert (list(store.column_types), len(store.skipped)) == (["split", "label"], 1)
