"""What a request may hold. Nothing here names a path, a model or a URL, and other fields are refused."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

from outwright.outlining.trained import Method as OutlineMethod
from outwright.prompts.writing import Kind
from outwright.writing import Method as WriteMethod

OutlineFormat = Literal["json", "md", "html", "opml", "pageindex", "chunks", "chapters"]
TypedOutline = Annotated[
    str | list[str] | dict[str, Any],
    Field(description="An outline as typed, a list of points, or an outline's JSON."),
]
_POINTS = ["Mara finds a key in a coat.", "The key opens a shed by the lake."]
_TEXT = "In the old coat, Mara found a key. It opened the shed down by the lake."


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class Ask(BaseModel):
    # With a longest length, pydantic also refuses half of a surrogate pair, which no tokenizer accepts.
    model_config = ConfigDict(extra="forbid", str_max_length=2**31 - 1)


class SlowAsk(Ask):
    stream: bool = Field(False, description="Answer with a line of JSON for each event, the result last.")

    @model_validator(mode="after")
    def _streams_only_text(self) -> Self:
        if self.stream and getattr(self, "format", None) in ("pdf", "png"):
            raise ValueError("A PDF or a picture can't be streamed")
        return self


class Upload(Ask):
    name: str | None = Field(
        None,
        max_length=255,
        pattern=r"^[^/\\]*$",
        description="The file's name, without a folder: only a label.",
    )


class OutlineOptions(SlowAsk):
    detail: str | None = Field(None, max_length=80, description="concise, moderate or comprehensive.")
    style: str | None = Field(None, max_length=80, description="objective or literary.")
    method: OutlineMethod | None = None
    ignore_headings: bool = Field(False, description="Find sections afresh, without the author's headings.")


class OutlineText(OutlineOptions):
    model_config = _example(text=_TEXT, detail="concise")
    text: str = Field(description="Plain text or Markdown.")
    format: OutlineFormat = "json"


class OutlineFile(OutlineOptions, Upload):
    format: Literal[OutlineFormat, "pdf"] = Field("json", description="pdf is a copy with bookmarks.")


class Write(SlowAsk):
    model_config = _example(outline=_POINTS, words=100, stream=True)
    outline: TypedOutline
    opening: str | None = Field(None, description="The text's first sentence.")
    kind: Kind | None = None
    words: StrictInt | None = Field(None, description="By default about 120 for each point.")
    method: WriteMethod | None = None
    seed: StrictInt | None = Field(None, ge=0, lt=2**32, description="The same seed gives the same text.")
    keep: dict[int, str] = Field(
        {}, description="Parts already written, by their point's number from 0. Only the others are written."
    )
    format: Literal["json", "md"] = "json"


class Check(SlowAsk):
    model_config = _example(outline=_POINTS, text=_TEXT)
    outline: TypedOutline
    text: str = Field(description="Plain text or Markdown.")
    format: Literal["json", "text", "html", "png"] = Field("json", description="png is the heat map.")


class Convert(Ask):
    model_config = _example(outline="1. Soil\n1.1 Clay\n2. Water", format="opml")
    outline: TypedOutline
    format: OutlineFormat = "json"


class Assemble(Ask):
    model_config = _example(outline="# Boat\n## Key\n## Shed", parts=["Mara found it.", "It opened."])
    outline: TypedOutline
    parts: list[str] = Field(description="One for each point.")


class Rate(Ask):
    model_config = _example(rater="ann", question="clarity", score=4)
    rater: str
    question: str
    score: StrictInt = Field(description="From 1 to 5.")


class Summarise(SlowAsk):
    model_config = _example(metrics=[])
    metrics: list[str] = Field([], max_length=50, description="Beyond those that need no model.")
