"""The page, in headless Chromium."""

import json
import shutil

import pytest
from mock_server import Reply
from playwright.sync_api import expect, sync_playwright
from web.scripted import BEES, POINTS, TOLD, answer, outputs, point_of, until

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 120_000
pytestmark = pytest.mark.skipif(not BROWSER, reason="The browser tests need chromium on the PATH.")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=FLAGS)


@pytest.fixture
def page(browser, client):
    """No test may meet a script error, or a request to another host."""
    with browser.new_context(base_url=str(client.base_url), reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE)
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
        yield page
        assert not faults


def visit(page, view):
    page.goto(f"/{view}")
    expect(page.locator("#where")).to_have_text("Text is sent to 127.0.0.1")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def downloaded(page, entry):
    page.locator("summary:visible").click()
    with page.expect_download() as saved:
        button(page, entry).click()
    return saved.value.path().read_text(encoding="utf-8")


def plan(page):
    script = """lines => lines.map(line =>
        '>'.repeat(line.style.getPropertyValue('--depth')) + line.querySelector('textarea').value)"""
    return [line for line in page.locator("#points li").evaluate_all(script) if line]


def type_points(page, points):
    page.get_by_label("Point 1,").click()
    for point in points:
        page.keyboard.insert_text(point)
        page.keyboard.press("Enter")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    return page.evaluate("document.documentElement.scrollWidth") <= 360


def test_outlining(page, model):
    visit(page, "outline")
    page.get_by_label("Text to outline").fill(f"😀 {BEES}")
    page.reload()
    expect(page.get_by_label("Text to outline")).to_have_value(f"😀 {BEES}")
    page.get_by_label("Text to outline").press("Control+Enter")
    headings = page.locator(".tree a")
    expect(headings.first).to_be_focused()
    objective = headings.all_inner_texts()
    press(page, "End")
    expect(page.locator("section:target")).to_contain_text(BEES.strip()[-40:])
    expect(page.locator("section:target")).to_be_in_viewport()

    page.get_by_text("Literary").click()
    expect(headings.first).to_contain_text("Song of")
    asked = len(model.calls)
    page.get_by_text("Objective", exact=True).click()
    expect(headings).to_have_text(objective)
    assert len(model.calls) == asked
    assert f'text="{objective[0]}"' in downloaded(page, "OPML, for outliners")
    page.reload()
    expect(headings).to_have_text(objective)
    assert fits_a_phone(page)
    button(page, "Write from it").click()
    assert [line.lstrip(">") for line in plan(page)] == objective


def test_a_dropped_chinese_file_and_a_bad_one(page):
    visit(page, "outline")
    page.locator("#outline [type=file]").set_input_files(
        {"name": "scan.txt", "mimeType": "text/plain", "buffer": b"\x89PNG\r\n"}
    )
    expect(page.get_by_role("alert")).to_contain_text("scan.txt is a picture")
    text = "# 山谷\n\n## 早晨\n\n山谷里起了雾，她合上伞。\n\n## `<img src=x>`\n\n雨停了，我们继续往前走。"
    drop = "text => { const data = new DataTransfer(); data.items.add(new File([text], '山谷.md')); return data; }"
    page.dispatch_event("#document", "drop", {"dataTransfer": page.evaluate_handle(drop, text)})
    expect(page.locator(".tree:lang(zh) a")).to_have_text(["早晨", "<img src=x>"])


def test_points_are_arranged_by_keys_and_by_dragging(page):
    visit(page, "write")
    type_points(page, ["Soil", "黏土", "Water"])
    press(page, "Backspace", "ArrowUp", "Tab", "ArrowDown", "Alt+ArrowUp")
    assert plan(page) == ["Water", "Soil", ">黏土"]
    page.get_by_label("Point 1,").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    press(page, "ArrowDown", "Alt+ArrowUp", "Control+z")
    assert plan(page) == ["Water", "Soil", ">黏土"]

    page.locator(".grip").first.drag_to(page.locator(".grip").nth(2), target_position={"x": 14, "y": 30})
    arranged = ["Soil", ">黏土", ">Water"]
    assert plan(page) == arranged
    press(page, "Escape", "Shift+Tab", "Shift+Tab")
    assert plan(page) == arranged and not page.locator("#points :focus").count()
    button(page, "Start afresh").click()
    assert plan(page) == []
    visit(page, "write")
    button(page, "Undo").click()
    assert plan(page) == arranged


def test_a_draft_is_stopped_finished_redone_and_checked(page, model, client):
    visit(page, "write")
    type_points(page, POINTS)
    page.get_by_label("Words").fill("100")
    parts = [page.get_by_label(f"Part {number}", exact=True) for number in (1, 2, 3)]
    model.replies = [lambda call: Reply(delay=600) if point_of(call) == POINTS[1] else answer(call)]
    button(page, "Write the draft").click()
    expect(parts[0]).to_be_editable()
    assert TOLD[POINTS[0]] in parts[0].input_value()
    page.locator("#write .card").get_by_text("Stop").click()
    until(lambda: not client.get("/api/status").json()["queued"])

    model.replies = [answer]
    edited = f"😀 {TOLD[POINTS[0]]} I wrote this."
    parts[0].fill(edited)
    page.reload()
    button(page, "Write the rest").click()
    expect(button(page, "Write it again")).to_be_visible()
    before = [part.input_value() for part in parts]
    assert before[0] == edited and before[2].startswith(TOLD[POINTS[2]])
    button(page, "Redo part 2").click()
    expect(button(page, "Write it again")).to_be_visible()
    after = [part.input_value() for part in parts]
    assert after[::2] == before[::2] and after[1] != before[1]
    assert downloaded(page, "The draft, as Markdown") == "\n\n".join(after)
    assert fits_a_phone(page)

    parts[1].fill("The weather was dull.")
    button(page, "Check it").click()
    expect(page.locator(".verdicts b")).to_have_text(["1covered", "2missing", "3covered"])
    page.locator(".heat .passage").first.click()
    expect(page.locator(".sentence:target")).to_contain_text(TOLD[POINTS[0]])
    assert fits_a_phone(page)


def test_scores_outlast_an_outage_and_a_reload(page, client):
    study = client.post("/api/studies", content=json.dumps(outputs(1))).json()["id"]
    page.route("**/rating", lambda route: route.abort())
    visit(page, "rate")
    page.get_by_label("Your name").fill("安娜")
    page.get_by_text("Rate these").click()
    expect(page.get_by_text("Outline 1 of 2")).to_be_visible()
    press(page, "5", "4", "3")
    expect(page.get_by_text("3 scores waiting to be saved")).to_be_visible()
    page.reload()
    expect(page.get_by_text("1 of 2 rated")).to_be_visible()
    page.unroute("**/rating")
    assert "alpha" not in page.content() and fits_a_phone(page)
    button(page, "Next").click()
    expect(page.get_by_text("Outline 2 of 2")).to_be_visible()
    press(page, "1", "2", "2", "Enter")
    expect(page.get_by_role("rowheader", name="alpha")).to_be_visible()
    saved = map(json.loads, client.get(f"/api/studies/{study}/ratings").text.splitlines())
    assert sorted(row["score"] for row in saved) == [1, 2, 2, 3, 4, 5]


def test_the_api_page_lists_every_operation_and_tries_one(page, client):
    page.goto("/docs")
    described = client.get("/openapi.json").json()["paths"]
    expect(page.locator(".operation")).to_have_count(sum(map(len, described.values())))
    page.get_by_text("/api/convert").click()
    button(page, "Send").click()
    expect(page.locator("pre:visible")).to_contain_text('<outline text="Clay"')
