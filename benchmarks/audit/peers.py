"""CleanVision and cleanlab at their defaults. Install them with: pip install cleanvision cleanlab"""

import contextlib
import io

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

_FAULTS = {
    "blurry": "blurry",
    "dark": "dark",
    "light": "blown out",
    "low_information": "blank",
    "odd_size": "tiny",
    "odd_aspect_ratio": "oddly shaped",
}


def cleanvision(photos, issues):
    from cleanvision import Imagelab

    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        lab = Imagelab(filepaths=[str(photo) for photo in photos])
        lab.find_issues({issue: {} for issue in issues}, n_jobs=1, verbose=False)
    return lab


def duplicate_groups(photos):
    """Lists of rows."""
    kinds, row_of = ("exact_duplicates", "near_duplicates"), {str(p): row for row, p in enumerate(photos)}
    lab = cleanvision(photos, kinds)
    return [[row_of[path] for path in group] for kind in kinds for group in lab.info[kind]["sets"]]


def faulty(photos):
    """For each fault, which photos have it."""
    issues = cleanvision(photos, _FAULTS).issues.loc[[str(photo) for photo in photos]]
    return {fault: issues[f"is_{issue}_issue"].to_numpy() for issue, fault in _FAULTS.items()}


def wrong_labels(vectors, labels):
    """cleanlab's doubt in each label and its verdict, over logistic regression on the same vectors."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    centred = vectors - vectors.mean(axis=0)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = LogisticRegression(max_iter=1000)
    scaled = centred / np.linalg.norm(centred, axis=1).mean() * 3  # unit vectors would be badly underfitted
    probabilities = cross_val_predict(model, scaled, labels, cv=folds, method="predict_proba")
    return 1 - get_label_quality_scores(labels, probabilities), find_label_issues(
        labels, probabilities, n_jobs=1
    )
