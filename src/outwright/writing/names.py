"""Keeping a text's names the same in parts that are drafted apart."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import regex

from outwright.text.lexicon import common_words

_CAPITALISED = regex.compile(r"\b\p{Lu}\p{Ll}+\b")
_ALWAYS_ALLOWED = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday Mr Mrs Ms Dr God I A"
_MARKUP = regex.compile(r"[#*_`<>|(\[\]{}\\…]|\.\.")


def names_in(texts: Iterable[str]) -> tuple[str, ...]:
    """The capitalised words of English `texts` that aren't ordinary words, in order of first use."""
    found = (word for text in texts for word in _CAPITALISED.findall(text))
    return tuple(dict.fromkeys(word for word in found if word.lower() not in common_words()))


def without_narrator(point: str, points: Sequence[str]) -> str:
    """`point` without "the narrator", which a small model would write into the story.

    It becomes "I", unless the outline goes on to call the narrator he or she.
    """
    for earlier, later in pairwise(points):
        if "narrator" in earlier and (pronoun := regex.match(r"(?:He|She)\b", later)):
            return regex.sub(r"\bnarrator\b", "man" if pronoun[0] == "He" else "woman", point)
    point = regex.sub(r"\b[Tt]he (?:\w+ )?narrator['’]s\b", "my", point)
    point = regex.sub(
        r"(?<=\b(?:to|of|at|with|for|by|from|[a-z]+ed|told|gave|saw) )the narrator\b", "me", point
    )
    return regex.sub(r"^my\b", "My", regex.sub(r"\b[Tt]he (?:\w+ )?narrator\b", "I", point))


def token_filter(given: str, keep_to_names: bool) -> Callable[[str], bool]:
    """Forbids markup that `given` doesn't use and, if asked, the start of a name it lacks.

    Left alone, a small model calls one nameless fisherman Tom in one part and Jack in the next.
    """
    ordinary = common_words()
    known = regex.findall(r"\p{Lu}\p{L}*", given)
    beginnings = {*known, *_ALWAYS_ALLOWED.split()}
    beginnings |= {
        name[:end] for name in known if name.lower() not in ordinary for end in range(1, len(name))
    }

    def forbids(token: str) -> bool:
        word = token.lstrip()
        if word[:1].isupper():
            is_ordinary = (
                len(word) > 1 and word.lower() in ordinary and (len(word) > 3 or word in _SHORT_OPENERS)
            )
            return keep_to_names and word not in beginnings and not is_ordinary
        return not word.isalnum() and any(mark not in given for mark in _MARKUP.findall(word))

    return forbids


# Other short words, such as "Al" and "Sam", mostly begin names.
_SHORT_OPENERS = frozenset(
    "All An And Any Are As At But By Can Did Do Don Few For Get Go Had He Her His How If In Is It Its Let My No "
    "Not Now Of Oh On One Or Our Out She So The To Two Up Was We Who Why Yes Yet You".split()
)
