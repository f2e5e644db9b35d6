"""What `learn` returns, and a `.states` file holds."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from eigenphrase.errors import InputError
from eigenphrase.files import StrPath
from eigenphrase.gathering import Photos
from eigenphrase.media.region import Region
from eigenphrase.report import states_page
from eigenphrase.report.basis_plot import check_plot_path, write_basis_plot
from eigenphrase.report.layout import Views
from eigenphrase.results.base import Result
from eigenphrase.results.classification import Classification, classify_photos
from eigenphrase.states.model import StateModel
from eigenphrase.states.packing import pack, unpack
from eigenphrase.storage.states_file import read_states, write_states


@dataclass(frozen=True, eq=False, repr=False)
class States(StateModel, Result):
    """The states of a thing, learnt from examples."""

    _views = Views(states_page.states_page, states_page.states_summary)

    def classify(
        self,
        photos: Photos,
        *,
        object: str | None = None,
        region: Region | str | Sequence[float] | None = None,
        nearest: int = 0,
        label_next: int = 0,
    ) -> Classification:
        """The state of each photo: see `eigenphrase.classify`."""
        learned = self if region is None else replace(self, region=Region.parse(region))
        return classify_photos(learned, photos, object, nearest, label_next)

    def save(self, path: StrPath) -> None:
        write_states(path, *pack(self))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return read_states(path, functools.partial(unpack, cls))

    def plot(self, path: StrPath) -> None:
        """Write an SVG file: the examples in two dimensions, BVM's basis vectors for them, and its loss."""
        from eigenphrase.states.bvm import project_basis  # which loads scikit-learn

        check_plot_path(path)
        if self.departure:
            raise InputError("the plot shows how states differ, and there is only one")
        projected = project_basis(self.examples.vectors[:], self.labels, len(self.loss_curve))
        write_basis_plot(path, self.states, *projected)

    def __repr__(self) -> str:
        return f"States({self.counts}, method={self.method!r}, accuracy={self.accuracy})"

    def columns(self) -> Mapping[str, Any]:
        return {
            "state": list(self.states),
            "examples": list(self.counts.values()),
            "recall": list(self.recalls.values()),
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "states": list(self.states),
            "accuracy": self.accuracy,
            "method": self.method,
            "object": self.object,
            "model": self.backbone.name,
            "order": self.order and list(self.order),
            "region": self.region and str(self.region),
            "frame": self.region and self.region.frame and list(self.region.frame),
            "examples": self.counts,
            "copies": int((~self.distinct).sum()),
            "recalls": self.recalls,
            "confusions": [vars(one) for one in self.confusions],
            "suspects": [{k: v for k, v in vars(one).items() if k != "row"} for one in self.suspects],
            "skipped": [vars(one) for one in self.examples.skipped],
        } | ({"loss_curve": list(self.loss_curve)} if self.loss_curve else {})
