"""Downloads from a mock hub. The hub's client reads its settings on import, so each runs in a process."""

import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from outwright.errors import ModelError
from outwright.models import hub as hub_module

FILES = {"config.json": b"{}", "tokenizer.json": b"{ }", "model.safetensors": bytes(3_000_000)}
COMMIT = "c" * 40
FETCH = """
import resource, sys, time
from outwright.errors import ModelError
from outwright.models.hub import model_folder
time.sleep = lambda _: None
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
try:
    print((model_folder(sys.argv[1]) / "model.safetensors").stat().st_size)
except ModelError as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, headers = self.path.partition("?")[0], {"X-Repo-Commit": COMMIT}
        name = path.rpartition("/")[2]
        if "/acme/tiny" not in path:
            return self.answer(404, b"", {"X-Error-Code": "RepoNotFound"})
        if "/tree/" in path:
            tree = [{"type": "file", "path": n, "size": len(c), "oid": tag(n)} for n, c in FILES.items()]
            return self.answer(200, json.dumps(tree).encode(), headers)
        if path.startswith("/api/"):
            return self.answer(200, json.dumps({"id": "acme/tiny", "sha": COMMIT}).encode(), headers)
        return self.answer(200, FILES[name], headers | {"ETag": f'"{tag(name)}"'})

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            if self.command == "GET" and self.server.midway and len(body) > 1e6:
                self.wfile.write(body[:1000])
                self.server.midway()
            elif self.command == "GET":
                self.wfile.write(body)


def tag(name):
    return hashlib.sha1(FILES[name]).hexdigest()


@pytest.fixture
def hub(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.midway = None
        server.environment = {
            name: value for name, value in os.environ.items() if not name.startswith("HF_")
        } | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "OUTWRIGHT_CACHE": str(tmp_path / "cache"),
        }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(hub, name="acme/tiny", most_bytes=10**9, **variables):
    command = [sys.executable, "-c", FETCH, name, str(most_bytes)]
    with subprocess.Popen(
        command, env=hub.environment | variables, stdout=subprocess.PIPE, text=True
    ) as hub.client:
        return hub.client.stdout.read().strip()


def listed(hub):
    command = [sys.executable, "-m", "outwright", "models", "list", "--format", "json"]
    models = json.loads(subprocess.check_output(command, env=hub.environment))["models"]
    return [(model["name"], model["state"], round(model["size"] / 1e6)) for model in models]


def test_every_failure_is_explained_and_the_next_try_succeeds(hub, tmp_path):
    hub.midway = lambda: None
    assert "broke off" in fetch(hub)
    hub.midway = None
    assert "file too large" in (message := fetch(hub, most_bytes=1_000_000)) and "HF_HOME" in message
    hub.midway = lambda: hub.client.kill()
    assert fetch(hub) == ""
    assert list(tmp_path.rglob("*.incomplete"))
    assert listed(hub) == [("acme/tiny", "unfinished", 0)]
    hub.midway = None
    assert fetch(hub) == "3000000"
    assert not list(tmp_path.rglob("*.incomplete"))
    assert listed(hub) == [("acme/tiny", "ready", 3)]
    assert fetch(hub, HF_HUB_OFFLINE="1") == "3000000"


def test_a_wrong_name_is_told_from_no_network_and_neither_leaves_anything(hub, tmp_path):
    assert "no public model of that name" in fetch(hub, "acme/absent")
    assert "HF_HUB_OFFLINE is set" in fetch(hub, HF_HUB_OFFLINE="1")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        assert "can't be reached" in fetch(hub, HF_ENDPOINT=f"http://127.0.0.1:{unanswered.getsockname()[1]}")
    assert not list(tmp_path.rglob("models--*"))


def test_a_download_that_cannot_fit_is_refused_before_it_starts():
    with pytest.raises(ModelError, match=r"needs [\d,]+ MB.* MB free"):
        hub_module._check_room("acme/huge", 10**18)
