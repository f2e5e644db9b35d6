"""Say in words what is in a set of images, and learn the state of a thing from a few photos."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenphrase.api.audit import audit as audit
    from eigenphrase.api.classify import classify as classify
    from eigenphrase.api.cluster import cluster as cluster
    from eigenphrase.api.compare import compare as compare
    from eigenphrase.api.describe import describe as describe
    from eigenphrase.api.embed import embed as embed
    from eigenphrase.api.explain import explain as explain
    from eigenphrase.api.find import find as find
    from eigenphrase.api.learn import learn as learn
    from eigenphrase.api.paper import PaperOptions as PaperOptions
    from eigenphrase.api.watch import watch as watch
    from eigenphrase.collection.selection import Collection as Collection
    from eigenphrase.encoders.embeddings import Embeddings as Embeddings
    from eigenphrase.encoders.loading import Model as Model
    from eigenphrase.errors import InputError as InputError
    from eigenphrase.media.region import Region as Region
    from eigenphrase.progress import on_progress as on_progress
    from eigenphrase.results.audit import Audit as Audit
    from eigenphrase.results.classification import Classification as Classification
    from eigenphrase.results.clustering import Cluster as Cluster
    from eigenphrase.results.clustering import Clustering as Clustering
    from eigenphrase.results.comparison import Comparison as Comparison
    from eigenphrase.results.comparison import Difference as Difference
    from eigenphrase.results.description import Axis as Axis
    from eigenphrase.results.description import Description as Description
    from eigenphrase.results.description import Placement as Placement
    from eigenphrase.results.description import UnnamedAxis as UnnamedAxis
    from eigenphrase.results.explanation import Explanation as Explanation
    from eigenphrase.results.explanation import Slice as Slice
    from eigenphrase.results.matches import Match as Match
    from eigenphrase.results.matches import Matches as Matches
    from eigenphrase.results.states import States as States
    from eigenphrase.results.timeline import Segment as Segment
    from eigenphrase.results.timeline import Timeline as Timeline
    from eigenphrase.watching.config import Zone as Zone
    from eigenphrase.watching.events import Event as Event

# Imported on first use, so that the command line starts without NumPy.
_HOMES = {
    "describe": "api.describe",
    "find": "api.find",
    "cluster": "api.cluster",
    "compare": "api.compare",
    "audit": "api.audit",
    "explain": "api.explain",
    "learn": "api.learn",
    "classify": "api.classify",
    "watch": "api.watch",
    "embed": "api.embed",
    "Description": "results.description",
    "Axis": "results.description",
    "Placement": "results.description",
    "UnnamedAxis": "results.description",
    "Matches": "results.matches",
    "Match": "results.matches",
    "Clustering": "results.clustering",
    "Cluster": "results.clustering",
    "Comparison": "results.comparison",
    "Difference": "results.comparison",
    "Audit": "results.audit",
    "Explanation": "results.explanation",
    "Slice": "results.explanation",
    "States": "results.states",
    "Classification": "results.classification",
    "Timeline": "results.timeline",
    "Event": "watching.events",
    "Zone": "watching.config",
    "Segment": "results.timeline",
    "Collection": "collection.selection",
    "Embeddings": "encoders.embeddings",
    "Model": "encoders.loading",
    "PaperOptions": "api.paper",
    "Region": "media.region",
    "InputError": "errors",
    "on_progress": "progress",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("eigenphrase")
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenphrase' has no attribute {name!r}")
    return getattr(importlib.import_module(f"eigenphrase.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
