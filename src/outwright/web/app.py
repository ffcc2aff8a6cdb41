"""The application: routes, static files and guards put together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from outwright import pages
from outwright.errors import OutwrightError
from outwright.web.answers import refusals
from outwright.web.desk import Desk
from outwright.web.guards import Guard, too_large
from outwright.web.rating_routes import rating_routes
from outwright.web.replies import describe, refusal
from outwright.web.routes import file_routes, status_routes, work_routes
from outwright.web.settings import Settings

_STATIC = Path(__file__).with_name("static")
_PAGES = dict.fromkeys(("/", "/outline", "/write", "/check", "/rate"), "index.html") | {"/docs": "docs.html"}
_SECONDS_TO_STOP = 5
_DESCRIPTION = """\
Requests that use a model run one at a time, and one whose client leaves is stopped. A server that has a token \
needs it as `Authorization: Bearer TOKEN`.

With `stream`, the answer is a line of JSON for each event: `queued`, `progress` and `note`; `part` and `text` \
as a draft grows; and last, `result` or `error`."""


def create_app(settings: Settings | None = None) -> ASGIApp:
    settings = settings or Settings()
    desk = Desk(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for lane in (desk.models, desk.files):
            lane.close(_SECONDS_TO_STOP)

    app = FastAPI(
        title="Outwright",
        version=version("outwright"),
        description=_DESCRIPTION,
        # FastAPI's own pages load scripts from other hosts, and its telemetry would obey OTEL_ variables.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=settings.max_upload,
        responses=refusals(401, 403),
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    for routes in (work_routes, file_routes, rating_routes, status_routes):
        app.include_router(routes(desk), prefix="/api")
    _add_pages(app)
    _add_refusals(app, settings)
    return Guard(app, settings)


def _add_pages(app: FastAPI) -> None:
    async def page(request: Request) -> Response:
        return FileResponse(_STATIC / _PAGES[request.scope["path"]])

    for path in _PAGES:
        app.add_route(path, page, include_in_schema=False)
    # Windows' registry may call scripts plain text, which a browser won't run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.mount("/shared", StaticFiles(directory=Path(pages.__file__).parent))


def _add_refusals(app: FastAPI, settings: Settings) -> None:
    @app.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        message = too_large(settings.max_upload) if error.status_code == 413 else error.detail
        return refusal(error.status_code, message, error.headers)

    @app.exception_handler(OutwrightError)
    async def explain(_: Request, error: OutwrightError) -> Response:
        return refusal(*describe(error))

    @app.exception_handler(RequestValidationError)
    async def list_faults(_: Request, error: RequestValidationError) -> Response:
        return refusal(422, " ".join(dict.fromkeys(map(_fault, error.errors()[:8]))))

    @app.exception_handler(ClientDisconnect)
    async def let_go(_: Request, __: ClientDisconnect) -> Response:
        return refusal(400, "The upload was broken off.")


def _fault(error: dict[str, Any]) -> str:
    field = str(error["loc"][1])[:40] if len(error["loc"]) > 1 else None
    if error["type"] == "json_invalid":
        return f"The body is not valid JSON: {error['ctx']['error']}, at character {field}."
    if error["type"] == "value_error":
        return f"{error['ctx']['error']}."
    if field is None:
        return "The body must be a JSON object, sent with Content-Type: application/json."
    if error["type"] == "extra_forbidden":
        return f"There is no option {field!r}; /docs lists them. Models and servers are chosen at the start."
    if error["type"] == "string_pattern_mismatch":
        return "name is only a label, and can't hold a folder. Send the file itself as the body."
    if field == "outline" and error["type"].endswith("_type"):
        return "outline must be text, a list of points, or an outline's JSON."
    return f"{field}: {error['msg']}."
