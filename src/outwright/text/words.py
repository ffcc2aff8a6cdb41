"""Words in any script. In a script written without spaces, each character counts as a word."""

from collections.abc import Iterable, Iterator

import regex

from outwright.text.language import stop_words

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# ASCII has a branch of its own, as looking up a character's script is slow.
_LETTERS = rf"(?:[a-zA-Z0-9]++|(?![\x00-\x7f])[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]])++"
WORD = regex.compile(
    rf"{_LETTERS}(?:(?:['’-]|(?<=\d)[.,](?=\d)){_LETTERS})*+|[{_UNSPACED}]\p{{M}}*", regex.VERSION1
)
HAN = regex.compile(r"\p{Han}")


def words(text: str) -> list[str]:
    """The words of `text`. "don't", "well-known" and "3.5" are one word each."""
    return WORD.findall(text)


def count_words(text: str) -> int:
    return len(words(text))


def folded_words(text: str) -> list[str]:
    """The words of `text`, for comparing without regard to case or the shape of apostrophes."""
    return words(text.casefold().replace("’", "'"))


def stems(text: str, language: str = "en") -> set[str]:
    """The words of `text` that carry its topic, cut short so that most of their forms compare equal."""
    dull = stop_words(language)
    return {
        word if word[0].isdigit() else word.removesuffix("'s").removesuffix("s")[:6]
        for word in folded_words(text)
        if word not in dull
    }


def pasted(points: Iterable[str], text: str) -> Iterator[bool]:
    """For each point, whether 80% or more of its words appear in `text` as one run."""
    spaced = f" {' '.join(folded_words(text))} "
    for point in map(folded_words, points):
        run = -(-4 * len(point) // 5)
        runs = (" ".join(point[start : start + run]) for start in range(len(point) - run + 1))
        yield run > 0 and any(f" {some} " in spaced for some in runs)
