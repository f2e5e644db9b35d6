"""The parts of a text that the model reads better one at a time.

It reads a text as a bag of words: "a white horse" is mostly "horse", and "without a hat" is "hat".
"""

import functools
import re
from typing import NamedTuple

from eigenphrase.vocabulary.terms import sections, subject_named, subjects, without_article

# "No" negates one word only, since "no parking sign" is a sign.
_NEGATION = re.compile(r"(?:^|,? )(?:(?:but|and|that is|that are) )?(?:without|with no|not|no(?= \S+$)) ")
_ANY_PHOTO = re.compile(r"(an?|the|any|all)? ?((photo|image|picture)s?|anything|everything)?")


class Parts(NamedTuple):
    subject: str
    """Empty for any photo."""
    detail: str
    """What is sought among the photos of the subject."""
    negated: bool = False


def alternatives_of(text: str) -> list[str]:
    """The subjects of "a cat, dog or horse". Empty unless each is one: "a red or blue car" is read whole."""
    options = re.split(r",? or |, ", text)
    return options if " or " in text and all(map(subject_named, options)) else []


def parts_of(text: str) -> Parts | None:
    """None for a text that is best read whole. Words in quotation marks always are."""
    if '"' in text or subject_named(text):
        return None
    if negation := _NEGATION.search(text):
        subject = text[: negation.start()]
        return Parts("" if _ANY_PHOTO.fullmatch(subject) else subject, text[negation.end() :], negated=True)
    words = without_article(text).split()
    for cut in range(1, len(words)):
        before, after = " ".join(words[:cut]), " ".join(words[cut:])
        if before in _attributes() and subject_named(after):
            return Parts(after, before)
        if (
            subject_named(before)
            and after.startswith("of ")
            and subjects()[subject_named(before)].kind == "art"
        ):
            return Parts(before, after.removeprefix("of "))
        for detail in (after, without_article(after.removeprefix("with "))):
            if subject_named(before) and detail in _attributes():
                return Parts(before, detail)
    return None


@functools.cache
def _attributes() -> frozenset[str]:
    return frozenset(one.term for section in sections() for one in section.attributes)
