"""A connection to a Ray cluster, or a cluster of our own that talks to nothing but loopback."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from eigenphrase.errors import InputError, missing_extra
from eigenphrase.parallel import cores

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_DATA_USAGE_DISABLED": "1"}
# In spite of its name, this is what makes Ray bind to loopback on every system.
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def require_ray() -> Any:
    try:
        import ray.data
    except ImportError as error:
        raise missing_extra("ray", "`ray`") from error
    return ray


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """The `ray` module, connected to `address`: `local`, `auto` or the head's `HOST:PORT`."""
    ray = require_ray()
    if ray.is_initialized():
        if address != "auto":
            raise InputError("this process is already connected to a Ray cluster: pass ray='auto' to use it")
        yield ray
        return
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, _QUIET))
        # Under `uv run`, Ray would upload the working folder, photos and all, and install it anew.
        constants = ray._private.ray_constants
        stack.enter_context(mock.patch.object(constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False, create=True))
        options = _own_cluster(ray, stack) if address == "local" else _other_cluster(address)
        stack.callback(ray.shutdown)
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:  # a start that times out raises nothing narrower
            raise InputError(
                f"cannot use the Ray cluster {address}: {' '.join(str(error).split())}"
            ) from error
        yield ray


def _own_cluster(ray: Any, stack: ExitStack) -> dict[str, Any]:
    """Ray has no setting that stops its requests to the cloud providers' metadata addresses.

    They come from the API server, which starts even with the dashboard and usage reports off, and which
    Ray Data does not need; and from the detection of TPUs, which a stated count of none skips.
    """
    try:
        stack.enter_context(mock.patch.object(ray._private.node.Node, "start_api_server"))
        stack.enter_context(mock.patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False))
    except AttributeError as error:
        raise InputError(
            f"cannot keep Ray {ray.__version__} off the network: install ray 2.61, or start your own cluster"
        ) from error
    stack.enter_context(mock.patch.dict(os.environ, _LOOPBACK_ONLY))
    return {"include_dashboard": False, "num_cpus": cores(), "resources": {"TPU": 0}}


def _other_cluster(address: str) -> dict[str, Any]:
    """Ray itself would keep trying a wrong address for many minutes."""
    if address == "auto":
        return {}
    try:
        head = urlsplit(f"//{address}")
        if not (head.hostname and head.port):
            raise ValueError(address)
        socket.create_connection((head.hostname, head.port), timeout=10).close()
    except ValueError as error:
        raise InputError(f"`ray` takes local, auto or the head node's HOST:PORT, not {address!r}") from error
    except OSError as error:
        raise InputError(f"no Ray cluster answers at {address}: {error.strerror or error}") from error
    return {}
