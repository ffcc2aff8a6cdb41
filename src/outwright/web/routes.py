"""The API for outlining, writing and checking."""

from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import APIRouter, Query, Request, Response

from outwright import outline_files
from outwright.models.loading import server_url
from outwright.web import answers, asks
from outwright.web.desk import Desk, document_of, outline_of, rendered
from outwright.web.replies import JobResponse, Rendered
from outwright.writing.draft import assemble


def work_routes(desk: Desk) -> APIRouter:
    router = APIRouter(tags=["Outline, write and check"], responses=answers.refusals(413, 422, 429, 502))

    @router.post("/outline", response_model=answers.Outline)
    async def outline(ask: asks.OutlineText) -> Response:
        """Outline a text. Sent again with another detail or style, it redoes no shared work."""
        return JobResponse(desk.models, lambda job: desk.outline(ask.text, ask, job), ask.stream)

    @router.post("/outline/file", response_model=answers.Outline, openapi_extra=answers.FILE_BODY)
    async def outline_file(request: Request, ask: Annotated[asks.OutlineFile, Query()]) -> Response:
        """Outline the file that is the request's body: text, Markdown, HTML, PDF, DOCX, EPUB, SRT or VTT."""
        data = await request.body()
        return JobResponse(desk.models, lambda job: desk.outline(data, ask, job), ask.stream)

    @router.post("/write", response_model=answers.Draft)
    async def write(ask: asks.Write) -> Response:
        """Write a text that follows an outline, or only those parts of it that aren't kept."""
        return JobResponse(desk.models, lambda job: desk.write(ask, job), ask.stream)

    @router.post("/check", response_model=answers.Report)
    async def check(ask: asks.Check) -> Response:
        """Find whether, where and in what order a text tells each point of an outline."""
        return JobResponse(desk.models, lambda _: desk.check(ask), ask.stream)

    return router


def file_routes(desk: Desk) -> APIRouter:
    router = APIRouter(tags=["Read and convert, with no model"], responses=answers.refusals(413, 422, 429))

    @router.post("/convert", response_model=answers.Outline)
    async def convert(ask: asks.Convert) -> Response:
        """Give an outline in another format."""
        return JobResponse(desk.files, lambda _: rendered(outline_of(ask.outline), ask.format))

    @router.post("/read/outline", response_model=answers.Outline, openapi_extra=answers.FILE_BODY)
    async def read_outline(request: Request, ask: Annotated[asks.Upload, Query()]) -> Response:
        """Read the outline in a file: text, Markdown, OPML, JSON or DOCX."""
        data = await request.body()
        return JobResponse(desk.files, lambda _: outline_files.read_outline(data, name=ask.name).to_dict())

    @router.post("/read/text", response_model=answers.Text, openapi_extra=answers.FILE_BODY)
    async def read_text(request: Request, ask: Annotated[asks.Upload, Query()]) -> Response:
        """Read the text of a document."""
        data = await request.body()
        return JobResponse(desk.files, lambda _: {"text": document_of(data, ask.name).text})

    @router.post("/assemble", response_class=Response)
    async def assemble_parts(ask: asks.Assemble) -> Response:
        """Put a draft's parts under its outline's headings, as Markdown."""
        return JobResponse(desk.files, lambda _: Rendered(assemble(outline_of(ask.outline), ask.parts), "md"))

    return router


def status_routes(desk: Desk) -> APIRouter:
    router = APIRouter(tags=["The server"])

    @router.get("/status")
    async def status() -> dict[str, Any]:
        """The version, the limits, how many requests run or wait, and the host, if any, that text is sent to."""
        settings = desk.settings
        url = server_url(settings.base_url)
        return {
            "version": version("outwright"),
            "model_host": url and urlsplit(url if "//" in url else f"//{url}").hostname,
            "shared": bool(settings.token),
            "max_upload": settings.max_upload,
            "max_queue": settings.max_queue,
            "queued": len(desk.models),
        }

    return router
