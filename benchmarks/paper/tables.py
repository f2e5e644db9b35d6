"""Tables 1, 2 and 4 and Fig. 7."""

import csv
import hashlib
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.measuring import print_table
from benchmarks.paper.methods import Found, K, Tally, paper, principal_components
from benchmarks.verdicts import ends_sheet
from eigenphrase.api.paper import PaperOptions, read_phrases, start_head
from eigenphrase.arrays import Matrix
from eigenphrase.encoders.embeddings import Embeddings
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.files import cached_bytes
from eigenphrase.phrases.decoder import average_phrase
from eigenphrase.phrases.measures import overlap, pca_share, variance_score
from eigenphrase.vocabulary.wordnet import hypernyms

Sets = Mapping[str, Embeddings]
Results = Mapping[str, Mapping[str, Found]]
"""By method, then by set."""

SWEEP = (0, 1, 2, 5, 10, 20, 50, 1000)
_PHOTOS_JUDGED = 8


def read_verdicts() -> dict[tuple[str, str, str], bool]:
    """Whether a phrase is true, by method, set and phrase: a phrase's photos depend on how it is scored."""
    with Path(__file__).with_name("true_phrases.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {(row["method"], row["set"], row["phrase"]): row["verdict"] == "true" for row in rows}


def true_share(verdicts: Sequence[bool | None]) -> str:
    """A phrase that nobody has looked at is neither true nor false."""
    unjudged = verdicts.count(None)
    share = f"{verdicts.count(True)} of {len(verdicts) - unjudged}"
    return f"{share} ({unjudged} not judged)" if unjudged else share


def phrase_table(results: Results) -> None:
    verdicts = read_verdicts()
    marks = {True: "{}", False: "~~{}~~", None: "{}?"}
    print("Phrases: false ones struck out, those not judged with a question mark\n")
    rows = [
        (
            name,
            method,
            found.theme,
            ", ".join(marks[verdicts.get((method, name, p))].format(p) for p in found.phrases),
        )
        for method, by_set in results.items()
        for name, found in by_set.items()
    ]
    print_table(("Set", "Method", "Theme", "Phrases"), sorted(rows, key=lambda row: row[0]))


def table_1(sets: Sets, results: Results, options: PaperOptions) -> None:
    verdicts = read_verdicts()

    def row(method: str) -> tuple[str, ...]:
        variance, share, worst = _measures(sets, results[method], options).T
        judged = [  # a repeat says nothing new, so it does not count again
            phrase not in one.phrases[:place] and verdicts.get((method, name, phrase))
            for name, one in results[method].items()
            for place, phrase in enumerate(one.phrases)
        ]
        shares = f"{share.mean():.3f} ({', '.join(f'{one:.2f}' for one in share)})"
        return (
            method,
            f"{variance.mean():.3f} ± {variance.std():.3f}",
            shares,
            f"{worst.mean():.2f}",
            true_share(judged),
        )

    print(f"Table 1: means over {', '.join(sets)}\n")
    header = ("Method", "Variance score × 1,000", "PCA share (each set)", "Overlap", "True phrases")
    print_table(header, map(row, results))


def table_2(photos: Embeddings, labels: Path, found: Mapping[str, Found]) -> None:
    with labels.open(newline="", encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    known = {name: [int(value) > 0 for value in values] for name, *values in rows}
    photos = photos.take(np.flatnonzero([os.path.basename(path) in known for path in photos.paths]))
    vectors, truth = photos.vectors[:], np.array([known[os.path.basename(path)] for path in photos.paths])

    def lines() -> Iterator[tuple[str, str]]:
        yield "majority class", f"{np.maximum(truth.mean(axis=0), 1 - truth.mean(axis=0)).mean():.3f}"
        inputs = {method: one.scores(vectors) for method, one in found.items()}
        for method, scores in (inputs | {"true PCA": vectors @ principal_components(vectors).T}).items():
            yield method, f"{attribute_accuracy(scores, truth):.3f}"

    print(f"Table 2: {truth.shape[1]} attributes of {len(truth)} photos from {K} scores\n")
    print_table(("Scores", "Accuracy"), lines())


def attribute_accuracy(scores: Matrix, truth: Matrix) -> float:
    """The five-fold mean accuracy of an MLP with one hidden layer."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), MLPClassifier((64,), alpha=0.1, max_iter=300, random_state=0))

    def run() -> bytes:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            predicted = cross_val_predict(model, scores, truth, cv=KFold(5, shuffle=True, random_state=0))
        return str(float((predicted == truth).mean())).encode()

    identity = hashlib.sha256(f"{model}".encode() + scores.tobytes() + truth.tobytes()).hexdigest()
    return float(cached_bytes(f"baselines/{identity[:32]}", run))


def table_4(sets: Sets, options: PaperOptions) -> None:
    variants = {
        "Without WordNet": replace(options, wordnet=False),
        "With WordNet, as published": replace(options, wordnet=True, check_wordnet=False),
        "With WordNet, checked": replace(options, wordnet=True, check_wordnet=True),
    }

    def themes(photos: Embeddings) -> Iterator[str]:
        tally = Tally(options)
        head = start_head(photos, tally, options)
        for variant in variants.values():
            yield " ".join(average_phrase(photos.vectors, head, tally.read, hypernyms, variant))

    print("Table 4: average phrases\n")
    print_table(("Set", *variants), ((name, *themes(photos)) for name, photos in sets.items()))


def figure_7(sets: Sets, options: PaperOptions) -> None:
    """One-word phrases need only the first step of the main run. As in the paper, they may repeat."""

    def row(name: str, value: float) -> tuple[object, ...]:
        swept = replace(options, phrase_length=1, distinct=False, **{name: value})
        found = {title: paper(photos, swept) for title, photos in sets.items()}
        variance, share, worst = _measures(sets, found, options).mean(axis=0)
        cosine = np.mean([_mean_cosine(_read(one.phrases, options)) for one in found.values()])
        distinct = np.mean([len(set(one.phrases)) for one in found.values()])
        return value, f"{variance:.3f}", f"{cosine:.3f}", f"{share:.3f}", f"{worst:.2f}", f"{distinct:.1f}"

    for part, name, symbol in (("a", "lambda_o", "λo"), ("b", "lambda_v", "λv")):
        print(f"Fig. 7{part}\n")
        header = (symbol, "Variance score × 1,000", "Orthogonality score", "PCA share", "Overlap", "Distinct")
        print_table(header, (row(name, value) for value in SWEEP))


def write_sheets(sets: Sets, results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for method, by_set in results.items():
        for name, found in by_set.items():
            rows = []
            for phrase, scores in zip(found.phrases, found.scores(sets[name].vectors[:]).T, strict=True):
                ends = (np.argsort(sign * scores)[:_PHOTOS_JUDGED] for sign in (-1, 1))
                rows.append((phrase, *([sets[name].source(row) for row in end] for end in ends)))
            ends_sheet(rows, folder / f"{name} {method}.png")


def _measures(sets: Sets, found: Mapping[str, Found], options: PaperOptions) -> Matrix:
    """For each set the variance score × 1,000, the PCA share and the overlap."""
    rows = []
    for name, one in found.items():
        vectors = sets[name].vectors[:]
        scores = one.scores(vectors)
        variance = 1000 * variance_score(vectors, _read(one.phrases, options))
        rows.append((variance, pca_share(vectors, scores, K), overlap(scores)))
    return np.array(rows)


def _read(phrases: Sequence[str], options: PaperOptions) -> Matrix:
    """Every method's phrases are encoded the same way for Eq. 2 and 3, with nothing subtracted."""
    return read_phrases([(phrase,) for phrase in phrases], load_encoder(), options)


def _mean_cosine(vectors: Matrix) -> float:
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
