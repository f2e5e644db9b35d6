"""Which device and number type a model runs with."""

import hashlib
import json
import os
import platform
import re
import sys
from importlib import metadata, util

from eigenphrase.errors import InputError
from eigenphrase.files import cached_bytes

PRECISIONS = ("auto", "int8", "fp16", "fp32")

# NVIDIA's on Linux, under WSL and on Windows, and AMD's, which PyTorch also calls cuda.
_DRIVERS = ("/dev/nvidiactl", "/dev/dxg", os.path.expandvars(r"%SystemRoot%\System32\nvcuda.dll"), "/dev/kfd")


def has_torch() -> bool:
    return all(util.find_spec(package) for package in ("torch", "transformers"))


def choose_device(device: str, precision: str) -> str:
    """cpu, cuda, cuda:N or mps: `device` itself unless it is auto, and always one that has `precision`."""
    if precision not in PRECISIONS:
        raise InputError(f"unknown precision {precision!r}: choose from {', '.join(PRECISIONS)}")
    if not re.fullmatch(r"auto|cpu|mps|cuda(:[0-9]+)?", device):
        raise InputError(f"unknown device {device!r}: choose from auto, cpu, cuda, cuda:N, mps")
    if device == "auto":
        device = "cpu" if precision == "int8" else _best_device()
    if precision == "int8" and device != "cpu":
        raise InputError(f"int8 runs on the CPU only: on {device}, choose `precision=fp16` or fp32")
    if precision == "fp16" and device == "cpu":
        raise InputError("fp16 needs a GPU: on the CPU, leave `precision` out or choose fp32")
    return device


def is_usable(device: str) -> bool:
    """Whether PyTorch can compute on it. It also lists old cards that it has no kernels for."""
    import torch

    try:
        ones = torch.ones(2, 2, device=device)
        return bool((ones @ ones).sum().item() == 8)
    except (RuntimeError, AssertionError, ImportError) as error:
        return is_out_of_memory(error)  # which passes, and so must not be remembered as a missing GPU


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an error class for it. MPS raises a plain `RuntimeError`."""
    return "out of memory" in str(error)


def _best_device() -> str:
    """Importing PyTorch takes seconds, so it is asked only where a GPU may be, and its answer is kept."""
    if not (signs := _gpu_signs()) or not has_torch():
        return "cpu"
    visible = [os.environ.get(f"{maker}_VISIBLE_DEVICES") for maker in ("CUDA", "HIP", "ROCR")]
    situation = [platform.node(), platform.release(), signs, visible, sys.prefix, metadata.version("torch")]
    return cached_bytes(
        f"devices/usable-{hashlib.sha256(json.dumps(situation).encode()).hexdigest()[:16]}",
        lambda: next(filter(is_usable, ("cuda", "mps", "cpu"))).encode(),
    ).decode()


def _gpu_signs() -> dict[str, int]:
    """What suggests a GPU, with when it appeared: a device file is made anew whenever its driver loads."""
    if sys.platform == "darwin" and platform.machine() == "arm64":
        return {"Apple silicon": 0}
    return {path: os.stat(path).st_ctime_ns for path in _DRIVERS if os.path.exists(path)}
