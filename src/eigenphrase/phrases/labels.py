"""Names that tell sibling groups apart: a noun, and what is true of one group and not of the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix, Vector
from eigenphrase.phrases.candidates import Candidates, find_candidates
from eigenphrase.phrases.separation import auc
from eigenphrase.phrases.theme import UNNAMED, Theme, best_below, name_scores
from eigenphrase.phrases.truth import assess
from eigenphrase.vocabulary.terms import ancestors, subjects

# A qualifier shows in this share of its group, and in a share of the siblings that is this much lower.
_MOST, _GAP = 0.75, 0.35
_OFTEN, _SMALL_GAP = 0.4, 0.2
_LEAST_AUC = 0.8
_RIVALS_READ = 600
# A mixed group is named by a few subjects, each within `_FITS` of the best name for a share of its photos.
_LISTED, _FITS, _LEAST_SHARE, _NEARLY = 3, 0.02, 0.15, 0.7


@dataclass(frozen=True, eq=False)
class Qualifier:
    candidates: Candidates
    column: int

    @property
    def term(self) -> str:
        return self.candidates.terms[self.column]

    def holds_for(self, photos: Matrix) -> bool:
        return bool((self.candidates.evidence(photos)[:, self.column] > 0).mean() >= _MOST)


@dataclass(frozen=True)
class Label:
    noun: str
    qualifiers: tuple[Qualifier, ...] = ()
    telling: bool = True
    """Whether it sets the group apart from its parent and its siblings."""
    vague: bool = False
    """Whether the noun leaves many of the photos out, or says less than the parent's."""
    tendency: str | None = None
    """For a label that is not telling: what is at least more common here than among the siblings."""
    note: str | None = None

    def __str__(self) -> str:
        words = [
            self.noun,
            *(one.term for one in self.qualifiers),
            self.tendency and f"often {self.tendency}",
        ]
        return ", ".join(filter(None, words)) + (f" ({self.note})" if self.note else "")


OTHER = Label("other", telling=False)


def label_siblings(
    groups: Sequence[Matrix], themes: Sequence[Theme], parent: Label, usual: Vector, embed_texts: EmbedTexts
) -> list[Label]:
    """A label for each of the `groups` of photos, which are the parts of one that is called `parent`.

    `usual` is the mean photo of the whole collection.
    """

    def named(photos: Matrix, theme: Theme) -> Label:
        if theme.term and (theme.term != UNNAMED or parent.noun == UNNAMED):
            label = Label(theme.term, vague=theme.term in ancestors(parent.noun) - {parent.noun})
        else:
            label = _name_mixture(photos, usual, embed_texts)
        return replace(label, qualifiers=tuple(one for one in parent.qualifiers if one.holds_for(photos)))

    labels = [named(photos, theme) for photos, theme in zip(groups, themes, strict=True)]

    def told_apart(place: int, label: Label) -> Label:
        alike = [i for i, other in enumerate(labels) if i != place and label.noun in ancestors(other.noun)]
        if not alike:
            return replace(label, telling=label.noun != parent.noun)
        rivals = np.concatenate([groups[other] for other in alike])
        return _qualify(
            label, groups[place], rivals[:: 1 + len(rivals) // _RIVALS_READ], themes[place], embed_texts
        )

    return [told_apart(place, label) for place, label in enumerate(labels)]


def _name_mixture(photos: Matrix, usual: Vector, embed_texts: EmbedTexts) -> Label:
    """For photos with no one theme, a few subjects that cover them: "kitchen or refrigerator".

    Part of the `usual` photo is taken away, and with it the names that fit any photo a little.
    """
    names, terms = name_scores(photos - usual / 2, embed_texts), list(subjects())
    fits = best_below(names) >= names.max(axis=1, keepdims=True) - _FITS
    listed, left = list[str](), np.ones(len(photos), bool)
    while len(listed) < _LISTED and left.mean() > 1 - _MOST:
        counts = fits[left].sum(axis=0)
        enough = max(3, _LEAST_SHARE * len(photos), _NEARLY * counts.max())
        if counts.max() < enough:
            break
        best = int(np.where(counts >= enough, names[left].mean(axis=0), -np.inf).argmax())
        listed.append(terms[best])
        left &= ~fits[:, best]
    if left.mean() > 1 - _MOST:
        return Label(f"{', '.join(listed)} and more" if listed else "miscellaneous", vague=True)
    return Label(" or ".join(listed))


def _qualify(label: Label, photos: Matrix, rivals: Matrix, theme: Theme, embed_texts: EmbedTexts) -> Label:
    candidates = find_candidates(photos, theme, embed_texts, exact=False)
    pooled = np.concatenate([photos, rivals])
    scores, evidence, trust = assess(pooled, candidates)
    here, shown = np.arange(len(pooled)) < len(photos), evidence > 0
    share = shown[here].mean(axis=0)
    gap = share - shown[~here].mean(axis=0)
    separation = auc(scores, here)
    said = {*ancestors(label.noun), *(qualifier.term for qualifier in label.qualifiers)}
    usable = (trust > 0) & [t not in said for t in candidates.terms]
    worth = np.where(usable, separation + gap / 2, 0)

    true = np.where((share >= _MOST) & (gap >= _GAP) & (separation >= _LEAST_AUC), worth, 0)
    if true.any():
        qualifier = Qualifier(candidates, int(true.argmax()))
        if qualifier.term in subjects() and label.noun in {UNNAMED, *ancestors(qualifier.term)}:
            return replace(label, noun=qualifier.term, vague=False)
        return replace(label, qualifiers=(*label.qualifiers, qualifier))
    often = np.where((share >= _OFTEN) & (gap >= _SMALL_GAP), worth, 0)
    return replace(label, telling=False, tendency=candidates.terms[often.argmax()] if often.any() else None)
