import re
import shutil
import socket
import threading
from contextlib import contextmanager

import pytest
import requests
import uvicorn
from loopback_hub import hub

from fewturn import Tracker, load_dataset
from fewturn.demo.retraining import Retraining
from fewturn.demo.server import server_for
from fewturn.dialogues.rows import iter_dialogues

__all__ = ["hub"]

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x onerror=alert(1)> {{value}} ${7*7}"
RUN = uvicorn.Server.run


@contextmanager
def serving(server, listener):
    thread = threading.Thread(target=RUN, args=(server, [listener]))
    thread.start()
    try:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture
def address(open_workspace, tmp_path):
    workspace = open_workspace()
    server = server_for(workspace, Retraining(workspace, tmp_path / "adapter"))
    with socket.create_server(("127.0.0.1", 0)) as listener, serving(server, listener) as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser):
    """It fails the test on a script's error, or on a request to another host."""
    tab, asked, errors = browser.new_page(viewport={"width": 1280, "height": 800}), [], []
    tab.on("request", lambda request: asked.append(request.url))
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield tab
    tab.close()
    assert (errors, [url for url in asked if not url.startswith("http://127.0.0.1:")]) == ([], [])


def say(page, words):
    page.get_by_label("User says").fill(words)
    page.keyboard.press("Enter")


def chip(page, turn, slot):
    return page.locator(f".turn[data-turn='{turn}'] [data-slot='{slot}']")


def states(path):
    return [[turn.state for turn in row.turns] for row in iter_dialogues(load_dataset(path))]


def test_the_server_answers_only_its_own_page(address):
    with requests.Session() as client:
        client.trust_env = False
        assert "default-src 'self'" in client.get(address).headers["Content-Security-Policy"]
        assert client.post(f"{address}act", json={"action": "open"}).status_code == 200
        assert client.post(f"{address}act", json={"action": "fly"}).status_code == 400
        for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Content-Type": "text/plain"}):
            assert client.post(f"{address}act", json={"action": "open"}, headers=header).status_code == 403


def test_typing_correcting_switching_and_previewing(page, address, running, tmp_path):
    page.goto(address)
    cab = page.get_by_role("checkbox", name="cab")
    expect(cab).to_be_checked()
    running.clear()  # what is clicked and typed while tracking must stay
    say(page, f"Monday at 7:30, and a cab to Leeds {MARKUP}")
    cab.click()
    page.get_by_label("User says").fill("Sorry, is 8 free")
    running.set()
    expect(page.locator("#state")).to_contain_text("Its adapter is off")
    expect(cab).not_to_be_checked()
    expect(page.locator("#dialogue")).to_contain_text(MARKUP)
    page.reload()
    expect(page.get_by_label("User says")).to_have_value("Sorry, is 8 free")
    page.get_by_role("button", name="Send").click()

    chip(page, 1, "spa-time").click()
    page.keyboard.type("25:99\n")
    expect(page.locator("#label-editor .problem")).to_contain_text("Give a time")
    page.get_by_label("Value from this turn on").fill("20:00")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add a label at turn 2").click()
    page.get_by_role("combobox", name="Slot").select_option("spa-room")
    page.get_by_role("button", name="salt").click()
    page.get_by_role("button", name="Edit turn 1").click()
    page.get_by_role("dialog").get_by_label("User").fill("Friday at 7:30, and a cab to Leeds")
    page.keyboard.press("Enter")
    expect(chip(page, 1, "spa-day")).to_contain_text("friday")

    for number in range(10):
        say(page, f"Thanks {number}")
    expect(page.locator(".turn")).to_have_count(12)
    for size in ({"width": 390, "height": 800}, {"width": 1280, "height": 800}):
        page.set_viewport_size(size)
        expect(page.get_by_role("button", name="Send")).to_be_in_viewport(ratio=1)
        expect(page.locator("#state mark").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Saved as demo-")
    [[first, second, *_]] = states(tmp_path / "rows.jsonl")
    assert first == {"spa-day": ("friday",), "spa-time": ("7:30",), "cab-to": ("Leeds",)}
    assert second == first | {"spa-time": ("20:00",), "spa-room": ("salt",)}

    page.get_by_role("tab", name="Augment").click()
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#previews .made")).to_have_count(4)


def test_from_logs_to_a_scored_adapter_by_keyboard_and_on_with_it_from_the_hub(
    page, cli, tiny_base, hub, tmp_path, monkeypatch
):
    def demo(visit, *flags):
        def run(server, sockets):
            with serving(server, sockets[0]) as url:
                page.goto(url)
                visit()

        monkeypatch.setattr(uvicorn.Server, "run", run)
        ended = cli("demo", "--data", "logs.csv", "--port", 0, "--base", "fewturn/base", "--dtype", "float32", *flags)
        assert ended.status == 0, ended.err

    def label():
        for count in range(4):
            expect(page.locator("#training")).to_contain_text(f"{count} checked")
            page.keyboard.press("ArrowDown")
            page.keyboard.press("l")
            page.keyboard.press("Tab")
            page.keyboard.press("Control+a")
            page.keyboard.type("Monday\n")
            expect(chip(page, 0, "boat-day")).to_be_focused()
            page.keyboard.press("a")
        expect(page.locator("#training")).to_contain_text("3 to learn from, and 1 held out")
        page.keyboard.press("t")
        expect(page.locator("#training")).to_contain_text(re.compile(r"Before training\d+\s+From 3 dialogues\d+"))
        expect(page.get_by_role("checkbox", name="trained here")).to_be_checked()

    def go_on():
        expect(page.get_by_role("checkbox", name="boats")).to_be_checked()
        expect(page.locator("#queue")).to_contain_text(re.compile(r"To check 1.*Checked 4", re.DOTALL))
        page.keyboard.press("t")
        expect(page.locator("#training")).to_contain_text("The adapter is in second")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fewturn.tracker.shipped.BASES", tiny_base.parent)  # an adapter on a local base is not pushed
    monkeypatch.setattr("fewturn.tracker.onepass.training.default_steps", lambda *_: 2)
    (tmp_path / "boat.yaml").write_text("boat: {day: {type: day}}")
    openings = ["A kayak on", "Anything free on", "We would come", "Book us for", "How about"]
    (tmp_path / "logs.csv").write_text("id,user\n" + "".join(f"{n},{o} Monday\n" for n, o in enumerate(openings)))
    demo(label, "--schema", "boat.yaml")
    assert states("demo-dialogues.jsonl") == [[{"boat-day": ("monday",)}]] * 4
    Tracker.from_pretrained("demo-adapter").push_to_hub("me/boats")
    demo(go_on, "--adapter", "me/boats", "--revision", "v1", "-o", "second")
    assert Tracker.from_pretrained("second").adapters[0].training.origins[0].dialogues == 3
