"""The word lists: a tree of subjects, and sections of attributes. See docs/reference/vocabulary.md."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources

from eigenphrase.vocabulary.wordnet import subject_hypernyms

# What stands for the theme in a reading when a set has none.
ANYTHING = "scene"
_VOWEL_SOUND = re.compile(r"[aeio]|u(?!ni|k|s|t)|x-|mri|suv|hour")
_UNCOUNTED = re.compile(r"(food|clothing|furniture|equipment|wear|jewellery|\bart|[^siu]s)$")
_PLURALS = {"s": "", "es": "", "ies": "y", "ves": "f", "ives": "ife", "men": "man", "people": "person"}
_PLURALS |= {"children": "child", "mice": "mouse", "geese": "goose", "teeth": "tooth", "feet": "foot"}


@dataclass(frozen=True)
class Subject:
    """Something that a photo can be of."""

    term: str
    kind: str
    parent: str | None


@dataclass(frozen=True)
class Attribute:
    """Something that can be said of a subject."""

    term: str
    reading: str
    opposite: str | None
    rival_only: bool
    """Too ordinary or too vague to be seen plainly ("at eye level"): there only for the others to beat."""
    rare: bool
    """Seldom true, or often seen where it is not ("with a watermark"): it needs a wider margin."""

    def text(self, theme: str) -> str:
        """What the model reads: "rear view of a car"."""
        return re.sub(r"\ba \{theme\}", lambda _: with_article(theme), self.reading).replace("{theme}", theme)


@dataclass(frozen=True, eq=False)
class Section:
    """Alternative answers to one question, such as a car's colour."""

    name: str
    applies_to: tuple[str, ...]
    """Kinds, subjects or "any"."""
    attributes: tuple[Attribute, ...]

    @property
    def example(self) -> str:
        """The theme that the shipped vectors read this section with."""
        return {"any": ANYTHING}.get(self.applies_to[0], self.applies_to[0])


def with_article(noun: str) -> str:
    if _UNCOUNTED.search(noun):
        return noun
    return f"an {noun}" if _VOWEL_SOUND.match(noun) else f"a {noun}"


def without_article(text: str) -> str:
    return re.sub(r"^(an?|the|some) ", "", text)


def singulars(noun: str) -> list[str]:
    """`noun`, and then what it may be the plural of. Wrong guesses do no harm, since they name no subject."""
    return [noun, *(noun.removesuffix(end) + stem for end, stem in _PLURALS.items() if noun.endswith(end))]


def subject_named(text: str) -> str:
    """The subject that `text` is, but for an article or a plural; or empty."""
    return next((term for term in singulars(without_article(text)) if term in subjects()), "")


def negation(phrase: str) -> str:
    """For captions: "not red", "without a dome", "without a tail"."""
    if re.match(r"with |an? ", phrase):
        return f"without {phrase.removeprefix('with ')}"
    return f"not {phrase}"


def subject_text(term: str) -> str:
    """What the model reads for a subject."""
    return f"a photo of {with_article(term)}"


@functools.cache
def subjects() -> dict[str, Subject]:
    found = {}
    kind, above = "", list[str]()
    for line in _lines("subjects"):
        if line.startswith("kind:"):
            kind = line.removeprefix("kind:").strip()
            continue
        term = line.lstrip()
        del above[(len(line) - len(term)) // 2 :]
        found[term] = Subject(term, kind, above[-1] if above else None)
        above.append(term)
    return found


def parents(term: str) -> tuple[str, ...]:
    """The subjects that `term` is directly a kind of: by the outline first, then by WordNet."""
    subject, seen = subjects().get(term), term.removesuffix(" from above")
    outlined: tuple[str, ...] = (subject.parent,) if subject and subject.parent else ()
    outlined += (seen,) if seen != term and seen in subjects() else ()
    return tuple(dict.fromkeys(outlined + subject_hypernyms(term)))


@functools.cache
def ancestors(term: str) -> frozenset[str]:
    """Every subject that `term` is a kind of, and itself."""
    return frozenset({term}).union(*map(ancestors, parents(term)))


@functools.cache
def has_kinds(term: str) -> bool:
    """Whether the outline lists kinds of `term`, which makes it a broad name and a safer one."""
    return any(subject.parent == term for subject in subjects().values())


@functools.cache
def sections() -> tuple[Section, ...]:
    found = []
    for block in re.split(r"^\[", "\n".join(_lines("attributes")), flags=re.MULTILINE)[1:]:
        name, applies_to, template, *lines = block.splitlines()
        targets = tuple(target.replace("_", " ") for target in applies_to.removeprefix("for:").split())
        attributes = [
            one for line in lines for one in _attributes(line, template.removeprefix("read:").strip())
        ]
        found.append(Section(name.removesuffix("]"), targets, tuple(attributes)))
    return tuple(found)


def sections_for(subject: str | None) -> list[Section]:
    """The sections that make sense for `subject`; for None, those that suit any picture."""
    labels = {"any"}
    if subject in subjects():
        labels |= {subjects()[subject].kind, *ancestors(subject)}
    return [section for section in sections() if labels.intersection(section.applies_to)]


def shipped_texts() -> list[str]:
    """The texts whose vectors come with the package."""
    texts = [subject_text(term) for term in (*subjects(), ANYTHING)]
    for section in sections():
        texts += [section.example, subject_text(section.example)]
        texts += [attribute.text(section.example) for attribute in section.attributes]
    return list(dict.fromkeys(texts))


def _attributes(line: str, template: str) -> Iterator[Attribute]:
    sides = [side.strip().partition(" = ") for side in line.split(" | ")]
    for place, (written, _, reading) in enumerate(sides):
        term, opposite = written.strip("()?"), sides[1 - place][0].strip("()?") if len(sides) == 2 else None
        reading = reading or template.replace("{term}", term)
        yield Attribute(
            term, reading, opposite, rival_only=written.startswith("("), rare=written.endswith("?")
        )


def _lines(folder: str) -> Iterator[str]:
    for file in sorted((resources.files(__package__) / folder).iterdir(), key=lambda file: file.name):
        if file.name.endswith(".txt"):
            lines = (line.rstrip() for line in file.read_text("utf-8").splitlines())
            yield from (line for line in lines if line and not line.lstrip().startswith("#"))
