"""Who may ask, and for how much. Every request passes here first."""

import ipaddress
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from outwright.web.replies import refusal
from outwright.web.settings import Settings

_HOST = re.compile(r"(?:\[(?P<ipv6>[\da-f:.]+)\]|(?P<name>[\w.-]+))(?::(?P<port>\d{1,5}))?", re.ASCII)
_HEADERS = {
    # The heat map's cells are shaded by style attributes.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache, private",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def too_large(limit: int) -> str:
    return f"The upload is over the limit of {limit / 1e6:g} MB. Split it, or raise --max-upload."


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        """The reply to a request that goes no further."""
        headers, token = request.headers, self._settings.token
        address = headers.get("host", "").lower()
        host = _HOST.fullmatch(address)
        # Another site can point its own name at this machine, and then its pages count as ours.
        if not host or not (token or is_loopback(host["ipv6"] or host["name"])):
            return refusal(403, "This server answers only to localhost and to loopback addresses.")
        is_foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if headers.get("origin", "").lower() not in ("", f"http://{address}", f"https://{address}") or (
            is_foreign and request.scope["path"].startswith("/api/")
        ):
            return refusal(403, "Requests from other sites' pages are refused.")
        if token and (answer := _without_token(request, token, f"outwright-{host['port'] or 0}")):
            return answer
        if int(headers.get("content-length", 0)) > self._settings.max_upload:
            return refusal(413, too_large(self._settings.max_upload))
        return None


def _without_token(request: Request, token: str, cookie: str) -> Response | None:
    def is_right(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    if request.scope["path"] == "/" and is_right(request.query_params.get("token")):
        # The token leaves the address bar, where it would be copied and seen.
        welcome = RedirectResponse("/", 303)
        welcome.set_cookie(cookie, token, httponly=True, samesite="lax", secure=request.url.scheme == "https")
        return welcome
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if is_right(request.cookies.get(cookie)) or (scheme.lower() == "bearer" and is_right(bearer)):
        return None
    message = "Open the address that `outwright serve` printed, or send its token as `Authorization: Bearer`."
    return refusal(401, message, {"WWW-Authenticate": "Bearer"})
