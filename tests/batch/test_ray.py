import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress

import psutil
import pytest
from huggingface_hub import constants
from mock_server import MockServer

import outwright
from outwright.files import cache_folder
from outwright.models.loading import load_embedder

pytest.importorskip("ray")

HEAD = """
import sys, ray
# With no count of TPUs, Ray looks for them, and asks cloud metadata about any that it finds.
started = ray.init("local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, include_dashboard=False,
                   object_store_memory=100_000_000, _memory=4_000_000_000, log_to_driver=False)
print(started.address_info["gcs_address"], flush=True)
sys.stdin.read()
ray.shutdown()
"""


@contextmanager
def cluster(home, server):
    """A Ray instance that keeps to loopback: its address, its process, and the environment to reach it."""
    # Without this file Ray asks cloud metadata where it runs, even with statistics and the dashboard off.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        environment = os.environ | {
            "HOME": str(home),
            "HF_HUB_CACHE": constants.HF_HUB_CACHE,
            "OUTWRIGHT_CACHE": str(cache_folder()),
            "RAY_TMPDIR": scratch,
            # Ray's defaults give up on a busy machine.
            "RAY_worker_niceness": "0",
            "RAY_agent_register_timeout_ms": "300000",
            "RAY_worker_register_timeout_seconds": "300",
            "RAY_USAGE_STATS_ENABLED": "0",
            # A cluster may still report that statistics are off, and Ray Data may query Prometheus.
            "RAY_USAGE_STATS_REPORT_URL": server.url,
            "RAY_PROMETHEUS_HOST": server.url,
            # On any system, this keeps Ray from finding its own address by way of a public one.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", HEAD], env=environment, **pipes) as head:
            yield head.stdout.readline().strip(), psutil.Process(head.pid), environment


def test_two_ray_workers_finish_though_one_is_killed(corpus, tmp_path, topic_of):
    load_embedder()
    (corpus / "empty.txt").touch()
    both_busy, killed = threading.Barrier(2, timeout=240), []

    def reply(call):
        if len(server.calls) <= 2 and both_busy.wait() == 0:
            for process in head.children(recursive=True):
                with suppress(psutil.Error):
                    if not killed and "outwright.batch.worker" in process.cmdline():
                        killed.append(process.parent())
                        killed[0].kill()
            answer.set()
        answer.wait(60)
        return f"{topic_of(call)} field"

    answer = threading.Event()
    with MockServer(reply) as server, cluster(tmp_path, server) as (address, head, environment):
        assert address.startswith("127.0.0.1:"), "Ray failed to start, as it does on an overloaded machine."
        command = [sys.executable, "-m", "outwright", "batch", "outline", corpus, "-o", tmp_path / "out"]
        run = subprocess.run(
            [*command, "--base-url", server.url, "--ray", address, "--workers", "2"],
            env=environment,
            capture_output=True,
            text=True,
            timeout=400,
        )
        assert (run.returncode, run.stdout) == (1, ""), run.stderr
        assert killed and len(server.calls) == 7
        *done, empty = map(json.loads, (tmp_path / "out").read_text().splitlines())
        assert len(done) == 6 and "empty" in empty["error"]
        for line in done:
            assert (
                line.items() >= outwright.outline(corpus / line["id"], base_url=server.url).to_dict().items()
            )


def test_a_wrong_address_is_refused_at_once(corpus, tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        for address in ("local", f"127.0.0.1:{unanswered.getsockname()[1]}"):
            with pytest.raises(outwright.InputError, match=address):
                outwright.run_batch("outline", corpus, tmp_path / "out", ray=address)
