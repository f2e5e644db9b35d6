"""Where a camera or a stream is, and how to name it without giving its password away."""

import os
import re
import sys
from dataclasses import dataclass, field

from eigenphrase.errors import InputError

_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp")
_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)
_WEBCAM = re.compile(r"(?:webcam|camera)(?::(.+))?|([0-9]{1,2})|(/dev/(?:video[0-9]+|v4l/.+))", re.IGNORECASE)
# Up to the last "@", because people paste passwords without escaping them.
_LOGIN = re.compile(r"^(\s*[a-z][a-z0-9+.-]+:/+|(?=[^\\@]{2,}:[^\\]*@)).*@", re.IGNORECASE | re.DOTALL)
# Cameras also take passwords in the query, or in the path as in /user=admin_password=secret_channel=1.
_SETTINGS = re.compile(r"([?=]).*", re.DOTALL)


@dataclass(frozen=True)
class Address:
    name: str
    """Safe to show."""
    target: str = field(repr=False)
    device: str | None = None
    """FFmpeg's name for the system's camera interface; None for a URL."""


def find_address(source: str) -> Address | None:
    """The stream or camera that `source` names, if it is no file's name."""
    if (camera := _WEBCAM.fullmatch(source)) and (camera[3] or not os.path.lexists(source)):
        return _webcam(camera[1] or camera[2] or camera[3] or "0")
    if not (url := _URL.fullmatch(source.strip())):
        return None
    if url[1].lower() not in _SCHEMES:
        raise InputError(
            f"cannot watch {without_secrets(source)}: a stream starts with {', '.join(_SCHEMES)}"
        )
    return Address(without_secrets(url[0]), f"{url[1].lower()}://{url[2]}")


def is_address(source: str) -> bool:
    """Whether `source` names a stream or a camera, or takes its name from the environment."""
    return bool(_WEBCAM.fullmatch(source) or _URL.fullmatch(source.strip()) or source.startswith("${"))


def without_secrets(address: str) -> str:
    """`address` with its login and its settings starred out, even if it is mistyped."""
    if not _LOGIN.match(address) and ":/" not in address:
        return address
    if "@" in address and _SETTINGS.search(address.rpartition("@")[0]):
        # The "@" may end a login or lie in a setting, so what follows it may be the host or a secret.
        return f"{address.partition(':')[0]}://***"
    return _SETTINGS.sub(r"\1***", _LOGIN.sub(r"\1***@", address))


def _webcam(which: str) -> Address:
    name = f"webcam {which}"
    if sys.platform == "darwin":
        return Address(name, f"{which}:none", "avfoundation")
    if sys.platform == "win32":
        if which.isdecimal():
            raise InputError('on Windows, name the camera as Device Manager does: "webcam:Integrated Camera"')
        return Address(name, f"video={which}", "dshow")
    return Address(name, f"/dev/video{which}" if which.isdecimal() else which, "v4l2")
