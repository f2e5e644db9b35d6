"""How much a few marks improve a phrase in the app: F1 on the photos that were not marked.

python -m benchmarks.sharpening FACES LABELS.csv [--tuning]

A user is simulated from CelebA's labels. They mark ten photos, sharpen, and mark ten more: half of them at
random among those said to show the phrase, and half among the borderline ones that are said not to.
"""

import argparse
import csv
import os

import numpy as np

import eigenphrase
from benchmarks.measuring import print_table
from eigenphrase.api.refine import sharpen
from eigenphrase.arrays import Mask

# The method's constants were chosen on the first set alone.
TUNING = {
    "Bangs": "with bangs",
    "Black_Hair": "black hair",
    "Eyeglasses": "wearing glasses",
    "Goatee": "with a goatee",
    "Smiling": "smiling",
    "Wearing_Earrings": "wearing earrings",
    "Wearing_Hat": "wearing a hat",
}
UNSEEN = {
    "Bald": "bald",
    "Blond_Hair": "blond hair",
    "Gray_Hair": "grey hair",
    "Heavy_Makeup": "heavy makeup",
    "Mouth_Slightly_Open": "mouth open",
    "Mustache": "with a moustache",
    "Wavy_Hair": "wavy hair",
    "Wearing_Necktie": "wearing a tie",
}
_SEEDS, _ROUNDS, _MARKS_A_SIDE, _BORDERLINE = 3, 2, 5, 24


def f1(shown: Mask, truth: Mask) -> float:
    return float(2 * (shown & truth).sum() / max(shown.sum() + truth.sum(), 1))


def simulate(matches: eigenphrase.Matches, truth: Mask, seed: int) -> list[float]:
    """F1 at the start and after each round."""
    random, marks = np.random.default_rng(seed), dict[int, bool]()
    rounds = [(matches.probabilities, matches.probabilities > matches.above)]
    for _ in range(_ROUNDS):
        scores, shown = rounds[-1]
        order = np.array([row for row in np.argsort(-scores) if row not in marks])
        for side in order[shown[order]], order[~shown[order]][:_BORDERLINE]:
            marks |= {int(row): bool(truth[row]) for row in random.permutation(side)[:_MARKS_A_SIDE]}
        rounds.append(sharpen(matches.embeddings, *rounds[0], marks))
    unmarked = ~np.isin(np.arange(len(truth)), list(marks))
    return [f1(shown[unmarked], truth[unmarked]) for _, shown in rounds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos")
    parser.add_argument("labels")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    photos = eigenphrase.embed(arguments.photos)
    with open(arguments.labels, newline="") as file:
        labels = {row["file"]: row for row in csv.DictReader(file)}
    results = {}
    for column, text in (TUNING if arguments.tuning else UNSEEN).items():
        truth = np.array([labels[os.path.basename(path)][column] == "1" for path in photos.paths])
        matches = eigenphrase.find(photos, text)
        results[text] = np.mean([simulate(matches, truth, seed) for seed in range(_SEEDS)], axis=0)
    results["mean"] = np.mean(list(results.values()), axis=0)
    print_table(
        ("Phrase", "No marks", "10 marks", "20 marks"),
        ([text, *(f"{score:.2f}" for score in scores)] for text, scores in results.items()),
    )


if __name__ == "__main__":
    main()
