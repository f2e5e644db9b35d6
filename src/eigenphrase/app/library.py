"""The collection that Explore shows, and the results of the verbs over the whole of it."""

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

import eigenphrase
from eigenphrase.app.jobs import Memo
from eigenphrase.app.notes import Notes
from eigenphrase.arrays import Indices
from eigenphrase.collection.columns import Columns, as_text, beside
from eigenphrase.collection.listing import Listing
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import ModelLike, load_encoder
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.errors import InputError
from eigenphrase.gathering import gather
from eigenphrase.phrases.name_memory import Memory, remembering
from eigenphrase.report.album import Album, Photo
from eigenphrase.results.audit import Audit
from eigenphrase.results.clustering import Clustering
from eigenphrase.results.matches import Matches

_MOST_IN_MEMORY = 2 << 30
"""Bytes of vectors. More stay in their file, which makes filters slower."""


class Library:
    def __init__(
        self,
        photos: Embeddings | Listing,
        model: ModelLike,
        notes: Notes,
        label: str | None,
        split: str | None,
    ) -> None:
        self._given, self._model, self.notes = photos, model, notes
        self.label, self.split = (
            given or next((name for name in photos.columns if name.casefold() == usual), None)
            for given, usual in ((label, "label"), (split, "split"))
        )
        self._whole, self._recent = Memo(1000), Memo(32)
        self._summaries: Memory = {}

    @property
    def photos(self) -> Embeddings:
        def load() -> Embeddings:
            photos = gather(self._given, self._model)
            fits = 4 * np.prod(photos.vectors.shape) <= _MOST_IN_MEMORY
            return replace(photos, vectors=photos.vectors[:]) if fits else photos

        return self._whole.get("photos", load)

    @property
    def encoder(self) -> Encoder:
        return self._whole.get("encoder", lambda: load_encoder(self._model, self.photos.backbone))

    @property
    def columns(self) -> Columns:
        """The data set's own, and then the measurements of the pixels."""
        return beside(self.photos.columns, self.photos.measurements)

    def ready(self, name: str) -> object:
        """The "photos", the "clustering" or the "audit", or None while it has not been computed."""
        return self._whole.peek(name)

    def clustering(self) -> Clustering:
        return self._whole.get("clustering", lambda: eigenphrase.cluster(self.photos, model=self.encoder))

    def audit(self) -> Audit:
        return self._whole.get(
            "audit",
            lambda: eigenphrase.audit(self.photos, label=self.label, split=self.split, model=self.encoder),
        )

    def find(self, text: str) -> Matches:
        with remembering(summaries=self._summaries):
            return self._recent.get(text, lambda: eigenphrase.find(self.photos, text, model=self.encoder))

    def has_found(self, text: str) -> bool:
        return self._recent.peek(text) is not None

    def wake_text_model(self) -> None:
        if self.encoder.reads_text:
            self._whole.get("text model", lambda: self.encoder.encode_texts(["a photo"]))

    def values(self, column: str) -> tuple[list[str], Indices]:
        """A column's different values, and each photo's place among them."""

        def number() -> tuple[list[str], Indices]:
            places: dict[object, int] = {}
            cells = self.columns[column].tolist()
            codes = np.array(
                [places.setdefault(cell if cell == cell else None, len(places)) for cell in cells]
            )
            return list(map(as_text, places)), codes

        return self._whole.get(("values", column), number)

    def key(self, row: int) -> str:
        """The photo's path from the root, under which the notes keep what is said of it."""
        if not 0 <= row < len(self.photos):
            raise InputError("there is no such photo: reload the page")
        path = self.photos.paths[row]
        return path if "://" in path else os.path.normpath(os.path.join(self.photos.folder, path))

    def by_row(self, *topic: str) -> dict[int, object]:
        """The notes of a topic, for those of their photos that are in the collection."""
        if not (notes := self.notes.read(*topic)):
            return {}
        rows = self._whole.get("rows", lambda: {self.key(row): row for row in range(len(self.photos))})
        return {rows[key]: value for key, value in notes.items() if key in rows}

    def shown(self, rows: Iterable[int]) -> list[Photo]:
        """For the templates. A photo's number is its row."""
        return [Photo(int(row), self.photos.paths[row]) for row in rows]


class LibraryAlbum(Album):
    """Lets a report's page be shown in the app, which fetches pictures by row."""

    def __init__(self, library: Library) -> None:
        super().__init__()
        self._rows = {path: row for row, path in enumerate(library.photos.paths)}

    def paths(self, embeddings: Embeddings, paths: Iterable[str], region: object = None) -> list[Photo]:
        return [Photo(self._rows[path], path) for path in paths]
