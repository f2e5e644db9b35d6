"""Tests that start Ray clusters. test_ray.py runs them where loopback is the only network."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from eigenphrase import Collection, InputError, Model, embed
from eigenphrase.distributed import job, stores
from eigenphrase.distributed.cluster import connected
from eigenphrase.distributed.stores import Store
from eigenphrase.gathering import gather
from tests.collection.drawn import PETS, street, write
from tests.distributed.object_store import serving, unavailable
from tests.encoders.tiny import picture, write_photos

pytestmark = pytest.mark.skipif(len(socket.if_nameindex()) != 1, reason="run these through test_ray.py")


@pytest.fixture(scope="module")
def model(tiny_siglip):
    return Model(tiny_siglip, "cpu", "int8")


@pytest.fixture(scope="class")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "*")
        with connected("local") as ray:
            yield ray


def command_line(photos, output, model, address):
    options = ["--model", model.name, "--device", "cpu", "--precision", "int8", "--ray", address, "--json"]
    return [sys.executable, "-m", "eigenphrase", "embed", photos, "-o", output, *options]


def assert_equals_a_local_run(output, photos, model):
    sharded, local = gather(output), gather(photos, model)
    assert (sharded.paths, sharded.skipped, sharded.backbone) == (local.paths, local.skipped, local.backbone)
    np.testing.assert_array_equal(sharded.vectors[:], local.vectors)
    np.testing.assert_equal(sharded.columns, local.columns)
    np.testing.assert_equal(sharded.measurements, local.measurements)


def shards(output):
    return {file.name: file.stat().st_ino for file in output.glob("part-*")}


def kill_our_workers():
    import psutil  # Ray brings it

    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if "_encode_shard" in str(process.cmdline()):
                process.kill()
                yield process.pid


def test_ray_local_gives_the_local_vectors_and_talks_to_nothing_but_loopback(model, tmp_path):
    photos, output, trace = write_photos(tmp_path / "photos", 40), tmp_path / "e.parquet", tmp_path / "trace"
    (photos / "020a.jpg").write_bytes(b"junk")
    tracing = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=bind,connect,sendto,sendmsg,sendmmsg",
        "-o",
        trace,
    ]
    command = [*(tracing if shutil.which("strace") else []), *command_line(photos, output, model, "local")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["images"] == 40
    assert [line.split()[0] for line in done.stderr.splitlines()] == ["skipped"], done.stderr
    assert_equals_a_local_run(output, photos, model)
    if not trace.exists():
        pytest.skip("strace is needed to see where Ray connects")
    targets = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert targets and targets <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_wrong_address_is_refused_at_once(model, photos, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, message in [(f"127.0.0.1:{closed.getsockname()[1]}", "answers"), ("head", "HOST:PORT")]:
            with pytest.raises(InputError, match=message):
                embed(photos, tmp_path / "e.parquet", model=model, ray=address)


def test_a_google_store_that_keeps_failing_is_given_up_on(monkeypatch):
    monkeypatch.setattr(stores, "_RETRY_SECONDS", 1)
    monkeypatch.setenv("no_proxy", "*")
    with unavailable() as url, pytest.raises(InputError, match=r"cannot list gs://bucket.*CREDENTIALS"):
        stores.list_objects(Collection(url))


@pytest.mark.usefixtures("cluster")
class TestOnARunningCluster:
    def test_a_command_joins_it_by_address(self, cluster, model, photos, tmp_path):
        address = cluster.get_runtime_context().gcs_address
        subprocess.run(command_line(photos, tmp_path / "e.parquet", model, address), check=True)
        assert_equals_a_local_run(tmp_path / "e.parquet", photos, model)

    def test_archives_and_boxes_come_with_their_columns(self, model, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        notes = {name.replace(".png", ".json"): json.dumps({"n": n or None}) for n, name in enumerate(PETS)}
        write("shards/0001.tar.gz", PETS | notes | {"train/cat/raw.nef": b""})
        write("shards/0002.zip", PETS)
        write("set.zip", {"a.png": street(0), "a.txt": "0 0.2 0.5 0.2 0.6\n1 0.7 0.3 0.4 0.4"})
        for photos, names in [
            ("shards", {"n", "split", "label"}),
            (Collection("set.zip", boxes=True), {"photo"}),
        ]:
            assert embed(photos, "e.parquet", model=model, ray="auto").columns.keys() >= names
            assert_equals_a_local_run("e.parquet", photos, model)

    def test_a_rerun_does_only_what_is_missing_damaged_or_changed(self, model, tmp_path, monkeypatch):
        photos, output, run = write_photos(tmp_path / "photos", 120), tmp_path / "e.parquet", job._run

        def interrupted(*arguments):
            yield from (shard for _, shard in zip(range(2), run(*arguments), strict=False))
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(job, "_run", interrupted)
            embed(photos, output, model=model, ray="auto")
        with pytest.raises(InputError, match="unfinished"):
            gather(output)
        early = shards(output)
        embed(photos, output, model=model, ray="auto")
        whole = shards(output)
        assert len(early) == 2 and early.items() < whole.items()
        assert_equals_a_local_run(output, photos, model)

        (output / "notes.txt").write_text("mine")
        (output / min(whole)).write_bytes(b"damaged")
        picture(500).save(photos / "119.png")
        write_photos(photos, 1, first=120)
        embed(photos, output, model=model, ray="auto")
        assert len(whole) - 2 <= len(whole.items() & shards(output).items()) < len(whole)
        assert_equals_a_local_run(output, photos, model)
        assert len(shards(output)) == len(json.loads((output / "_shards.json").read_text())["shards"])
        assert (output / "notes.txt").exists()

        monkeypatch.setattr(job, "connected", None)  # with nothing left to do, no cluster is needed
        assert len(embed(photos, output, model=model, ray="auto")) == 121

    def test_a_killed_worker_s_shard_is_redone_from_an_object_store(self, model, tmp_path):
        photos, reads, killed = write_photos(tmp_path / "photos", 40), [], []
        objects = {f"photos/{file.name}": file.read_bytes() for file in photos.iterdir()}
        objects |= {"photos/notes.txt": b"text", "photos/.hidden/a.png": b"", "photos/bad.png": b"junk"}

        def kill_the_workers_once(key):
            reads.append(key)
            if key == "photos/020.png" and not killed:
                killed.extend(kill_our_workers())

        with serving(objects, kill_the_workers_once) as url:
            result = embed(url, tmp_path / "e.parquet", model=model, ray="auto")
        assert killed and reads.count("photos/020.png") == 2
        assert result.paths == [f"s3://bucket/photos/{number:03}.png" for number in range(40)]
        assert [one.path for one in result.skipped] == ["s3://bucket/photos/bad.png"]
        np.testing.assert_array_equal(result.vectors[:], gather(photos, model).vectors)
        assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "e.parquet").iterdir())

    def test_a_photo_that_always_kills_its_worker_ends_the_job(self, model, tmp_path, monkeypatch):
        monkeypatch.setattr(job, "_ATTEMPTS", 1)
        with (
            serving({"photos/fatal.png": b"any"}, lambda key: list(kill_our_workers())) as url,
            pytest.raises(InputError, match=r"workers died on .*fatal\.png"),
        ):
            embed(url, tmp_path / "e.parquet", model=model, ray="auto")

    def test_photos_that_a_worker_cannot_see_stop_the_job_and_are_not_called_bad(self, model, tmp_path):
        unshared = Store(str(tmp_path)), [("only-on-the-driver.png", "stamp")]
        with pytest.raises(InputError, match="every machine must reach it"):
            job.encode_on_ray("auto", *unshared, model, tmp_path / "e.parquet")
        assert os.listdir(tmp_path / "e.parquet") == []

    def test_a_shard_of_only_bad_files_is_listed(self, model, photos, tmp_path):
        for number in range(70):
            (photos / f"bad{number}.png").touch()
        assert len(embed(photos, tmp_path / "e.parquet", model=model, ray="auto").skipped) == 70
        assert_equals_a_local_run(tmp_path / "e.parquet", photos, model)

    def test_a_gpu_job_does_not_wait_for_ever_on_a_cluster_without_one(self, cluster):
        if cluster.cluster_resources().get("GPU"):
            pytest.skip("this machine has a GPU")
        with pytest.raises(InputError, match="no GPU"):
            job._resources(cluster, "cuda")
