import signal
import subprocess
import sys

import httpx2
import pytest
from click.testing import CliRunner

from outwright.cli import main
from outwright.errors import InputError
from outwright.web.server import token_for

TOKEN = "a-token-for-this-test"
CONVERT = {"url": "/api/convert", "json": {"outline": "Soil"}}


def test_foreign_hosts_and_origins_are_refused(client):
    port = client.base_url.port
    for host in ("localhost", f"LOCALHOST:{port}", f"127.0.0.1:{port}", f"[::1]:{port}"):
        assert client.post(**CONVERT, headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200
    for headers in (
        {"Host": f"other.example:{port}"},
        {"Host": "localhost.other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post(**CONVERT, headers=headers).status_code == 403, headers
    # A link from another site to the page is harmless.
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200 and "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_any_address_but_loopback_has_a_token():
    assert [token_for(host, None) for host in ("127.0.0.1", "::1", "localhost")] == [None] * 3
    made = [token_for(host, None) for host in ("0.0.0.0", "::", "", "desk.example")]
    assert len(set(made)) == 4 and min(map(len, made)) >= 32
    with pytest.raises(InputError, match="16 or more"):
        token_for("0.0.0.0", "secret")


def test_a_token_is_needed_for_everything(serve):
    client = serve(token=TOKEN)
    for path in (
        "/",
        "/?token=wrong",
        "/?token=é",
        "/docs",
        "/openapi.json",
        "/api/status",
        "/static/api.js",
    ):
        assert client.get(path).status_code == 401
    bearer = {"Authorization": f"Bearer {TOKEN}", "Host": "desk.example"}
    assert client.post(**CONVERT, headers=bearer).status_code == 200
    assert client.post(**CONVERT, headers=bearer | {"Origin": "http://other.example"}).status_code == 403
    welcome = client.get("/", params={"token": TOKEN})
    assert welcome.headers["Location"] == "/" and "HttpOnly" in welcome.headers["Set-Cookie"]
    assert client.post(**CONVERT).status_code == 200


def test_a_request_names_no_path_model_or_url(client, model, tmp_path):
    for field in ("model", "base_url", "nli", "path"):
        for response in (
            client.post("/api/outline", json={"text": "Hello.", field: model.url}),
            client.post("/api/outline/file", content=b"Hello.", params={field: model.url}),
        ):
            assert response.status_code == 422 and field in response.json()["error"]
    (private := tmp_path / "private.txt").write_text("Unseen words.")
    assert client.post("/api/read/text", content=b"Hi.", params={"name": str(private)}).status_code == 422
    for response in (
        client.post("/api/outline", json={"text": str(private)}),
        client.post("/api/convert", json={"outline": str(private)}),
    ):
        assert "private.txt" in response.text and "Unseen" not in response.text


def test_uploads_are_bounded_with_or_without_a_length(serve):
    client = serve(max_upload=1000)
    assert client.post("/api/read/text", content=b"Yes. " * 200).status_code == 200
    for path in ("/api/read/text", "/api/outline"):
        for content in (b"x" * 1001, iter([b"x" * 600] * 2)):
            response = client.post(path, content=content)
            assert response.status_code == 413 and "--max-upload" in response.json()["error"]


def test_the_command_names_a_port_that_is_taken(client):
    result = CliRunner().invoke(main, ["serve", "--port", str(client.base_url.port)])
    assert result.exit_code == 2 and "Choose another --port" in result.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It sends Ctrl-C as a signal.")
def test_the_command_prints_its_address_and_stops_cleanly():
    command = [sys.executable, "-m", "outwright", "serve", "--port", "0"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            assert httpx2.get(f"{link}api/status", trust_env=False, timeout=120).json()["model_host"] is None
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
