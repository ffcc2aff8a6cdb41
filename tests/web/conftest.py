from contextlib import ExitStack

import httpx2
import pytest
from mock_server import MockServer
from web.scripted import FAST_NLI, answer

from outwright.web import Server, Settings


@pytest.fixture(autouse=True)
def own_journals(tmp_path, monkeypatch):
    monkeypatch.setattr("outwright.writing.journal.cache_folder", lambda: tmp_path)


@pytest.fixture
def model():
    with MockServer(answer) as server:
        yield server


@pytest.fixture
def serve(model, tmp_path):
    """Starts Outwright on a free loopback port, and gives a client for it."""
    with ExitStack() as running:

        def start(**settings):
            usual = {"base_url": model.url, "nli": FAST_NLI, "ratings": tmp_path / "ratings.sqlite"}
            server = running.enter_context(Server(Settings(**usual | settings)).in_background())
            client = httpx2.Client(base_url=server.url, timeout=600, trust_env=False, verify=False)
            return running.enter_context(client)

        yield start


@pytest.fixture
def client(serve):
    return serve()
