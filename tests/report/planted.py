"""Results made up without a model. Every name and word in them is built from `word`."""

from dataclasses import replace

import numpy as np
from PIL import Image

from eigenphrase.collection.columns import text_column
from eigenphrase.encoders.embeddings import Embeddings, Skipped
from eigenphrase.media.decoding import thumbnail
from eigenphrase.results.audit import Audit, Duplicates, Fault, Leak, Shortcut, Stray, WrongLabel
from eigenphrase.results.classification import Classification
from eigenphrase.results.clustering import Cluster, Clustering
from eigenphrase.results.comparison import Comparison, Difference, Side
from eigenphrase.results.description import Axis, Description, Scale
from eigenphrase.results.explanation import Explanation, Slice
from eigenphrase.results.matches import Matches
from eigenphrase.results.states import States
from eigenphrase.results.timeline import Timeline
from eigenphrase.watching.events import Event
from tests.fakes import PixelEncoder


def colour(row):
    return 20 + 40 * (row % 6), 20 + 40 * (row // 6 % 6), 20 + 40 * (row // 36 % 6)


def listed(paths, folder=""):
    return Embeddings(paths, np.ones((len(paths), 1)), PixelEncoder.backbone, len(paths), folder=str(folder))


def photos(folder, count=40, word="photo"):
    """Files of one flat colour each."""
    paths = [f"{word} {row}.png" for row in range(count)]
    for row, path in enumerate(paths):
        (folder / path).parent.mkdir(exist_ok=True)
        Image.new("RGB", (40, 30), colour(row)).save(folder / path)
    return replace(listed(paths, folder), skipped=(Skipped(f"{word}.txt", f"not {word}"),))


def description(embeddings, word="word", k=4):
    random = np.random.default_rng(0)
    scores = random.normal(size=(len(embeddings), k))
    ends = [[tuple(embeddings.paths[r] for r in np.argsort(s * c)[:8]) for s in (-1, 1)] for c in scores.T]
    axes = tuple(Axis(f"{word} {n}", 0.1 / (n + 1), *ends[n], None if n else f"un{word}") for n in range(k))
    scale = Scale(np.zeros((k, 1)), np.zeros(k), np.ones(k), np.ones(k), -np.ones(k))
    return Description(word, axes, ((word, 1.0),), embeddings, scores, random.random(len(embeddings)), scale)


def clustering(embeddings, word="word", parts=2, depth=2):
    def split(rows, label, depth):
        return tuple(
            Cluster(
                word,
                f"{label} {n}",
                (Axis(word, 0.1, tuple(embeddings.paths[row] for row in part[-3:]), ()),),
                split(part, f"{label} {n}", depth - 1) if depth > 1 else (),
                part,
                embeddings,
            )
            for n, part in enumerate(np.array_split(rows, parts))
        )

    return Clustering(word, split(np.arange(len(embeddings)), word, depth), embeddings)


def comparison(embeddings, word="word"):
    """A holds the even rows and B the odd ones."""
    a, b = (
        Side(f"{word} {name}", word, 10, np.arange(8, 16), replace(embeddings, paths=embeddings.paths[n::2]))
        for n, name in enumerate("AB")
    )
    in_a, in_b = (
        (Difference(f"{word} {n}", 0.9, 1e-5, (), (), np.arange(4), np.arange(4, 8)),) for n in range(2)
    )
    return Comparison("described_difference", 0.002, 0.85, in_a, in_b, a, b, shared=2)


def states(embeddings, word="word", count=3):
    """The first example is mislabelled."""
    labels = np.arange(len(embeddings)) % count
    held_out = np.concatenate([[1], labels[1:]])
    confidence = np.linspace(0.95, 0.5, len(labels))
    names = tuple(f"{word} {n}" for n in range(count))
    return States(names, "auto", embeddings, labels, held_out, confidence, None, None, word)


def classification(embeddings, word="word", count=3):
    """Every tenth photo is unknown."""
    rows = np.arange(len(embeddings))
    familiar = rows % 10 != 9
    confidence = np.random.default_rng(0).uniform(0.4, 1, len(rows)) * familiar
    learned = states(embeddings, word, count)
    return Classification(
        learned, embeddings, rows % count, confidence, familiar, rows[:, None], rows[:2], 1.5 - familiar
    )


def timeline(embeddings, word="word", count=4):
    pictures = [thumbnail(embeddings.source(row), 320) for row in range(2)]
    names = (f"{word} 0", f"{word} 1")
    events = tuple(
        Event(
            10 * n,
            5.0 * n,
            names[1 - n % 2] if n else None,
            names[n % 2],
            0.9,
            f"to {names[n % 2]}",
            path=embeddings.paths[0],
            before=pictures[1 - n % 2] if n else None,
            after=pictures[n % 2],
        )
        for n in range(count)
    )
    return Timeline(word, events, 5.0 * count, 10 * count, 10, 1.0, names, broken=word)


def matches(embeddings, word="word"):
    return Matches(f"{word} 0", False, 0.5, embeddings, np.linspace(1, 0, len(embeddings)))


def audit(embeddings, word="word"):
    paths = embeddings.paths
    return Audit(
        (Duplicates(tuple(paths[:2]), "exact", 1.0, (0, 1)),),
        (Leak(paths[1], paths[0], word, f"un{word}", 1.0, 1, 0),),
        (WrongLabel(paths[2], word, f"un{word}", 0.9, None, 2, 3),),
        (Stray(paths[4], word, None, 0.9, 4),),
        (Fault(paths[5], "dark", 0.9, 5),),
        (Shortcut(word, word, "phrase", None, 0.9, 0.1, 1e-5, (6, 7), (8, 9)),),
        {},
        (),
        embeddings,
    )


def explanation(embeddings, word="word"):
    found = Slice((word,), (), word, 0.6, 0.1, 1e-5, tuple(embeddings.paths[:10]), np.arange(10), 6)
    embeddings = replace(embeddings, columns={word: text_column([word] * len(embeddings))})
    return Explanation(word, "category", (found,), len(embeddings), len(embeddings), (), embeddings)


KINDS = (description, matches, clustering, comparison, audit, explanation, states, classification, timeline)
