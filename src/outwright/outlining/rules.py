"""What a heading and a point must be, whichever model proposed them."""

from itertools import pairwise

import regex

from outwright.outlining.grounding import Vocabulary, capitalised, numbers
from outwright.outlining.passages import Passages
from outwright.prompts.outlining import EXAMPLES
from outwright.text.chatter import is_chatter, without_preamble
from outwright.text.language import detect_language, stop_words
from outwright.text.sentences import ends_sentence, split_sentences
from outwright.text.words import count_words, folded_words, stems

LONGEST_HEADING = 9
_POINT_WORDS = range(5, 41)
_POINT_SUPPORT = 0.75
_LABELS = "topic|title|heading|point|thema|titel|überschrift|punkt|tema|título|punto|sujet|titre|标题|主题|话题|要点"
_LABEL = regex.compile(rf"^[\s#*_>-]*(?:(?:{_LABELS})\W{{0,2}}[:：])?[\s*_]*", regex.I)
_OFF_TASK = regex.compile(r"^here(?:'s| is| are)\b|\b(?:this|the) (?:passage|excerpt)\b|[<>{}|]", regex.I)
_CLAUSE = regex.compile(
    r"[:;,：，(]\s*(?!\d)|\s[-–—]\s|\s(?=(?:and (?:its|their|his|her)|which|including)\b)"
)
_DANGLING = frozenset(
    """a an the and or but of to in on at for with from by as that which is are was were its their his
    her""".split()
)
_PADDING = regex.compile(
    r"^(?:the|an?) (?:(?:role|significance|impact|importance|concept|process|experience|description|"
    r"overview|nature) of (?!.*\b(?:in|on|for|to|as)\b)(?:the )?|(?=(?:role|significance|impact|importance) of ))",
    regex.I,
)
_CLOSING_MARKS = regex.compile(r"(?:(?<!\b\p{Lu}\.\p{Lu})\.|[。,;:， ])++$")
"""But not the stop of "U.S."."""
_QUOTED = regex.compile(r"""["“'‘「《](.*)["”'’」》]""")
_EXAMPLES = {frozenset(stems(answer)) for _, answers in EXAMPLES for answer in answers.values()}


class Rules:
    """Judges the headings of one outline, and remembers those that it has given out."""

    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._language = passages.language
        self._vocabulary = Vocabulary(passages.document)
        self._taken: set[frozenset[str]] = set()
        if passages.document.title:
            self.take(passages.document.title)

    def take(self, heading: str) -> None:
        self._taken |= {self._identity(heading), _spelling(heading)}

    def is_free(self, heading: str) -> bool:
        return not {self._identity(heading), _spelling(heading)} & self._taken

    def _identity(self, heading: str) -> frozenset[str]:
        return frozenset(stems(heading, self._language) or [heading.casefold()])

    def heading(self, answer: str, passage: str, truncated: bool = False) -> str | None:
        """The model's answer as a heading for `passage`, or None if it can't be one."""
        text = _PADDING.sub("", _CLOSING_MARKS.sub("", _unwrapped(answer)))
        if truncated or self._size(text) > LONGEST_HEADING:
            # What comes before the first pause is often a whole heading.
            text, *rest = _CLAUSE.split(text, maxsplit=1)
            if not rest or count_words(text) < 2:
                return None
        if not self._is_whole(text) or self._is_foreign(text) or self._vocabulary.invents(text):
            return None
        if self._identity(text) in _EXAMPLES or not self.is_free(text):
            return None
        # A number from elsewhere in the document is as wrong as an invented one.
        if (said := numbers(text)) and not said <= numbers(passage):
            return None
        if self._language == "en":
            return self._vocabulary.in_sentence_case(text, passage)
        return capitalised(text)

    def point(self, answer: str, span: range) -> str | None:
        """The first sentence of the model's answer, or None unless the passage bears out its words."""
        text = next(iter(split_sentences(_unwrapped(answer), self._language)), "")
        if round(self._size(text)) not in _POINT_WORDS or not ends_sentence(text) or text.endswith("..."):
            return None
        if _is_off_task(text) or self._is_foreign(text) or self._vocabulary.invents(text):
            return None
        said = stems(text, self._language)
        borne_out = said & stems(self._passages.text(span), self._language)
        return capitalised(text) if said and len(borne_out) >= _POINT_SUPPORT * len(said) else None

    def _size(self, text: str) -> float:
        return count_words(text) * self._passages.scale

    def _is_whole(self, text: str) -> bool:
        words = folded_words(text)
        telling = [word for word in words if word not in stop_words(self._language)]
        pairs = list(pairwise(words))
        return (
            any(letter.isalpha() for letter in text)
            and self._size(text) <= LONGEST_HEADING
            and len(set(pairs)) == len(pairs)
            and (self._passages.scale < 1 or len(set(telling)) == len(telling))
            and not (self._language == "en" and words[-1] in _DANGLING)
            and not _is_off_task(text)
            and text.count('"') % 2 == 0
            and all(text.count(opening) == text.count(closing) for opening, closing in ("()", "[]", "“”"))
        )

    def _is_foreign(self, text: str) -> bool:
        """A few words can't be trusted to a language detector alone, so the document gets a say."""
        said = stems(text, self._language)
        known = sum(stem in self._passages.sentence_counts for stem in said)
        if self._passages.scale < 1 and text.isascii():
            return True
        if self._language != "en" and {"the", "of", "and"} & set(folded_words(text)) and known < len(said):
            return True
        return 2 * known < len(said) and detect_language(text) != self._language


def _spelling(heading: str) -> frozenset[str]:
    """The same for "honeybee" and "honey bee"."""
    return frozenset(["".join(heading.casefold().split())])


def _is_off_task(text: str) -> bool:
    return is_chatter(text) or _OFF_TASK.search(text) is not None


def _unwrapped(answer: str) -> str:
    """The answer's first line, without a label, emphasis or quotes around it."""
    lines = (
        _LABEL.sub("", without_preamble(line)).replace("**", "").strip(" *_`") for line in answer.splitlines()
    )
    text = next((line for line in lines if line and not line.endswith((":", "："))), "")
    quoted = _QUOTED.fullmatch(text.rstrip("."))
    return " ".join((quoted[1] if quoted and '"' not in quoted[1] else text).split())
