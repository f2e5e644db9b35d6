import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import eigenphrase
from eigenphrase import InputError, Model
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.onnx import runtime
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.files import built_folder
from tests.encoders.tiny import WIDTH, picture, write_siglip


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_model_folder_embeds_from_the_command_line(cli, photos, tiny_siglip, tmp_path):
    run = cli("embed", photos, "-o", tmp_path / "e.npz", "--model", tiny_siglip)
    assert (run.status, run.out) == (0, f"12 embeddings written to {tmp_path / 'e.npz'}\n")
    stored = np.load(tmp_path / "e.npz")
    assert stored["embeddings"].shape == (12, WIDTH)
    assert stored["model"] == str(tiny_siglip)


def test_the_cpu_path_loads_no_torch_opens_no_connection_and_has_telemetry_off(
    photos, tiny_siglip, empty_cache
):
    code = """if True:
        import os, sys
        def watch(event, arguments):
            if event == "socket.connect" or (event == "import" and arguments[0] in ("torch", "transformers")):
                print(event, arguments[0])
            if event == "import" and arguments[0] == "onnxruntime":
                print("telemetry-off=" + os.environ["ORT_DISABLE_TELEMETRY"])
        sys.addaudithook(watch)
        import eigenphrase
        eigenphrase.embed(sys.argv[1], model=eigenphrase.Model(sys.argv[2], "cpu", "fp32"))
    """
    assert python(code, photos, tiny_siglip, ORT_DISABLE_TELEMETRY="0") == ["telemetry-off=1"]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_threads_follow_the_cores_that_the_process_may_use(tiny_siglip):
    code = """if True:
        import os, sys
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        from eigenphrase.encoders.loading import Model, load_encoder
        encoder = load_encoder(Model(sys.argv[1], "cpu", "fp32"))
        print(encoder.lanes, encoder._session("image").get_session_options().intra_op_num_threads)
    """
    assert python(code, tiny_siglip) == ["1", "1"]


@pytest.mark.parametrize(
    ("cosines", "chosen"), [([0.99, 0.99], "int8"), ([0.99, 0.9], "fp32"), ([0.99, np.nan], "fp32")]
)
def test_int8_is_chosen_only_where_it_is_right(cosines, chosen):
    fast = np.array([[cosine, np.sqrt(1 - cosine**2)] for cosine in cosines])
    assert runtime.choose_precision(np.array([[1.0, 0.0]] * 2), fast) == chosen


def test_the_precision_is_checked_once_and_never_when_stated(tiny_siglip, empty_cache, monkeypatch):
    checks = []
    monkeypatch.setattr(runtime, "choose_precision", lambda *_: checks.append(1) or "fp32")
    backbone = load_encoder(tiny_siglip).backbone
    asked = ("int8", "auto", "auto")
    used = [runtime.OnnxEncoder(backbone, tiny_siglip, precision).precision for precision in asked]
    assert (used, len(checks)) == (["int8", "fp32", "fp32"], 1)


def test_each_precision_has_its_own_vectors_in_the_cache(photos, tiny_siglip, empty_cache):
    exact, fast = (eigenphrase.embed(photos, model=Model(tiny_siglip, precision=p)) for p in ("fp32", "INT8"))
    assert not np.array_equal(exact.vectors, fast.vectors)
    assert (exact.vectors * fast.vectors).sum(axis=1).min() > 0.99


def test_the_same_weights_with_other_preprocessing_are_encoded_again(photos, tmp_path, empty_cache):
    model = Model(write_siglip(tmp_path / "model"), precision="fp32")
    before = eigenphrase.embed(photos, model=model)
    (model.name / "preprocessor_config.json").write_text('{"resample": 0}')
    assert not np.allclose(eigenphrase.embed(photos, model=model).vectors, before.vectors)


def test_a_damaged_graph_is_built_again(tiny_siglip, empty_cache):
    def encode():
        encoder = runtime.OnnxEncoder(load_encoder(tiny_siglip).backbone, tiny_siglip, "fp32")
        return encoder.encode_images([encoder.prepare(picture(0))])

    before = encode()
    (graph,) = built_folder().rglob("image.fp32")
    content = bytearray(graph.read_bytes())
    content[len(content) // 2] ^= 0x40
    graph.write_bytes(content)
    np.testing.assert_array_equal(encode(), before)
    assert graph.read_bytes() != content


def test_texts_ignore_letter_case_and_may_be_empty_or_long(tiny_siglip, empty_cache):
    encoder = load_encoder(Model(tiny_siglip, precision="fp32"))
    vectors = encode_texts(["Red House", "red house", "blue house", "", "red " * 500], encoder)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(vectors[0], vectors[1])
    assert not np.allclose(vectors[1], vectors[2])


def test_a_stored_file_accepts_a_copy_of_its_model_and_refuses_another(photos, tiny_siglip, tmp_path):
    stored = eigenphrase.embed(photos, model=Model(tiny_siglip, precision="fp32"))
    assert len(eigenphrase.embed(stored, model=shutil.copytree(tiny_siglip, tmp_path / "copy"))) == 12
    with pytest.raises(InputError, match="other weights"):
        eigenphrase.embed(stored, model=write_siglip(tmp_path / "other", seed=1))


@pytest.mark.parametrize(
    "name", ["config.json", "model.safetensors", "tokenizer.json", "preprocessor_config.json"]
)
def test_a_model_file_cut_short_is_named(name, tmp_path, empty_cache):
    folder = write_siglip(tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=name):
        encode_texts(["red"], load_encoder(Model(folder, precision="fp32")))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (("--model", "./nowhere"), "no such model folder"),
        (("--model", "not a/model/name"), "not a Hugging Face name"),
        (("--device", "tpu"), "unknown device"),
        (("--precision", "int4"), "unknown precision"),
        (("--precision", "fp16"), "fp16 needs a GPU"),
        (("--precision", "int8", "--device", "cuda"), "CPU only"),
    ],
)
def test_a_model_that_cannot_run_as_asked_is_refused_in_one_line(option, message, cli, photos, tmp_path):
    run = cli("embed", photos, "-o", tmp_path / "e.npz", *option)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err
