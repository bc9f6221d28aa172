"""The desk in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import GRAIN, OIL, ROOT, Cluster, eventually

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def newsroom(browser, tmp_path_factory, model_file):
    planted = os.environ | {"PYTHONPATH": f"{ROOT / 'tests/faults/planted'}:{ROOT}"}
    with Cluster(tmp_path_factory.mktemp("newsroom")) as cluster:
        cluster.run("up", "--model", model_file, "--port", 0, "--desk", env=planted)
        yield cluster


@pytest.fixture
def client(newsroom):
    with newsroom.client() as client:
        yield client


@pytest.fixture
def page(browser, newsroom):
    errors = []
    with browser.new_context(base_url=newsroom.home.settings().desk_url()) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda it: "Content Security" in it.text and errors.append(it.text))
        page.goto(newsroom.run("desk").stdout.strip())
        assert "token" not in page.url
        yield page
    assert errors == []


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("it => it === document.activeElement"):
            return
    pytest.fail("Tab never reached it")


def test_a_story_appears_is_opened_and_corrected_from_the_keyboard(page, client):
    results = client.subscribe("editor-test", topics=["grain"], idle=60)
    page.evaluate("window.neverReloaded = true")
    client.feed({"id": "wheat/1?", "source": "a wire", **GRAIN})
    expect(page.get_by_role("link", name=GRAIN["title"])).to_be_visible()
    page.keyboard.press("j")
    client.feed({"id": "oil", **OIL})
    expect(page.get_by_role("link", name=OIL["title"])).to_be_visible()
    assert page.evaluate("window.neverReloaded")

    page.keyboard.press("Enter")  # The focus has stayed on its story, as the list moved.
    expect(page.get_by_role("heading", level=1)).to_have_text(GRAIN["title"])
    expect(page.locator("mark", has_text="Farmers")).to_be_visible()  # Its lemma is the evidence.
    tab_to(page, page.get_by_role("button", name="Add earn"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Corrected")).to_be_visible()
    page.get_by_role("button", name="Remove grain").click()
    expect(page.get_by_role("button", name="Add grain")).to_be_visible()
    received = [next(results) for _ in range(3)]
    assert [(it.event, [topic.topic for topic in it.topics]) for it in received] == [
        ("story", ["grain"]),
        ("retag", ["earn", "grain"]),
        ("retag", ["earn"]),
    ]

    client.feed({"id": "wheat/1?", "source": "a wire", "status": "canceled"})
    expect(page.get_by_text("This story was killed")).to_be_visible()
    expect(page.get_by_text("Farmers")).to_have_count(0)


def test_search_review_and_a_pasted_text(page, client):
    results = client.subscribe(topics=["crude"], idle=60)
    client.feed({"id": "att", "title": "AT&T buys a refinery and a pipeline"})
    page.keyboard.press("/")
    page.keyboard.type("AT&T and refin*\n")
    expect(page.get_by_role("alert")).to_contain_text("write AND")
    page.wait_for_load_state()
    page.keyboard.type("AND\n")  # The mistake is selected.
    expect(page.get_by_role("heading", name="Matching stories")).to_be_visible()
    expect(page.locator(".headline")).to_have_text(["AT&T buys a refinery and a pipeline"])
    expect(page.locator(".matched")).to_have_text(["AT&T", "refinery"])
    expect(page.locator("#total")).to_have_text("1 story")
    page.keyboard.press("j")
    client.feed({"id": "att", "title": "AT&T buys a refinery and a pipeline, it says"})
    expect(page.get_by_role("link", name="it says")).to_be_focused()

    client.feed({"id": "libel", "title": "Wheat libel"})
    eventually(lambda: "Wheat libel" in page.request.get("/review").text())
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_text("Wheat libel")).to_be_visible()
    client.feed({"id": "libel", "status": "canceled"})
    expect(page.get_by_text("Wheat libel")).to_have_count(0)
    page.locator(".queue > li", has_text="AT&T").get_by_role("button", name="Confirm").click()
    expect(page.get_by_text("AT&T")).to_have_count(0)
    assert [next(results).event for _ in range(3)] == ["story", "update", "retag"]

    page.get_by_role("link", name="Try a text").click()
    page.get_by_label("Text").fill(OIL["body"])
    page.get_by_role("button", name="Show its topics").click()
    expect(page.locator(".topics a")).to_have_text(["crude"])


def test_no_page_is_wider_than_a_phone(page, client):
    client.feed({"id": "long" * 50, "title": "wheat" * 60, "body": "Grain " + "x" * 400})
    page.set_viewport_size({"width": 360, "height": 740})
    expect(page.get_by_role("link", name="wheatwheat")).to_be_visible()
    for path in ("/", "/story?id=" + "long" * 50, "/review", "/try", "/operations", "/docs"):
        assert page.goto(path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_an_operator_retries_a_parked_story_and_sees_an_outage(page, client, newsroom):
    page.get_by_role("link", name="Operations").click()
    client.feed({"id": "poison", **OIL, "meta": {"role": "identifier", "poison": "kills"}})
    expect(page.get_by_text("its worker died")).to_be_visible()
    newsroom.run("scale", "parser-worker=0")
    expect(page.get_by_text("No parser-worker is ready")).to_be_visible()
    page.get_by_role("button", name="Retry poison").click()
    expect(page.locator(".tiles div", has_text="Backlog")).to_contain_text("1")
    newsroom.run("ctl", "stop", "desk")
    expect(page.get_by_text("The desk does not answer")).to_be_visible()
