"""Photos that are part of a file, and the ids that lead back to them.

    data.zip#train/cat/1.jpg      a member of an archive
    train.parquet#image[17]       a cell of a table
    clip.mp4#t=12.5               a frame of a video
    street.jpg#xywh=10,20,64,48   a box, in pixels or with `percent:` before the numbers

The last two are W3C media fragments.
"""

import functools
import hashlib
import os
import re
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from PIL import Image

from eigenphrase.collection.archives import SUFFIX, Archive
from eigenphrase.errors import InputError, UnreadablePhoto
from eigenphrase.files import file_stamp
from eigenphrase.media.decoding import Source, decode

T = TypeVar("T")
FileDigest = Callable[[str], bytes]

_NUMBER = r"-?\d+(?:\.\d+)?"
_BOX = re.compile(rf"(.+)#xywh=(percent:)?((?:{_NUMBER},){{3}}{_NUMBER})(?:&n=\d+)?", re.DOTALL)
_AGAIN = re.compile(r"(.+)#n=\d+", re.DOTALL)
_FRAME = re.compile(rf"(.+)#t=({_NUMBER})", re.DOTALL)
_MEMBER = re.compile(rf"(.+?{SUFFIX})#(.+)", re.DOTALL | re.IGNORECASE)
_CELL = re.compile(r"(.+?\.(?:parquet|arrow))#(.*)\[(\d+)\]", re.DOTALL | re.IGNORECASE)
_opening = threading.RLock()


class Lazy(Mapping[str, Any]):
    """A photo that is fetched when it is decoded. To `decode` it is a `datasets` cell: {"bytes": ...}."""

    __slots__ = ()

    @abstractmethod
    def fetch(self) -> Source:
        """The photo's bytes or pixels. Raises `UnreadablePhoto`."""

    def __getitem__(self, key: str) -> Source:
        if key != "bytes":
            raise KeyError(key)
        return self.fetch()

    def __iter__(self) -> Iterator[str]:
        return iter(["bytes"])

    def __len__(self) -> int:
        return 1


@dataclass(frozen=True)
class Part(Lazy):
    id: str
    file: str
    """The file on disk that holds it."""

    def fetch(self) -> Source:
        try:
            content = self._fetch()
        except InputError as error:
            raise UnreadablePhoto(str(error)) from error
        except FileNotFoundError as error:
            raise UnreadablePhoto("no such file") from error
        except OSError as error:
            raise UnreadablePhoto((error.strerror or str(error)).lower()) from error
        if isinstance(content, bytes) and not content:
            raise UnreadablePhoto("empty file")
        return content

    @abstractmethod
    def _fetch(self) -> Source: ...

    def digest(self, of_file: FileDigest) -> bytes | None:
        """A cache key that takes no decoding, where `fetch` would decode."""
        return None

    def place(self) -> float:
        """Parts of one file are quickest to fetch in this order."""
        return 0


@dataclass(frozen=True)
class Member(Part):
    name: str

    def _fetch(self) -> bytes:
        return opened(Archive, self.file).read(self.name)

    def place(self) -> float:
        try:
            return opened(Archive, self.file).offset(self.name)
        except (InputError, OSError):  # `fetch` will report it
            return 0


@dataclass(frozen=True)
class Cell(Part):
    column: str
    row: int

    def _fetch(self) -> Source:
        from eigenphrase.collection.arrow import open_table

        cell = opened(open_table, self.file).cell(self.column, self.row)
        return cell_content(cell, os.path.dirname(self.file))

    def place(self) -> float:
        return self.row


@dataclass(frozen=True)
class VideoFrame(Part):
    time: float

    def _fetch(self) -> Image.Image:
        from eigenphrase.collection.clips import Clip

        return opened(Clip, self.file).picture(self.time)

    def digest(self, of_file: FileDigest) -> bytes:
        return hashlib.sha256(of_file(self.file) + f"t={self.time}".encode()).digest()

    def place(self) -> float:
        return self.time


@dataclass(frozen=True)
class Box(Part):
    photo: str | Part
    xywh: tuple[float, ...]
    in_percent: bool

    def _fetch(self) -> Image.Image:
        whole = _decoded(self.photo, file_stamp(os.stat(self.file)))
        x, y, width, height = self.xywh
        across, down = (whole.width / 100, whole.height / 100) if self.in_percent else (1, 1)
        left, right = (round(min(max(edge * across, 0), whole.width)) for edge in (x, x + width))
        top, bottom = (round(min(max(edge * down, 0), whole.height)) for edge in (y, y + height))
        if right <= left or bottom <= top:
            raise UnreadablePhoto(f"the box holds no pixel of its {whole.width} x {whole.height} photo")
        return whole.crop((left, top, right, bottom))

    def digest(self, of_file: FileDigest) -> bytes | None:
        if isinstance(self.photo, str):
            whole = of_file(self.photo)
        elif isinstance(content := self.photo.fetch(), bytes):
            whole = hashlib.sha256(content).digest()
        else:
            return None
        return hashlib.sha256(whole + f"{self.xywh} {self.in_percent}".encode()).digest()

    def place(self) -> float:
        return 0 if isinstance(self.photo, str) else self.photo.place()


def locate(id: str, folder: str = "") -> str | Part:
    """The path or the part that `id` stands for, if relative paths start in `folder`."""
    path = os.path.join(folder, id)
    if "#" not in id or os.path.lexists(path):
        return path
    if match := _AGAIN.fullmatch(id):  # a photo that a table lists again, in another split
        return locate(match[1], folder)
    if match := _BOX.fullmatch(id):
        photo = locate(match[1], folder)
        return Box(path, file_of(photo), photo, tuple(map(float, match[3].split(","))), bool(match[2]))
    if match := _MEMBER.fullmatch(id):
        return Member(path, os.path.join(folder, match[1]), match[2])
    if match := _CELL.fullmatch(id):
        return Cell(path, os.path.join(folder, match[1]), match[2], int(match[3]))
    if match := _FRAME.fullmatch(id):
        return VideoFrame(path, os.path.join(folder, match[1]), float(match[2]))
    return path


def file_of(photo: str | Part) -> str:
    return photo if isinstance(photo, str) else photo.file


def id_of(source: Source, place: int) -> str:
    """A photo in memory is called by its place in the input."""
    if isinstance(source, Part):
        return source.id
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"#{place}"


def place_of(id: str) -> int | None:
    """The place in the input of a photo that was given in memory."""
    return int(id[1:]) if id.startswith("#") and id[1:].isdecimal() else None


def box_id(photo: str, xywh: tuple[float, ...], in_percent: bool) -> str:
    return f"{photo}#xywh={'percent:' * in_percent}{','.join(_short(number, 4) for number in xywh)}"


def frame_id(video: str, time: float) -> str:
    return f"{video}#t={_short(time, 3)}"


def split_member(id: str) -> tuple[str, str] | None:
    """The archive and the name in it, if `id` is of a member."""
    match = _MEMBER.fullmatch(id) if "#" in id else None
    return match and (match[1], match[2])


def cell_content(cell: Any, folder: str) -> bytes:
    """The file in a table's cell, or the one that the cell names."""
    if isinstance(cell, Mapping) and not cell.get("bytes") and cell.get("path"):
        if not os.path.isfile(path := os.path.join(folder, cell["path"])):
            raise UnreadablePhoto(f"the table holds only its name, {cell['path']}, and there is no such file")
        with open(path, "rb") as file:
            return file.read()
    content = cell.get("bytes") if isinstance(cell, Mapping) else cell
    if not (content and isinstance(content, bytes)):
        raise UnreadablePhoto("an empty cell")
    return content


def opened(reader: Callable[[str], T], path: str) -> T:
    """`reader(path)`, kept for the next photo of the same file for as long as the file stays as it is."""
    with _opening:
        found: T = _opened(reader, os.path.abspath(path), file_stamp(os.stat(path)), path)
    return found


@functools.lru_cache(4)
def _opened(reader: Callable[[str], Any], absolute: str, stamp: str, path: str) -> Any:
    return reader(path)


@functools.lru_cache(2)
def _decoded(photo: str | Part, stamp: str) -> Image.Image:
    return decode(photo)


def _short(number: float, digits: int) -> str:
    return f"{number:.{digits}f}".rstrip("0").rstrip(".")
