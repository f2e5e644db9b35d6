"""How the device is chosen. No GPU is needed: what PyTorch would answer is planted."""

import pytest

from eigenphrase import InputError, Model
from eigenphrase.encoders import devices, loading
from eigenphrase.encoders.loading import load_encoder
from tests.encoders.tiny import write_siglip


@pytest.fixture
def asked(monkeypatch, empty_cache):
    """A machine with a GPU and the extra. Lists the devices that PyTorch was asked about."""
    asked = []
    monkeypatch.setattr(devices, "_gpu_signs", lambda: {"/dev/nvidiactl": 1})
    monkeypatch.setattr(devices, "is_usable", lambda device: asked.append(device) or True)
    monkeypatch.setattr(devices.metadata, "version", lambda package: "2.6")
    for module in (devices, loading):
        monkeypatch.setattr(module, "has_torch", lambda: True)
    return asked


def test_a_gpu_is_chosen_by_itself_in_half_precision_and_torch_is_asked_once(asked):
    for _ in range(2):
        encoder = load_encoder()
        assert (encoder.device, encoder.precision) == ("cuda", "fp16")
    assert asked == ["cuda"]


def test_hiding_the_gpu_is_noticed(asked, monkeypatch):
    assert devices.choose_device("auto", "auto") == "cuda"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.setattr(devices, "is_usable", lambda device: device == "cpu")
    assert devices.choose_device("auto", "auto") == "cpu"


@pytest.mark.parametrize(("name", "value"), [("_gpu_signs", dict), ("has_torch", bool)])
def test_without_a_gpu_or_the_extra_torch_is_not_asked(name, value, asked, monkeypatch):
    monkeypatch.setattr(devices, name, value)
    assert (devices.choose_device("auto", "auto"), asked) == ("cpu", [])


def test_a_stated_precision_is_what_runs(asked):
    encoders = [load_encoder(Model(precision=precision)) for precision in ("int8", "fp16", "fp32")]
    assert [encoder.precision for encoder in encoders] == ["int8", "fp16", "fp32"]
    assert len({encoder.key for encoder in encoders}) == 3


@pytest.mark.parametrize("settings", [{"hidden_act": "relu"}, {"num_hidden_layers": 13}])
def test_a_siglip_that_the_graphs_do_not_compute_needs_the_extra(settings, tmp_path, monkeypatch):
    folder = write_siglip(tmp_path / "model", **settings)
    monkeypatch.setattr(loading, "has_torch", lambda: False)
    with pytest.raises(InputError, match=r"pip install .*\[torch\]"):
        load_encoder(folder)
    with pytest.raises(InputError, match="without `precision=int8`"):
        load_encoder(Model(folder, precision="int8"))


def test_a_gpu_without_the_extra_names_the_install_command(monkeypatch):
    monkeypatch.setattr(loading, "has_torch", lambda: False)
    with pytest.raises(InputError, match=r"`device=cuda:1` needs .*pip install"):
        load_encoder(Model(device="CUDA:1"))
