"""Names that tell sibling groups apart: a noun, and what is true of one group and not of the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenphrase.arrays import EmbedTexts, Matrix
from eigenphrase.phrases.candidates import find_candidates
from eigenphrase.phrases.separation import auc
from eigenphrase.phrases.theme import UNNAMED, Theme
from eigenphrase.phrases.truth import Hearing
from eigenphrase.vocabulary.terms import ancestors, subjects, with_article

# A qualifier covers its group, and shows in a share of the siblings that is this much lower.
_COVERED, _GAP, _LEAST_AUC = 0.75, 0.35, 0.8
_OFTEN, _SMALL_GAP = 0.4, 0.2
_RIVALS_READ = 200
# A mixed group is named by a few subjects, each of which has this share of its photos.
_LISTED, _LEAST_SHARE = 3, 0.15


@dataclass(frozen=True, eq=False)
class Qualifier:
    hearing: Hearing
    """Of this one phrase, among the group and its siblings."""

    @property
    def term(self) -> str:
        return self.hearing.candidates.terms[0]

    def holds_for(self, photos: Matrix) -> bool:
        return bool((self.hearing.evidence_of(photos) > 0).mean() >= _COVERED)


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
    groups: Sequence[Matrix], themes: Sequence[Theme], parent: Label, embed_texts: EmbedTexts
) -> list[Label]:
    """A label for each of the `groups` of photos, which are the parts of one that is called `parent`."""

    def named(photos: Matrix, theme: Theme) -> Label:
        if theme.term and (theme.term != UNNAMED or parent.noun == UNNAMED):
            label = Label(theme.term, vague=theme.term in ancestors(parent.noun) - {parent.noun})
        else:
            label = _name_mixture(theme)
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


def _name_mixture(theme: Theme) -> Label:
    """For photos with no one theme, a few subjects that cover them: "kitchen or refrigerator"."""
    listed = dict([subject for subject in theme.main_subjects if subject[1] >= _LEAST_SHARE][:_LISTED])
    if sum(listed.values()) >= _COVERED:
        return Label(" or ".join(listed))
    return Label(f"{', '.join(listed)} and more" if listed else "miscellaneous", vague=True)


def _qualify(label: Label, photos: Matrix, rivals: Matrix, theme: Theme, embed_texts: EmbedTexts) -> Label:
    candidates, pooled = find_candidates(photos, theme, embed_texts), np.concatenate([photos, rivals])
    hearing, said = (
        Hearing(pooled, candidates),
        {*ancestors(label.noun), *(one.term for one in label.qualifiers)},
    )
    said |= {*map(with_article, said)}
    usable = np.flatnonzero(hearing.trusted * ~np.isin(candidates.terms, list(said))).tolist()
    here, shown = np.arange(len(pooled)) < len(photos), hearing.evidence(usable) > 0
    share = shown[here].mean(axis=0)
    gap = share - shown[~here].mean(axis=0)
    separation = auc(hearing.signs.scores[:, usable], here)
    worth = separation + gap / 2

    true = np.where((share >= _COVERED) & (gap >= _GAP) & (separation >= _LEAST_AUC), worth, 0)
    if true.any():
        qualifier = Qualifier(Hearing(pooled, candidates.take([usable[true.argmax()]])))
        if qualifier.term in subjects() and label.noun in {UNNAMED, *ancestors(qualifier.term)}:
            return replace(label, noun=qualifier.term, vague=False)
        return replace(label, qualifiers=(*label.qualifiers, qualifier))
    often = np.where((share >= _OFTEN) & (gap >= _SMALL_GAP), worth, 0)
    return replace(
        label, telling=False, tendency=candidates.terms[usable[often.argmax()]] if often.any() else None
    )
