"""Fit the model of evidence's questions about a change, and write src/eigenphrase/phrases/changes.json.

python -m scripts.fit_changes DATA

It learns from the pairs of benchmarks/changed_pairs.py, and prints figures cross-validated by source.
"""

import argparse
import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.changed_pairs import Pair, all_pairs
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.encoders.pipeline import encode_photos
from eigenphrase.parallel import batches
from eigenphrase.phrases import change
from eigenphrase.phrases.change import BeforeAndAfter, PixelSigns
from eigenphrase.phrases.names import term_at
from eigenphrase.vocabulary.terms import ancestors
from eigenphrase.watching.foreground import WHOLE, changed_blobs
from scripts.fit_evidence import fit_linear
from scripts.lessons import Examples, embed_texts

LARGE = 0.15
OF_A_PART = (*change.THING_QUESTIONS, *change.COLOUR_QUESTIONS)
OF_THE_WHOLE = (change.TIME_OF_DAY, *change.SCENE_QUESTIONS, *change.THING_QUESTIONS)


@dataclass(frozen=True)
class Case:
    """A pair as `watch` sees it: the largest part that changed, or the whole view."""

    pair: Pair
    vectors: np.ndarray
    pixels: PixelSigns
    is_part: bool


def cases_of(pairs: Iterable[Pair]) -> Iterator[Case]:
    encoder = load_encoder()
    for batch in batches(pairs, 64):
        views = []
        for pair in batch:
            if blobs := changed_blobs(*pair.pictures):
                crops = pair.pictures if blobs[0].box == WHOLE else map(blobs[0].crop, pair.pictures)
                views.append((pair, list(crops), blobs[0].signs, True))
            # A large thing sways the whole view's answers, and must not pass for weather.
            if not any(pair.things) or (blobs and blobs[0].share >= LARGE):
                views.append((pair, pair.pictures, PixelSigns(), False))
        vectors = np.array(encode_photos([one for view in views for one in view[1]], encoder))
        for (pair, _, pixels, is_part), both in zip(views, batches(vectors, 2), strict=True):
            yield Case(replace(pair, pictures=()), np.array(both), pixels, is_part)


def lessons_of(cases: Iterable[Case]) -> dict[str, Examples]:
    lessons = {question: Examples() for question in ("arrival", "name", "condition")}

    def add(question: str, signs: dict, place: int, is_true: bool, pair: Pair) -> None:
        row = {name: float(sign[place]) for name, sign in signs.items()}
        lessons[question].add(row, float(is_true), 1, pair.source, "natural")

    for case in cases:
        pair, seen = case.pair, BeforeAndAfter(*case.vectors, embed_texts, case.pixels)
        for side, (own, other) in enumerate(itertools.permutations(pair.things) if case.is_part else ()):
            add("arrival", seen.arrival_signs(side), 0, own not in (None, other), pair)
            columns, signs = seen.name_signs(side)
            for place, term in enumerate(map(term_at, columns) if own else ()):
                if own not in ancestors(term) - {term}:  # the label does not say which kind of it this is
                    add("name", signs, place, term in ancestors(own) - ancestors(other or ""), pair)
        for turn in seen.turns(OF_A_PART if case.is_part else OF_THE_WHOLE):
            if answers := pair.turns.get(turn.question, ((), ())):
                true = turn.old in answers[0], turn.new in answers[1]
                is_true = true[int(turn.is_coming)] if turn.question in change.SCENE_QUESTIONS else all(true)
                add("condition", turn.signs, 0, is_true, pair)
    return lessons


def fit(cases: Iterable[Case]) -> None:
    lines = []
    for question, examples in lessons_of(cases).items():
        fitted, _ = fit_linear(examples, 0.3, question.capitalize())
        rounded = {name: float(f"{weight:.4g}") for name, weight in fitted.items()}
        lines.append(f"{json.dumps(question)}: {json.dumps(rounded)}")
    (Path(change.__file__).parent / change.FILE).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    fit(cases_of(all_pairs(parser.parse_args().data)))


if __name__ == "__main__":
    main()
