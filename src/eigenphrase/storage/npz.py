"""The `.npz` file that `embed` writes: NumPy's own format, read a chunk at a time."""

import json
import math
import zipfile
from collections.abc import Iterable
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from eigenphrase.arrays import chunks
from eigenphrase.collection.columns import Column, text_column
from eigenphrase.collection.folder_names import folder_columns
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.encoders.protocol import Backbone
from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.outputs import write_output
from eigenphrase.storage.headers import check_version, folder_beside, folder_from
from eigenphrase.storage.rows import Extent, StoredFile, StoredRows

VERSION = 2
_IN_MEMORY_BYTES = 1 << 27
_KINDS = ("column", "measurement")


def write_npz(embeddings: Embeddings, path: StrPath) -> None:
    small = {
        "version": np.array(VERSION),
        "model": np.array(embeddings.backbone.name),
        "fingerprint": np.array(embeddings.backbone.fingerprint),
        "folder": np.array(folder_from(path, embeddings.folder)),
        "skipped": np.array([(one.path, one.reason) for one in embeddings.skipped], str).reshape(-1, 2),
        "column_names": np.array(list(embeddings.columns), str),
        "measurement_names": np.array(list(embeddings.measurements), str),
    }
    for number, column in enumerate(embeddings.columns.values()):
        small |= _stored_column(f"column_{number}", column)
    small |= {f"measurement_{n}": values for n, values in enumerate(embeddings.measurements.values())}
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
            check_version(version := int(_read(archive, "version")[()]), VERSION, path)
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
            if version == 1:
                columns, measurements = folder_columns(paths), {}
            else:
                columns, measurements = (_columns(archive, kind, len(paths)) for kind in _KINDS)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # zipfile and NumPy meet damage with errors of almost every type
        raise InputError(f"{path} is damaged, or was not written by eigenphrase embed") from error
    backbone, start = Backbone(model, fingerprint), folder_beside(path, folder)
    return Embeddings(paths, vectors, backbone, len(paths), skipped, start, None, columns, measurements)


def _stored_column(key: str, column: Column) -> dict[str, NDArray[Any]]:
    """Text is stored as numbers into a JSON list: NumPy's strings would all be as long as the longest."""
    if column.dtype.kind not in "OUT":
        return {key: column.astype(np.int64) if column.dtype.kind in "iu" else column}
    numbers: dict[str, int] = {}
    codes = np.array([numbers.setdefault(text, len(numbers)) for text in column.tolist()], np.int32)
    return {key: codes, f"{key}_text": np.frombuffer(json.dumps(list(numbers)).encode(), np.uint8)}


def _columns(archive: zipfile.ZipFile, kind: str, rows: int) -> dict[str, Column]:
    columns = {}
    for number, name in enumerate(_read(archive, f"{kind}_names")[:].tolist()):
        column = _read(archive, f"{kind}_{number}")[:]
        if kind == "column" and column.dtype == np.int32:
            column = text_column(json.loads(_read(archive, f"{kind}_{number}_text")[:].tobytes()))[column]
        if column.shape != (rows,):
            raise ValueError(name)
        columns[name] = column
    return columns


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
        start = file.tell() - entry.file_size + header  # the file now stands at the member's end
    return StoredRows([Extent(StoredFile.of(file), start, shape[0])], shape[1:], dtype)
