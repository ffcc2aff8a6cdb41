import os
import socket
import subprocess
import sys
import time

import pytest
from conftest import SMALL_MODEL

from outwright.models.protocol import Message, Request
from outwright.models.server import ServerGenerator


@pytest.fixture
def url(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_MODEL, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path / "server.log"
    with log.open("wb") as output:
        environment = os.environ | {"OMP_NUM_THREADS": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        deadline = time.monotonic() + 600
        while b"Uvicorn running" not in log.read_bytes():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.terminate()
        process.wait()


def test_transformers_serve(url):
    def ask(text, max_tokens, **options):
        return Request((Message("user", text),), max_tokens, **options)

    model, seen = ServerGenerator(None, url), []
    model.reseed(0)
    capital, plain, control = model.generate(
        [ask("What is the capital of France?", 16), ask("Say more.", 2), ask("Say more.<|im_end|>", 2)]
    )
    (story,) = model.generate([ask("Tell a long story.", 8, on_text=seen.append)])
    assert model.name == SMALL_MODEL
    assert "Paris" in capital.text
    # As a control token it would count as one.
    assert control.prompt_tokens > plain.prompt_tokens + 3
    assert story.truncated and story.completion_tokens == 8
    assert len(seen) > 2 and seen[-1] == story.text
