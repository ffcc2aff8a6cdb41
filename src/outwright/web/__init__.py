"""The page and the JSON API. They only call the library."""

from outwright.web.app import create_app
from outwright.web.server import Server
from outwright.web.settings import Settings

__all__ = ["Server", "Settings", "create_app"]
