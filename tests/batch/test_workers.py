import json
import subprocess
import sys
import threading

import psutil
import pytest
from conftest import SMALL_MODEL
from mock_server import MockServer, Reply

import outwright
from outwright import BatchSummary, ModelError


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def fields(line):
    return {name: line[name] for name in line.keys() - {"batch_version", "task", "id", "key"}}


def workers_under(process):
    return [child for child in process.children() if "outwright.batch.worker" in child.cmdline()]


def test_a_local_model_gives_what_the_single_command_does(corpus, tmp_path, small_model):
    summary = outwright.run_batch(
        "outline", corpus, tmp_path / "out", model=SMALL_MODEL, include="[CL]*", workers=2
    )
    assert summary == BatchSummary(3, 0, 0)
    for line in lines(tmp_path / "out"):
        small_model.close()
        assert fields(line) == outwright.outline(corpus / line["id"], model=small_model).to_dict()
    assert not workers_under(psutil.Process())


def test_a_server_is_asked_about_several_documents_at_once_as_it_would_be_singly(corpus, tmp_path, topic_of):
    together = threading.Barrier(3, timeout=60)
    (corpus / "Loam.txt").write_text((corpus / "Clay.txt").read_text())

    def reply(call):
        if len(server.calls) <= 3:
            together.wait()
        return f"{topic_of(call)} field"

    with MockServer(reply) as server:
        outwright.run_batch("outline", corpus, tmp_path / "out", base_url=server.url, workers=3)
        assert max(call.in_flight for call in server.calls) == 3
        batched = len(server.calls)
        for line in lines(tmp_path / "out"):
            assert fields(line) == outwright.outline(corpus / line["id"], base_url=server.url).to_dict()
    assert lines(tmp_path / "out")[0]["nodes"][0]["heading"] == "Chalk field"
    bodies = [json.dumps(call.body) for call in server.calls]
    assert sorted(bodies[:batched]) == sorted(bodies[batched:])


def test_drafts_are_those_of_the_single_command(tmp_path):
    rows = [{"outline": [f"Mara finds {thing}."], "words": 12} for thing in ("a key", "a key", "a boat")]

    def reply(call):
        return f"Mara finds a key and a boat by door {call.body['seed']} at dawn."

    with MockServer(reply) as server:
        outwright.run_batch("write", rows, tmp_path / "out", base_url=server.url)
        singly = [outwright.write(row["outline"], words=12, base_url=server.url).to_dict() for row in rows]
    assert list(map(fields, lines(tmp_path / "out"))) == singly


def test_a_killed_batch_leaves_no_worker_and_carries_on(corpus, tmp_path, topic_of):
    reached = threading.Event()

    def reply(call):
        if topic_of(call) == "Peat" and not reached.is_set():
            reached.set()
            return Reply(delay=600)
        return f"{topic_of(call)} field"

    with MockServer(reply) as server:
        command = [sys.executable, "-m", "outwright", "batch", "outline", corpus, "-o", tmp_path / "out"]
        with subprocess.Popen([*command, "--base-url", server.url, "--workers", "1"]) as batch:
            assert reached.wait(120)
            (worker,) = workers_under(psutil.Process(batch.pid))
            batch.kill()
        for _ in range(600):
            if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
                break
            server.closed.wait(0.1)
        else:
            pytest.fail("The worker outlived its batch.")
        assert outwright.run_batch("outline", corpus, tmp_path / "out", base_url=server.url) == BatchSummary(
            3, 3, 0
        )
    assert sorted(map(topic_of, server.calls)) == ["Chalk", "Clay", "Loam", "Peat", "Peat", "Sand", "Silt"]
    assert [line["id"] for line in lines(tmp_path / "out")] == sorted(file.name for file in corpus.iterdir())


def test_an_input_that_kills_its_worker_is_the_only_one_to_fail(corpus, tmp_path, topic_of):
    def reply(call):
        if topic_of(call) == "Clay":
            workers_under(psutil.Process())[0].kill()
        return Reply(f"{topic_of(call)} field", delay=0.2)

    with MockServer(reply) as server:
        summary = outwright.run_batch("outline", corpus, tmp_path / "out", base_url=server.url, workers=3)
    assert summary == BatchSummary(5, 0, 1)
    assert "killed" in lines(tmp_path / "out")[1]["error"]


def test_a_server_that_refuses_everything_stops_the_batch_until_it_is_mended(tmp_path):
    rows = [{"text": f"Clay lies under field {number}. It feeds the crops."} for number in range(30)]
    with MockServer(Reply(status=401)) as server:
        with pytest.raises(ModelError, match="10 inputs in a row"):
            outwright.run_batch("outline", rows, tmp_path / "out", base_url=server.url, workers=2)
        assert len(server.calls) <= 12
        server.replies = ["Clay fields"]
        assert outwright.run_batch("outline", rows, tmp_path / "out", base_url=server.url) == BatchSummary(
            30, 0, 0
        )
