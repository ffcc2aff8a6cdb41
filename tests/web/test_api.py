import io
import json
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest
from mock_server import Reply
from reading.samples import line, pdf
from web.scripted import BEES, FAST_NLI, POINTS, TOLD, point_of, until

import outwright
from outwright.models.engine import EngineGenerator
from outwright.models.loading import load_embedder
from outwright.models.protocol import Message, Request, Sampling
from outwright.progress import log, watching
from outwright.reading import parse_text
from outwright.web import answers


def events(response):
    return [json.loads(line) for line in response.iter_lines()]


def without_notes(result):
    return {name: value for name, value in result.items() if name != "notes"}


def test_an_outline_is_the_librarys_and_another_style_redoes_no_shared_work(client, model, monkeypatch):
    found = client.post("/api/outline", json={"text": BEES}).json()
    answers.Outline.model_validate(found)
    assert without_notes(found) == outwright.outline(BEES, base_url=model.url).to_dict()

    embedder, embedded = load_embedder(), []
    monkeypatch.setattr(
        embedder, "embed", lambda texts, embed=embedder.embed: embedded.extend(texts) or embed(texts)
    )
    literary = client.post("/api/outline", json={"text": BEES, "style": "literary", "format": "md"})
    assert "## Song of" in literary.text
    assert not [text for text in embedded if len(text) > 60 and text in BEES]
    asked = len(model.calls)
    assert client.post("/api/outline", json={"text": BEES}).json() == found
    assert len(model.calls) == asked


def test_a_warning_from_reading_comes_with_every_outline_of_the_document(client, monkeypatch):
    def read_with_warning(text):
        log.warning("A page was passed over.")
        return parse_text(text)

    monkeypatch.setattr("outwright.web.desk.parse_text", read_with_warning)
    ask = {"text": "## Clay\n\nIt is wet.\n\n## Sand\n\nIt is dry.", "detail": "concise"}
    notes = [client.post("/api/outline", json=ask).json()["notes"] for _ in range(2)]
    assert notes == [["A page was passed over."]] * 2


def test_a_pdf_comes_back_with_bookmarks(client):
    pages = [
        [line(title, 700, 18), line(f"{title} matters to every farmer.", 670)] for title in ("Soil", "Water")
    ]
    upload = {"content": pdf(pages), "params": {"name": "报告.pdf", "format": "pdf"}}
    marked = pypdf.PdfReader(io.BytesIO(client.post("/api/outline/file", **upload).content))
    assert len(marked.pages) == 2 and marked.outline


def test_a_draft_streams_and_one_part_is_redone(client, model):
    ask = {"outline": POINTS, "words": 100, "kind": "story", "opening": "It rained."}
    *news, last = events(client.post("/api/write", json=ask | {"stream": True}))
    draft = answers.Draft.model_validate(last["result"])
    assert "".join(event["text"] for event in news if event["event"] == "text") == draft.text
    finals = {event["number"]: event["text"] for event in news if event.get("final")}
    assert all(told in finals[number] for number, told in enumerate(TOLD.values()))

    model.calls.clear()
    keep = {0: "It rained. My own *words*, \\<kept> 😀.\n\nAnd a paragraph.", 2: "The end"}
    redone = client.post("/api/write", json=ask | {"keep": keep}).json()
    first, second, third = (redone["text"][part["start"] : part["end"]] for part in redone["sections"])
    assert (first, third) == (keep[0], keep[2]) and TOLD[POINTS[1]] in second
    assert redone["text"].count("It rained.") == 1
    assert {point_of(call) for call in model.calls} - {None} == {POINTS[1]}
    assert "And a paragraph." in model.calls[0].prompt


def test_a_check_is_the_librarys(client):
    ask = {"outline": POINTS, "text": " ".join(list(TOLD.values())[:2])}
    found = client.post("/api/check", json=ask).json()
    answers.Report.model_validate(found)
    assert without_notes(found) == outwright.check(**ask, nli=FAST_NLI).to_dict()
    assert [point["verdict"] for point in found["points"]] == ["covered", "covered", "missing"]


def test_files_are_read_and_parts_assembled_without_a_model(client, model):
    typed = "一、土壤\r\n（一）黏土\r\n二、水\r\n".encode("utf-16")
    outline = client.post("/api/read/outline", content=typed).json()
    assert [node["heading"] for node in outline["nodes"]] == ["土壤", "水"]
    assembled = client.post("/api/assemble", json={"outline": "# <b>\n## A\n## B", "parts": ["One.", "Two."]})
    assert assembled.text == "# \\<b>\n\n## A\n\nOne.\n\n## B\n\nTwo."
    refused = client.post("/api/read/outline", content=b"%PDF-1.4", params={"name": "plan.pdf"})
    assert refused.json()["error"].startswith("plan.pdf is a PDF")
    assert not model.calls


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("outline", '{"text": " "}', "empty"),
        ("outline", '{"text": "Hi.", "style": "loud"}', "objective, literary"),
        ("outline", '{"text": "Hi.", "format": "chapters"}', "subtitles"),
        ("outline", '{"text": "\\ud83d"}', "text: "),
        ("outline", '{"text": ', "not valid JSON"),
        ("outline", "[]", "JSON object"),
        ("outline/file", "\0\1\2\3\4" * 9, "binary"),
        ("write", '{"outline": 3}', "list of points"),
        ("write", '{"outline": ["One."], "words": -1}', "Ask for"),
        ("write", '{"outline": ["One."], "kind": "news", "keep": {"5": "x"}}', "no point 5"),
        ("check", '{"outline": "A", "text": "B", "format": "png", "stream": true}', "can't be streamed"),
        ("assemble", '{"outline": "A", "parts": []}', "0 parts"),
    ],
)
def test_bad_input_is_refused_with_its_cause(client, path, body, cause):
    response = client.post(f"/api/{path}", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == 422
    assert cause in response.json()["error"]


def test_a_failing_model_is_named_with_or_without_a_stream(client, model):
    model.replies = [Reply(status=401)]
    response = client.post("/api/outline", json={"text": BEES})
    last = events(client.post("/api/outline", json={"text": BEES, "stream": True}))[-1]
    assert response.status_code == last["status"] == 502
    assert "OUTWRIGHT_API_KEY" in response.json()["error"] == last["error"]


def test_sixteen_clients_get_their_own_answer_or_429(serve, model):
    client = serve(max_queue=4)
    model.replies = [lambda _: until(lambda: sum(f.done() for f in asked) >= 12) or "Kettle on the stove"]
    texts = [f"Kettle {number} is on the stove. The kettle boils." for number in range(16)]
    asked = []
    with ThreadPoolExecutor(16) as pool:
        asked += [pool.submit(client.post, "/api/outline", json={"text": text}) for text in texts]
    responses = [future.result() for future in asked]
    assert sorted(response.status_code for response in responses) == [200] * 4 + [429] * 12
    for text, response in zip(texts, responses, strict=True):
        assert response.headers.get("Retry-After") or response.json()["text"] == text


def test_a_client_that_leaves_gives_up_its_work_and_its_place(client, model):
    def queued():
        return client.get("/api/status").json()["queued"]

    model.replies = [Reply(delay=600)]
    with client.stream("POST", "/api/write", json={"outline": POINTS, "kind": "story", "stream": True}):
        until(lambda: model.calls)
        with client.stream("POST", "/api/outline", json={"text": BEES, "stream": True}) as second:
            assert json.loads(next(second.iter_lines())) == {"event": "queued", "ahead": 1}
        until(lambda: queued() == 1)
    until(lambda: queued() == 0)
    assert all(map(point_of, model.calls))


def test_a_real_model_is_loaded_once_for_several_drafts(serve, small_model, monkeypatch):
    client = serve(base_url=None, model=small_model.name)
    ask = {"outline": POINTS[:1], "words": 15, "kind": "story", "stream": True}
    news = events(client.post("/api/write", json=ask))
    assert any(event["event"] == "part" and not event["final"] for event in news)
    monkeypatch.setattr(EngineGenerator, "close", lambda _: pytest.fail("The weights were dropped."))
    assert events(client.post("/api/write", json=ask))[-1]["result"]["words"] > 4


def test_a_watcher_stops_a_real_model_in_mid_answer(small_model):
    seen = []

    def stop(*_):
        if seen:
            raise TimeoutError

    with watching(stop), pytest.raises(TimeoutError):
        small_model.generate(
            [Request((Message("user", "Count."),), 2000, on_text=seen.append)], Sampling(endless=True)
        )
    assert len(seen) < 2000
