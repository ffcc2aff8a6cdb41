"""The shapes of the library's results, for the OpenAPI description. The tests hold real results to them."""

from typing import Any

from pydantic import BaseModel, Field

from outwright.checking import PointResult, Scores
from outwright.ratings import Estimate
from outwright.writing.draft import Part, Usage


class Refusal(BaseModel):
    error: str = Field(description="The cause and, where there is one, the remedy.")


class Noted(BaseModel):
    notes: list[str] = Field(description="Warnings about this result.")


class Node(BaseModel):
    heading: str
    point: str | None
    start: int
    end: int
    is_label: bool = Field(description="Whether it is a heading to print, and not a point to write about.")
    children: list["Node"]


class Outline(Noted):
    version: int
    title: str | None
    detail: str | None
    style: str | None
    nodes: list[Node]
    source: dict[str, Any] = Field(description="The file's name, and where its pages or subtitles start.")
    text: str = Field(description="Offsets are half-open, in code points of this text.")


class Draft(Noted):
    text: str = Field(description="Markdown.")
    words: int
    sections: list[Part]
    usage: Usage


class Report(Noted):
    points: list[PointResult]
    scores: Scores
    judge: str
    text: str


class Text(Noted):
    text: str


class Summary(Noted):
    systems: dict[str, dict[str, Estimate]] = Field(description="Mean scores, by system and question.")
    correlations: dict[str, dict[str, Estimate]] = Field(description="Spearman's, by metric and question.")
    signatures: dict[str, str]
    raters: int
    ratings: int


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    meanings = {
        401: "The token is missing or wrong.",
        403: "The Host or Origin is foreign.",
        413: "The upload is too large.",
        422: "The input or an option can't be used.",
        429: "The queue is full.",
        502: "The model or its server failed.",
        503: "The ratings file can't be used.",
    }
    return {status: {"model": Refusal, "description": meanings[status]} for status in statuses}


FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
