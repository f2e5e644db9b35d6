"""The `.npz` file that `embed` writes: NumPy's own format, read a chunk at a time."""

import math
import struct
import zipfile
from collections.abc import Iterable
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from eigenphrase.arrays import chunks
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.outputs import write_output
from eigenphrase.storage.headers import check_version, folder_beside, folder_from
from eigenphrase.storage.rows import Extent, StoredFile, StoredRows

VERSION = 1
_IN_MEMORY_BYTES = 1 << 27


def write_npz(embeddings: Embeddings, path: StrPath) -> None:
    small = {
        "version": np.array(VERSION),
        "model": np.array(embeddings.backbone.name),
        "fingerprint": np.array(embeddings.backbone.fingerprint),
        "folder": np.array(folder_from(path, embeddings.folder)),
        "skipped": np.array([(one.path, one.reason) for one in embeddings.skipped], str).reshape(-1, 2),
    }
    names, width = embeddings.paths, f"<U{max(map(len, embeddings.paths))}"
    name_chunks = (np.array(names[start : start + 8192], width) for start in range(0, len(names), 8192))
    with write_output(path, "embeddings") as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, array in small.items():
            _write(archive, name, array.dtype.str, array.shape, [array])
        _write(archive, "paths", width, (len(names),), name_chunks)
        _write(archive, "embeddings", "<f4", embeddings.vectors.shape, chunks(embeddings.vectors))


def read_npz(path: StrPath) -> Embeddings:
    try:
        with open(path, "rb") as file, zipfile.ZipFile(file) as archive:
            check_version(int(_read(archive, "version")[()]), VERSION, path)
            names, vectors = _read(archive, "paths"), _read(archive, "embeddings")
            paths = [name for chunk in chunks(names) for name in chunk.tolist()]
            if not paths or len(vectors.shape) != 2 or len(vectors) != len(paths):
                raise InputError(f"{path} holds {len(paths)} paths but embeddings of shape {vectors.shape}")
            if not all(np.allclose(np.linalg.norm(c, axis=1), 1, atol=1e-2) for c in chunks(vectors)):
                raise InputError(f"the embeddings in {path} are not unit vectors: write it again with embed")
            model, fingerprint, folder = (
                str(_read(archive, key)) for key in ("model", "fingerprint", "folder")
            )
            skipped = tuple(Skipped(*row) for row in _read(archive, "skipped")[:].tolist())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # zipfile and NumPy meet damage with errors of almost every type
        raise InputError(f"{path} is damaged, or was not written by eigenphrase embed") from error
    start = folder_beside(path, folder)
    return Embeddings(paths, vectors, Backbone(model, fingerprint), len(paths), skipped, start)


def _write(
    archive: zipfile.ZipFile, name: str, dtype: str, shape: tuple[int, ...], parts: Iterable[NDArray[Any]]
) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
        for part in parts:
            member.write(part.astype(dtype, copy=False).tobytes())


def _read(archive: zipfile.ZipFile, name: str) -> Any:
    entry = archive.getinfo(f"{name}.npy")
    with archive.open(entry) as member:
        if entry.file_size < _IN_MEMORY_BYTES or entry.compress_type != zipfile.ZIP_STORED:
            return npy.read_array(member, allow_pickle=False)
        npy.read_magic(member)
        shape, fortran_order, dtype = npy.read_array_header_1_0(member)
        header = member.tell()
        if fortran_order or dtype.hasobject or header + math.prod(shape) * dtype.itemsize != entry.file_size:
            raise ValueError(name)
        while member.read(1 << 24):  # reading to the end checks the CRC
            pass
    file = cast(BinaryIO, archive.fp)
    file.seek(entry.header_offset + 26)  # the local header ends with the lengths of two fields that follow
    start = entry.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
    return StoredRows([Extent(StoredFile.of(file), start + header, shape[0])], shape[1:], dtype)
