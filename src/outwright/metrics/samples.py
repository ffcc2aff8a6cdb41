"""The rows to score, and the settings that metrics read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from outwright.errors import InputError
from outwright.metrics.tokens import languages_of
from outwright.models.loading import ModelChoice
from outwright.rows import Row, cell_text, is_blank
from outwright.rows.outlines import cell_outline, claims
from outwright.text.words import WORD

MAX_CHARACTERS = 2_000_000
"""Of one cell. ROUGE-L and BERTScore compare every token with every other."""


@dataclass(frozen=True, slots=True)
class Settings:
    """Each model left as None is chosen by the rows' language."""

    language: str | None = None
    bertscore_model: str | None = None
    bertscore_layer: int | None = None
    ote_model: str | None = None
    nli: str | None = None
    model: ModelChoice = None
    """Summarises each text for CD."""
    base_url: str | None = None
    seed: int = 0


@dataclass
class Sample:
    row: Row
    number: int
    language: str = "en"

    def text(self, column: str) -> str:
        """The cell as text. The JSON of `outline` reads as its Markdown, and that of `write` as its text."""
        value = self.row.get(column)
        try:
            if isinstance(value, Mapping) and "nodes" in value:
                return cell_outline(self.row, column).render()
            if isinstance(value, Mapping) and "text" in value:
                value = value["text"]
            text = cell_text({column: value}, column)
        except InputError as error:
            raise self.error(str(error)) from error
        if len(text) > MAX_CHARACTERS:
            raise self.error(f"The {column} is over the limit of {MAX_CHARACTERS:,} characters. Split it.")
        return text

    @cached_property
    def prediction(self) -> str:
        """Empty where the prediction has no word in it."""
        text = self.text("prediction")
        return text if WORD.search(text) else ""

    @cached_property
    def reference(self) -> str:
        return self.text("reference")

    @cached_property
    def points(self) -> list[str]:
        try:
            return claims(cell_outline(self.row, "outline"))
        except InputError as error:
            raise self.error(str(error)) from error

    def has(self, column: str) -> bool:
        if column == "outline":
            return bool(self.points)
        return not is_blank(self.row.get(column)) and self.row[column] != []

    def error(self, problem: str) -> InputError:
        return InputError(f"Row {self.number}: {problem}")


def set_languages(samples: Sequence[Sample], language: str | None) -> None:
    """Judge by what a prediction is scored against, so that a bad one can't change its own tokenizer."""

    def evidence(sample: Sample) -> str:
        cells = (sample.row.get(column) for column in ("reference", "outline", "article", "prediction"))
        return str(next(filter(None, cells), ""))[:4000]

    found = [language] * len(samples) if language else languages_of([evidence(s) for s in samples])
    for sample, code in zip(samples, found, strict=True):
        sample.language = code


def main_language(samples: Sequence[Sample]) -> str | None:
    """The language of nine rows in ten, if there is one. Scores from two models can't be averaged."""
    language, count = Counter(sample.language for sample in samples).most_common(1)[0]
    return language if count >= 0.9 * len(samples) else None
