"""Where a camera or a stream is, and how to name it without giving its password away."""

import os
import re
import sys
from dataclasses import dataclass, field
from urllib.parse import quote

from eigenphrase.errors import InputError

_SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp")
_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)
_WEBCAM = re.compile(r"(?:webcam|camera)(?::(.+))?|([0-9]{1,2})|(/dev/(?:video[0-9]+|v4l/.+))", re.IGNORECASE)
# Up to the last "@", because people paste passwords without escaping them.
_LOGIN = re.compile(r"^(\s*[a-z][a-z0-9+.-]+:/+|(?=[^\\@]{2,}:[^\\]*@)).*@", re.IGNORECASE | re.DOTALL)
# Cameras also take passwords and tokens in the path and the query, and nothing tells a token from a word.
_AFTER_HOST = re.compile(r"^((?:[^:/]*:/+)?+[^/?=#;]*[/?=#;]).+", re.DOTALL)
_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]+:/", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Address:
    name: str
    """Safe to show."""
    target: str = field(repr=False)
    device: str | None = None
    """FFmpeg's name for the system's camera interface; None for a URL."""
    insecure: bool = False
    """Whether to accept any TLS certificate."""


def find_address(source: str, insecure: bool = False) -> Address | None:
    """The stream or camera that `source` names, if it is no file's name."""
    typed, source = source, from_environment(source) if is_address(source) else source
    if (camera := _WEBCAM.fullmatch(source)) and (camera[3] or not os.path.lexists(source)):
        return _webcam(camera[1] or camera[2] or camera[3] or "0")
    if not (url := _URL.fullmatch(source.strip())):
        if source != typed:
            raise InputError(f"{without_secrets(typed)} must hold the address of a camera or a stream")
        return None
    name = without_secrets(url[0])
    if url[1].lower() not in _SCHEMES:
        raise InputError(f"cannot watch {name}: a stream starts with {', '.join(_SCHEMES)}")
    return Address(name, f"{url[1].lower()}://{url[2]}", insecure=insecure)


def from_environment(address: str) -> str:
    """`address` with each `${NAME}` filled in. In a login or a query, the value is percent-encoded."""

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise InputError(f"the environment variable {variable[1]} is not set")
        is_escaped = "@" in address[variable.end() :] or "?" in address[: variable.start()]
        text = os.environ[variable[1]]
        return quote(os.fsencode(text), safe="") if is_escaped else text

    return _VARIABLE.sub(value, address)


def is_address(source: str) -> bool:
    """Whether `source` names a stream or a camera, or takes its name from the environment."""
    return bool(_WEBCAM.fullmatch(source) or _URL.fullmatch(source.strip()) or source.startswith("${"))


def without_secrets(address: str) -> str:
    """`address` with its login and all after its host starred out, even if it is mistyped."""
    if not _LOGIN.match(address) and not _SCHEME.match(address):
        return address
    if re.search(r"[?=].*@|[^/:]/[^/].*@", address, re.DOTALL):
        # The "@" may end a login or lie in a path or a query, so what follows may be the host or a secret.
        return f"{address.partition(':')[0]}://***"
    return _AFTER_HOST.sub(r"\1***", _LOGIN.sub(r"\1***@", address))


def _webcam(which: str) -> Address:
    name = f"webcam {which}"
    if sys.platform == "darwin":
        return Address(name, f"{which}:none", "avfoundation")
    if sys.platform == "win32":
        if which.isdecimal():
            raise InputError('on Windows, name the camera as Device Manager does: "webcam:Integrated Camera"')
        return Address(name, f"video={which}", "dshow")
    return Address(name, f"/dev/video{which}" if which.isdecimal() else which, "v4l2")
