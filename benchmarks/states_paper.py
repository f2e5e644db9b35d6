"""The two experiments of the Basis Vector Metric's paper: python -m benchmarks.states_paper FOLDER

FOLDER is laid out as MIT-States, `images/<adjective> <noun>/`, or as `<noun>/<adjective>/`.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import balanced_accuracy_score

from benchmarks.measuring import print_table
from eigenphrase.api.examples import gather_examples
from eigenphrase.arrays import Mask, Matrix
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import encode_texts
from eigenphrase.encoders.protocol import Encoder
from eigenphrase.states.calibration import places_in_state
from eigenphrase.states.methods import METHODS, make_learner
from eigenphrase.states.names import Pair, name_vectors, pairs_of, states_of

TRAINING_PHOTOS = 20
ACROSS_NOUNS = ("logistic-regression", "bvm", "auto")


@dataclass(frozen=True)
class Photos:
    """A row for each photo, each folder's in natural order."""

    vectors: Matrix
    adjectives: NDArray[np.str_]
    nouns: NDArray[np.str_]
    encoder: Encoder

    def predict(self, method: str, train: Mask, test: Mask, noun: str | None = None) -> NDArray[np.str_]:
        states = np.unique(self.adjectives[train]).tolist()
        names = (
            {"names": name_vectors(states, noun, lambda texts: encode_texts(texts, self.encoder))}
            if method == "auto"
            else {}
        )
        learner = make_learner(method, **names).fit(self.vectors[train], self.adjectives[train])
        return learner.predict(self.vectors[test])


def read_photos(root: Path, encoder: Encoder) -> Photos:
    root = root / "images" if (root / "images").is_dir() else root
    names = sorted(folder.name for folder in root.iterdir() if folder.is_dir())
    if found_pairs := pairs_of(states := states_of(names)):
        pairs = {root / name: pair for name, pair in zip(states, found_pairs, strict=True)}
    else:
        pairs = {
            inner: Pair(inner.name, name) for name in names for inner in sorted((root / name).glob("*/"))
        }
    folders = [folder for folder in pairs if any(folder.iterdir())]
    found = gather_examples(dict(enumerate(folders)), encoder)
    adjectives, nouns = np.array([pairs[folder] for folder in folders])[found.labels].T
    return Photos(found.photos.vectors[:], adjectives, nouns, encoder)


def state_given_noun(photos: Photos, methods: Sequence[str]) -> tuple[dict[str, list[float]], list[str]]:
    """Each noun's accuracy by method; and the nouns left with a single state, which cannot be got wrong."""
    pairs = np.unique(np.stack([photos.nouns, photos.adjectives], axis=1), axis=0, return_inverse=True)[1]
    kept, first = np.bincount(pairs)[pairs] > TRAINING_PHOTOS, places_in_state(pairs) < TRAINING_PHOTOS
    accuracies, single = {}, []
    for noun in np.unique(photos.nouns[kept]).tolist():
        rows = kept & (photos.nouns == noun)
        train, test = rows & first, rows & ~first
        if len(set(photos.adjectives[rows])) == 1:
            single.append(noun)
            continue
        guesses = (photos.predict(method, train, test, noun) for method in methods)
        accuracies[noun] = [float(np.mean(guess == photos.adjectives[test])) for guess in guesses]
    return accuracies, single


def adjective_across_nouns(photos: Photos, methods: Sequence[str]) -> Iterator[tuple[str, float, float]]:
    """Each method's balanced accuracy among all adjectives, and for each adjective against the rest."""
    labels = np.unique(photos.adjectives, return_inverse=True)[1]
    shuffled, train = np.random.default_rng(0).permutation(len(labels)), np.empty(len(labels), bool)
    train[shuffled] = places_in_state(labels[shuffled]) < 0.8 * np.bincount(labels)[labels[shuffled]]
    for method in methods:
        among_all = balanced_accuracy_score(photos.adjectives[~train], photos.predict(method, train, ~train))
        against_rest = [
            balanced_accuracy_score(
                labels[~train] == one,
                make_learner(method)
                .fit(photos.vectors[train], labels[train] == one)
                .predict(photos.vectors[~train]),
            )
            for one in np.unique(labels[~train])
        ]
        yield method, among_all, float(np.mean(against_rest))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args(arguments)
    photos = read_photos(options.folder, load_encoder(options.model))

    accuracies, single = state_given_noun(photos, list(METHODS))
    accuracies["mean"] = np.mean(list(accuracies.values()), axis=0).tolist()
    print_table(
        ["Noun", *METHODS], ([noun, *(f"{100 * a:.1f}" for a in row)] for noun, row in accuracies.items())
    )
    print(f"Nouns with a single state, left out: {', '.join(single) or 'none'}\n")
    print_table(
        ["Method", "Among all adjectives", "Each against the rest"],
        ([m, f"{100 * a:.1f}", f"{100 * b:.1f}"] for m, a, b in adjective_across_nouns(photos, ACROSS_NOUNS)),
    )


if __name__ == "__main__":
    main()
