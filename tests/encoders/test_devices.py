"""How the device is chosen. No GPU is needed: what PyTorch would answer is planted."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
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


def stand_in_torch(monkeypatch, **faults):
    """A PyTorch whose devices raise the given messages."""

    def ones(*shape, device):
        if device in faults:
            raise RuntimeError(faults[device])
        return np.ones(shape)

    torch = SimpleNamespace(ones=ones, inference_mode=nullcontext, OutOfMemoryError=MemoryError)
    monkeypatch.setitem(sys.modules, "torch", torch)


@pytest.mark.parametrize(
    ("fault", "chosen"),
    [("CUDA error: no kernel image is available for execution", "cpu"), ("CUDA out of memory", "cuda")],
)
def test_a_card_without_kernels_is_passed_over_and_a_busy_one_is_not(fault, chosen, monkeypatch, empty_cache):
    stand_in_torch(monkeypatch, cuda=fault, mps="not linked with support for mps")
    monkeypatch.setattr(devices, "_gpu_signs", lambda: {"/dev/nvidiactl": 1})
    monkeypatch.setattr(devices, "has_torch", lambda: True)
    monkeypatch.setattr(devices.metadata, "version", lambda package: "2.6")
    assert devices.choose_device("auto", "auto") == chosen


def test_mps_running_out_of_memory_is_one_line(asked, monkeypatch):
    encoder = load_encoder(Model(device="mps"))
    stand_in_torch(monkeypatch)
    with pytest.raises(InputError, match="mps ran out of memory"), encoder._running():
        raise RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB)")
