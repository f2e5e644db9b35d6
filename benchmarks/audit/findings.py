"""The findings of `audit` against known ones."""

import functools
import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score

import eigenphrase
from benchmarks.audit import edits, peers, planting
from benchmarks.audit.data import TEST, TEST_SETS, embedded, files, labels, table, without_photos
from benchmarks.measuring import print_table
from eigenphrase.api.dataset import PixelReader
from eigenphrase.auditing.duplicates import find_copies
from eigenphrase.auditing.faults import FAULTS, find_faults
from eigenphrase.auditing.fitted import constant
from eigenphrase.auditing.groups import list_groups
from eigenphrase.auditing.label_names import label_texts
from eigenphrase.auditing.labels import judge_labels
from eigenphrase.auditing.strays import find_strays
from eigenphrase.encoders.loading import load_encoder
from eigenphrase.vocabulary.vectors import text_vectors

COPIES_OF_EACH_EDIT = 6


def f1(listed, truth):
    return 2 * (listed & truth).sum() / max(listed.sum() + truth.sum(), 1)


def leaks(data, scratch):
    name = "audit/cifar10"
    paths, known = files(data, name), table(data, name)
    row_of = {path.relative_to(data / name).as_posix(): row for row, path in enumerate(paths)}
    truth = {row: row_of[copy] for row, copy in enumerate(known["copy_of"]) if copy}
    in_test = np.array([path.parts[-3] == "test" for path in paths])

    def scored(who, groups):
        found = {row: group for group in groups if not in_test[group].all() for row in group if in_test[row]}
        right = sum(truth.get(row) in group for row, group in found.items())
        return who, f"{right} of {len(truth)}", f"{right / max(len(found), 1):.0%} of {len(found)}"

    photos = eigenphrase.embed(data / name)
    assert list(photos.paths) == list(map(str, paths))
    result, blind = eigenphrase.audit(photos), eigenphrase.audit(without_photos(photos))
    rows = [
        scored("eigenphrase", [list(group.rows) for group in result.duplicates]),
        scored("eigenphrase, photos gone", [list(group.rows) for group in blind.duplicates]),
        scored("CleanVision", peers.duplicate_groups(paths)),
    ]
    print_table(("CIFAR-10", "Real leaks found", "Precision"), rows)
    wrong = known["wrong_label"] != ""
    found = wrong[result.rows("labels")]
    print(f"Of its {wrong.sum()} known wrong labels, {found.sum()} are among the {len(found)} listed.\n")


def copies(data, scratch):
    """Every pair within a group counts. A pair of the set's own photos counts as false, whatever it shows."""

    def groups_of(photos):
        links = find_copies(photos.vectors, np.zeros(len(photos), int), PixelReader(photos).thumbnails)
        return [group.rows.tolist() for group in list_groups(len(photos), links)]

    counts, by_edit = Counter(), Counter()
    for kind, name in ((kind, name) for kind, names in TEST.items() for name in names):
        paths, originals = planting.with_copies(data, scratch, name, COPIES_OF_EACH_EDIT)
        photos = eigenphrase.embed(paths)
        found = groups_of(photos), groups_of(without_photos(photos)), peers.duplicate_groups(paths)
        for who, groups in zip(("eigenphrase", "photos gone", "CleanVision"), found, strict=True):
            pairs = {tuple(sorted(pair)) for group in groups for pair in itertools.combinations(group, 2)}
            right = [copy for first, copy in pairs if originals[first] == originals[copy]]
            for total in (kind, "all"):
                counts.update({(total, who, "right"): len(right), (total, who, "listed"): len(pairs)})
                counts[total, who, "planted"] += COPIES_OF_EACH_EDIT * len(edits.COPIES)
            by_edit.update((paths[copy].stem.rsplit("-", 1)[0], who) for copy in right)
            if who == "eigenphrase":
                for first, second in sorted(
                    pair for pair in pairs if originals[pair[0]] != originals[pair[1]]
                ):
                    print(f"not planted: {paths[first]} {paths[second]}")

    def cell(kind, who):
        right, listed, planted = (counts[kind, who, count] for count in ("right", "listed", "planted"))
        return f"{right / planted:.1%} at {right / max(listed, 1):.1%}"

    everyone, each = ("eigenphrase", "photos gone", "CleanVision"), COPIES_OF_EACH_EDIT * len(TEST_SETS)
    print_table(
        ("Copies found, at precision", *everyone),
        ((k, *(cell(k, who) for who in everyone)) for k in (*TEST, "all")),
    )
    print_table(
        ("Edit", *everyone),
        ((e, *(f"{by_edit[e, who] / each:.0%}" for who in everyone)) for e in edits.COPIES),
    )


def flips(data, scratch):
    embed_texts, rows = functools.partial(text_vectors, encoder=load_encoder(None)), []
    for name in planting.with_labels(data, TEST_SETS):
        values, right = np.unique(labels(data, name), return_inverse=True)
        vectors, runs = embedded(data, name).vectors, []
        for seed in range(5):
            given = planting.flipped(right, seed)
            ours = judge_labels(
                vectors, given, np.arange(len(given)), label_texts("label", values), embed_texts
            )[0]
            answers = (ours, ours > constant("wrong label above")), peers.wrong_labels(vectors, given)
            truth = given != right
            runs.append(
                [[average_precision_score(truth, doubt), f1(listed, truth)] for doubt, listed in answers]
            )
        rows.append((name, *np.mean(runs, axis=0).ravel()))
    rows.append(("mean", *np.mean([row[1:] for row in rows], axis=0)))
    header = (
        "8% of labels flipped",
        "Average precision",
        "F1",
        "cleanlab's average precision",
        "cleanlab's F1",
    )
    print_table(header, ((name, *(f"{value:.3f}" for value in values)) for name, *values in rows))


def faults(data, scratch):
    truth, ours, theirs = [], [], []
    for name in TEST_SETS:
        paths, planted = planting.with_faults(data, scratch, name)
        rows, kinds, _ = find_faults(planting.measured(paths))
        named = np.full(len(paths), "", object)
        named[rows] = np.array(FAULTS)[kinds]
        truth.append(planted), ours.append(named), theirs.append(peers.faulty(paths))
    truth, ours = np.concatenate(truth), np.concatenate(ours)
    theirs = {fault: np.concatenate([one[fault] for one in theirs]) for fault in FAULTS}
    # CleanVision may give a photo several faults. A further one on a faulty photo is not held against it.
    rows = [
        (f, f1(ours == f, truth == f), f1(theirs[f] & np.isin(truth, ["", f]), truth == f)) for f in FAULTS
    ]
    rows.append(("any", f1(ours != "", truth != ""), f1(np.any(list(theirs.values()), axis=0), truth != "")))
    print_table(
        ("Planted fault", "F1", "CleanVision's F1"), ((f, f"{a:.2f}", f"{b:.2f}") for f, a, b in rows)
    )


def strays(data, scratch):
    """Where the set has labels, also with those: each stray then gets one of them at random."""

    def scored(planted, given):
        odds = np.concatenate([find_strays(photos.vectors, given) for photos, _ in planted])
        truth = np.concatenate([truth for _, truth in planted])
        return f"{(odds[truth] > 0).mean():.0%}", f"{truth[odds > 0].sum() / max((odds > 0).sum(), 1):.0%}"

    def row(name):
        planted = [planting.with_strays(data, name, TEST_SETS, seed) for seed in range(3)]
        count, labelled = len(planted[0][1]), ("–", "–")
        if (own := labels(data, name)) is not None:
            own = np.unique(own, return_inverse=True)[1]
            labelled = scored(planted, np.append(own, np.random.default_rng(0).choice(own, count - len(own))))
        return name, *scored(planted, np.full(count, -1)), *labelled

    print_table(
        ("3% strays among", "Found", "Precision", "Found, with labels", "Precision"), map(row, TEST_SETS)
    )


def clean(data, scratch):
    """The sets as they are. Some of what is flagged is really there."""
    rows = []
    for name in TEST_SETS:
        given = labels(data, name)
        result = eigenphrase.audit(
            replace(embedded(data, name), columns={} if given is None else {"label": given.astype(object)})
        )
        kinds = [len(result.rows(kind)) for kind in ("duplicates", "labels", "strays", "faults")]
        flagged = np.unique(
            np.concatenate([result.rows(kind) for kind in ("duplicates", "labels", "strays", "faults")])
        )
        rows.append((name, result.images, *kinds, len(flagged)))
    rows.append(("all", *np.sum([row[1:] for row in rows], axis=0)))
    header = ("Untouched set", "Photos", "Duplicates", "Labels", "Strays", "Faults", "Flagged")
    print_table(header, ((*row[:-1], f"{row[-1] / row[1]:.1%}") for row in rows))
