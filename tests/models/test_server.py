import signal
import subprocess
import sys
import threading
import traceback

import httpx2
import pytest
from mock_server import MockServer, Reply

from outwright.errors import ContextError, InputError, ModelError
from outwright.models import server_calls
from outwright.models.protocol import Message, Request, Sampling
from outwright.models.server import ServerGenerator

LONG = "The kettle is on the stove. " * 1000


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(server_calls, "FIRST_WAIT", 0.005)


def ask(text="Name this.", max_tokens=20, **options):
    return Request((Message("user", text),), max_tokens, **options)


def answer(server, *args, **options):
    return ServerGenerator("mock", server.url).generate([ask(*args, **options)])[0]


def test_answers_come_in_order_with_bounded_concurrency():
    done = {}
    with MockServer(lambda call: Reply(call.prompt, delay=0.05)) as server:
        model = ServerGenerator(None, server.url.removesuffix("/v1"), concurrency=3)
        answers = model.generate([ask(str(n)) for n in range(9)], on_done=done.__setitem__)
    assert [answer.text for answer in answers] == list("012345678")
    assert done == dict(enumerate(answers))
    assert 1 < max(call.in_flight for call in server.calls) <= 3
    assert (model.name, server.calls[0].body["temperature"], server.calls[0].body["max_tokens"]) == (
        "mock",
        0,
        20,
    )


def test_several_models_are_listed():
    with (
        MockServer(models=("b", "a")) as server,
        pytest.raises(InputError, match=r"a, b\. Name one with --model"),
    ):
        ServerGenerator(None, server.url)


@pytest.mark.parametrize(
    "url", ["localhost:11434", "", "ftp://localhost", "http://localhost:port", "http://"]
)
def test_bad_address(url):
    with pytest.raises(InputError, match="must be a URL"):
        ServerGenerator("mock", url)


def test_busy_server_gets_fewer_requests():
    with MockServer(lambda call: Reply(status=429) if call.in_flight > 2 else Reply(delay=0.03)) as server:
        answers = ServerGenerator("mock", server.url, concurrency=8).generate([ask()] * 20)
    assert len(answers) == 20
    assert len(server.calls) < 35


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "fault",
    [
        Reply("One two three four", drop=True),
        Reply(status=500),
        Reply(raw="{broken"),
        Reply(raw="[]"),
        Reply(""),
    ],
)
def test_passing_faults_are_retried(fault, streamed):
    with MockServer([fault, "Soil"]) as server:
        assert answer(server, on_text=len if streamed else None).text == "Soil"


@pytest.mark.parametrize(
    ("fault", "calls", "message"),
    [
        (Reply(status=401), 1, "Set OUTWRIGHT_API_KEY"),
        (Reply(status=429, error={"message": "No credit", "code": "insufficient_quota"}), 1, "quota"),
        (Reply(status=429, headers={"Retry-After": "3600"}), 1, "3600 s"),
        (Reply(status=429), 8, "stayed busy"),
        (Reply(status=404, error="No such model"), 1, "No such model"),
        (Reply(status=400, error={"message": "Too long", "code": "context_length_exceeded"}), 1, "context"),
        (Reply(status=500, error={"message": "Too long", "type": "exceed_context_size_error"}), 1, "context"),
        (Reply(drop=True), 4, "Can't get an answer"),
        (Reply(raw="<html>"), 4, "not valid JSON"),
        (Reply(raw='{"choices": [3]}'), 4, "not a chat completion"),
        (Reply(" "), 3, "empty answer"),
        (Reply(None, reasoning="Hmm", finish_reason="length"), 4, "reasoning"),
        (Reply("<think>Hmm", finish_reason="length"), 4, "reasoning"),
        (Reply("Half", finish_reason="content_filter"), 1, "content filter"),
    ],
)
def test_lasting_faults_end_in_a_clear_error(fault, calls, message):
    with MockServer(fault) as server, pytest.raises(ModelError, match=message):
        answer(server)
    assert len(server.calls) == calls


def test_finished_work_survives_a_failure():
    done = {}
    with MockServer(["a", "b", Reply(status=401)]) as server, pytest.raises(ModelError):
        ServerGenerator("mock", server.url, concurrency=1).generate([ask()] * 9, on_done=done.__setitem__)
    assert [answer.text for answer in done.values()] == ["a", "b"]
    assert len(server.calls) == 3


def test_refused_parameters_are_remembered():
    def strict(call):
        for name in ("max_tokens", "temperature"):
            if name in call.body:
                return Reply(status=400, error={"message": f"Unsupported parameter: '{name}'", "param": name})
        if call.body["messages"][0]["role"] == "system":
            return Reply(status=400, error="System role not supported")
        return call.prompt

    request = Request((Message("system", "Be brief."), Message("user", "Hello")), 20)
    with MockServer(strict) as server:
        answers = ServerGenerator("mock", server.url, concurrency=1).generate([request] * 3)
    assert answers[0].text == "Be brief.\n\nHello"
    assert len(server.calls) == 6
    assert server.calls[-1].body["max_completion_tokens"] == 20


@pytest.mark.parametrize(
    "pages",
    [
        {"/v1/models": {"data": [{"id": "mock", "max_model_len": 900}]}},
        {"/v1/models": {"data": [{"id": "base", "max_model_len": 900}, {"id": "mock", "parent": "base"}]}},
        {"/props": {"default_generation_settings": {"n_ctx": 900}}},
        {"/api/ps": {"models": [{"name": "mock:latest", "context_length": 900}]}},
        {
            "/api/v1/models": {
                "models": [{"key": "mock", "loaded_instances": [{"config": {"context_length": 900}}]}]
            }
        },
    ],
)
def test_context_is_discovered_and_kept_to(pages):
    with MockServer(pages=pages) as server, pytest.raises(ContextError, match="900"):
        answer(server, LONG)
    assert not server.calls


def test_redirects_are_not_followed():
    with MockServer() as other:
        away = Reply(status=307, headers={"Location": f"{other.url}/chat/completions"})
        with (
            MockServer(away, pages={"/props": away}) as server,
            pytest.raises(ModelError, match="not followed"),
        ):
            answer(server)
    assert not other.calls and not other.gets


@pytest.mark.parametrize("options", [{}, {"stop": bool}])
@pytest.mark.parametrize(
    ("text", "window"),
    [(LONG, 2048), (LONG[:17000], 4096), ("山谷里起了雾。" * 900, 2048)],
    ids=["long", "just over", "Chinese"],
)
def test_a_cut_prompt_is_noticed(text, window, options):
    with MockServer(["Hello", Reply(prompt_tokens=window)]) as server:
        model = ServerGenerator("mock", server.url)
        model.generate([ask()])
        with pytest.raises(ContextError, match=f"read {window:,} of.*OLLAMA_CONTEXT_LENGTH"):
            model.generate([ask(text, **options)])


@pytest.mark.parametrize(
    "sentence", ["The kettle is on. ", "山谷里起了雾。", "В долине туман. ", "หมอกลงในหุบเขา"]
)
def test_a_thrifty_tokenizer_is_no_cut(sentence):
    with MockServer(lambda call: Reply(prompt_tokens=len(call.prompt) // 7)) as server:
        answers = ServerGenerator("mock", server.url).generate([ask(sentence * 900)] * 4)
    assert len(answers) == 4
    assert len(server.calls) == 5


def test_a_cached_prompt_is_no_cut_but_hides_none():
    with MockServer([Reply(prompt_tokens=300), "Soil"]) as server:
        assert answer(server, LONG).text == "An answer."
    with (
        MockServer([Reply(prompt_tokens=1), Reply(prompt_tokens=2048)]) as server,
        pytest.raises(ContextError),
    ):
        answer(server, LONG)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Clay soil", reasoning="secret"),
        Reply("Clay soil", reasoning="secret", reasoning_field="reasoning"),
        Reply("<think>secret plan</think>\n\nClay soil"),
        Reply("secret plan\n</think>\nClay soil"),
        Reply("[THINK]secret[/THINK]Clay soil"),
        Reply("<|channel|>analysis<|message|>secret<|end|><|channel|>final<|message|>Clay soil"),
    ],
)
def test_reasoning_is_never_shown(reply):
    reply.pieces, seen = list(reply.content), []
    with MockServer(reply) as server:
        model = ServerGenerator("mock", server.url, concurrency=1)
        answers = model.generate([ask(), ask(on_text=seen.append)])
        answer(server, on_text=seen.append)
    assert [answer.text for answer in answers] == ["Clay soil"] * 2
    assert "Clay" in seen
    assert all("Clay soil".startswith(text) for text in seen)


def test_thinking_is_turned_off_where_it_can_be():
    def thinker(call):
        if "reasoning_effort" in call.body:
            return Reply(status=400, error="reasoning_effort: Input should be 'low', 'medium' or 'high'")
        return "Soil" if "chat_template_kwargs" in call.body else Reply(None, "Hmm", finish_reason="length")

    with MockServer(thinker) as server:
        assert answer(server).text == "Soil"
    assert {call.max_tokens for call in server.calls} == {20}


@pytest.mark.parametrize(
    ("short", "whole"),
    [
        (Reply("", finish_reason="length"), "Soil"),
        (Reply("So", reasoning="Hmm", finish_reason="length"), "Soil"),
        (Reply("Okay, so the user wants", finish_reason="length"), "Okay, so</think>Soil"),
    ],
)
def test_thinking_gets_room_where_it_cannot(short, whole):
    with MockServer(lambda call: whole if call.max_tokens > 500 else short) as server:
        answers = ServerGenerator("mock", server.url, concurrency=1).generate([ask()] * 3)
    assert [answer.text for answer in answers] == ["Soil"] * 3
    assert len(server.calls) == 5


def test_stop_and_truncation():
    with MockServer([Reply("One two", finish_reason="length"), "One. Two. Three."]) as server:
        model = ServerGenerator("mock", server.url, concurrency=1)
        cut, stopped = model.generate([ask(), ask(stop=lambda text: text.endswith("."))])
    assert (cut.text, cut.truncated, stopped.text, stopped.truncated) == ("One two", True, "One.", False)


def test_openai_credentials_stay_with_openai(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret")
    with MockServer() as server:
        answer(server)
    assert "secret" not in repr((server.calls, server.gets))
    assert "authorization" not in server.calls[0].headers


@pytest.mark.parametrize(
    ("host", "sent"), [("api.openai.com", "Bearer secret"), ("api.openai.com.test", None)]
)
def test_openai_key_goes_by_host(monkeypatch, host, sent):
    requests = []

    def in_memory(transport, request):
        requests.append(request)
        return httpx2.Response(200, json={"data": [{"id": "only"}]})

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", in_memory)
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    ServerGenerator(None, f"https://{host}/v1")
    assert requests[0].headers.get("authorization") == sent


def test_the_key_is_sent_but_never_shown(monkeypatch):
    key = "sk-" + "a1" * 8
    monkeypatch.setenv("OUTWRIGHT_API_KEY", f"{key}\n")
    with (
        MockServer(Reply(status=401, error=f"Wrong key {key}")) as server,
        pytest.raises(ModelError) as caught,
    ):
        answer(server)
    assert server.calls[0].headers["authorization"] == f"Bearer {key}"
    assert key not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    "control", ["<|im_end|>", "[INST]", "</s>", "<start_of_turn>", "<｜User｜>", "<turn|>"]
)
def test_control_strings_stay_text(control):
    with MockServer(lambda call: call.prompt) as server:
        assert answer(server, f"a {control} b").text == f"a {control} b"
    assert control not in server.calls[0].prompt


def test_seeds_repeat_between_runs_and_differ_within_one():
    def seeds(seed):
        model.reseed(seed)
        return [answer.text for _ in range(2) for answer in model.generate([ask()] * 3, Sampling(0.8))]

    with MockServer(lambda call: str(call.body["seed"])) as server:
        model = ServerGenerator("mock", server.url)
        first = seeds(1)
        assert first == seeds(1)
        assert len({*first, *seeds(2)}) == 12


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_the_server():
    script = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from outwright.models.protocol import *; from outwright.models.server import ServerGenerator\n"
        "ServerGenerator('mock', sys.argv[1]).generate([Request((Message('user', 'Hi'),), 9)] * 9)"
    )
    asked = threading.Event()
    with MockServer(lambda call: asked.set() or Reply(delay=600)) as server:
        process = subprocess.Popen([sys.executable, "-c", script, server.url], stderr=subprocess.PIPE)
        try:
            assert asked.wait(60)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
