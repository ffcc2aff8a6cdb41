"""What the API and the page add: python benchmarks/serve.py DATA_FOLDER [STEP...]

overhead  the API's time over the library's, for `outline` and `check`; needs an idle machine
clients   sixteen clients at once, each answer compared with the library's
style     changing the style in the page, against the first outline; needs chromium and an idle machine
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx2
from common import interval, load_rows

import outwright
from outwright.text.words import count_words

CLIENTS = 16
READING_SECONDS = 10


def articles(options, count):
    """Test articles near the length asked, without their headings, and each used only once."""
    return [next(options.articles) for _ in range(count)]


def unused_articles(folder, words):
    for row in load_rows(folder, "sections_en", "test"):
        text = "\n".join(line for line in row["markdown"].splitlines() if not line.startswith("#"))
        if 0.6 * words <= count_words(text) <= 1.4 * words:
            yield text


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def overhead(client, options):
    stories = load_rows(options.data, "stories", limit=options.count + 1)
    jobs = {
        "outline": [
            ({"text": text}, partial(outwright.outline, text, model=options.model))
            for text in articles(options, options.count + 1)
        ],
        "check": [
            (
                {"outline": row["outline"], "text": row["story"]},
                partial(outwright.check, row["outline"], row["story"], nli=options.nli),
            )
            for row in stories
        ],
    }
    for name, pairs in jobs.items():
        times = {"api": [], "library": []}
        for number, (body, call) in enumerate(pairs):
            ways = {"api": partial(answer, client, name, body), "library": call}
            for way in sorted(ways, reverse=number % 2 == 1):
                times[way].append(seconds(ways[way]))
        # The first pair loads the models.
        api, library = times["api"][1:], times["library"][1:]
        print(
            f"{name}: library {interval(library, digits=2)} s; API over library {interval(api, library, 3)}"
        )


def answer(client, name, body):
    return client.post(f"/api/{name}", json=body).raise_for_status().json()


def clients(client, options):
    texts = articles(options, CLIENTS)
    with ThreadPoolExecutor(CLIENTS) as pool:
        responses = list(pool.map(lambda text: client.post("/api/outline", json={"text": text}), texts))
    outcomes = Counter()
    for text, response in zip(texts, responses, strict=True):
        if response.status_code == 200:
            expected = outwright.outline(text, model=options.model).to_dict()
            outcomes["right" if expected.items() <= response.json().items() else "wrong"] += 1
        else:
            outcomes[response.status_code] += 1
    print(f"{CLIENTS} clients: {dict(outcomes)}")


def style(client, options):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        warming, *_ = articles(options, 1)
        answer(client, "outline", {"text": warming})
        for label, pause in (("at once", 0), (f"after {READING_SECONDS} s", READING_SECONDS)):
            rows = [switch(browser, client, text, pause) for text in articles(options, options.count)]
            first, changed, back = zip(*rows, strict=True)
            print(
                f"style {label}: first outline {interval(first, digits=2)} s; as a share of that, "
                f"changing {interval(changed, first, 2)}, changing back {interval(back, first, 2)}"
            )


def switch(browser, client, text, pause):
    """Seconds from each click until its outline is shown: the first, the literary, and the first again."""
    timed = """([target, style]) => new Promise(done => {
        const start = performance.now();
        new MutationObserver(() => {
            if (document.querySelector(".facts")?.textContent.endsWith(style)) done((performance.now() - start) / 1000);
            if (document.querySelector(".fault")) done(null);
        }).observe(document.getElementById("outline"), { childList: true, subtree: true });
        document.querySelector(target).click();
    })"""
    with browser.new_page() as page:
        page.set_default_timeout(0)
        page.goto(str(client.base_url))
        page.wait_for_selector("#where:not(:empty)")
        page.fill("#document", text)
        times = [page.evaluate(timed, ["#make-outline", "objective"])]
        page.wait_for_timeout(1000 * pause)
        times += [page.evaluate(timed, [f"[value={name}]", name]) for name in ("literary", "objective")]
        assert None not in times, page.inner_text(".fault")
    return times


STEPS = {"overhead": overhead, "clients": clients, "style": style}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("steps", nargs="*", metavar="STEP", help="by default, all")
    parser.add_argument("--count", type=int, default=10, help="documents for each figure")
    parser.add_argument("--words", type=int, default=2000)
    parser.add_argument("--model")
    parser.add_argument("--nli")
    options = parser.parse_args()
    options.articles = unused_articles(options.data, options.words)
    command = [sys.executable, "-m", "outwright", "serve", "--port", "0"]
    command += [f"--{name}={value}" for name in ("model", "nli") if (value := getattr(options, name))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with httpx2.Client(
                base_url=server.stdout.readline().strip(), timeout=None, trust_env=False
            ) as client:
                for step in options.steps or STEPS:
                    STEPS[step](client, options)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
