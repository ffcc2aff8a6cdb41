"""Listening on an address."""

import re
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import uvicorn

from outwright.errors import InputError
from outwright.web.app import create_app
from outwright.web.guards import is_loopback
from outwright.web.settings import Settings

_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)


def token_for(host: str, given: str | None) -> str | None:
    """Any address but loopback needs a token, so one is made if none is given."""
    if given and not _TOKEN.fullmatch(given):
        raise InputError("A token needs 16 or more letters, digits, dots, hyphens or underscores.")
    return given or (None if is_loopback(host) else secrets.token_urlsafe(24))


class Server:
    """Listens from the moment it is made. Port 0 is any free one."""

    def __init__(self, settings: Settings | None = None, host: str = "127.0.0.1", port: int = 0) -> None:
        settings = settings or Settings()
        self.token = token_for(host, settings.token)
        config = uvicorn.Config(
            create_app(replace(settings, token=self.token)),
            ws="none",
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=1,
        )
        self._server = _Uvicorn(config)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError, OverflowError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
            raise InputError(
                f"Can't listen on {host}, port {port}: {cause}. Choose another --port or --host."
            ) from error
        # asyncio sets this only on sockets that it made. Without it, a small answer waits 40 ms.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"

    @property
    def link(self) -> str:
        """The address to open in a browser."""
        return f"{self.url}/?token={self.token}" if self.token else f"{self.url}/"

    def run(self) -> None:
        """Serve until Ctrl-C."""
        with self._socket:
            self._server.run([self._socket])

    @contextmanager
    def in_background(self) -> Iterator["Server"]:
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._server.should_exit = True
            thread.join()


class _Uvicorn(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Hang up first, which stops each client's work as if it had left."""
        for connection in list(self.server_state.connections):
            connection.transport.close()
        await super().shutdown(sockets)
