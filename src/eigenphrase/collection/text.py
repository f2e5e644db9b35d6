"""Text files as Windows, Excel and scripts save them."""

import json
import re
from pathlib import Path
from typing import Any

import chardet

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.outputs import note_input

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def read_bytes(path: StrPath) -> bytes:
    note_input(path)
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_text(path: StrPath) -> str:
    return as_unicode(read_bytes(path), path)


def as_unicode(data: bytes, name: object) -> str:
    """With every line ending in a line feed alone."""
    # Left to choose among all code pages, the library reads a short "niño.png" as Baltic.
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    text = data.decode(encoding, errors="replace") if encoding else None
    if text is None or "\0" in text:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252: save it as 'CSV UTF-8'")
    return re.sub(r"\r\n?", "\n", text)


def parse_json(text: str, name: object, line: int = 1) -> Any:
    """`line` is where `text` begins in its file."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{name}, line {line + error.lineno - 1}: not JSON ({error.msg})") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name}, line {line}: the JSON is too deep, or has a number too long") from error
