import shutil
import socket
import threading

import pytest
import requests

from fewturn.demo.saving import TrainingFile
from fewturn.dialogues.rows import iter_dialogues
from fewturn.tracker.job import training_rows

pytest.importorskip("gradio")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x onerror=alert(1)> `**a**` \\n {{value}} ${7*7} @children"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return TrainingFile(tmp_path_factory.mktemp("demo") / "rows.jsonl")


@pytest.fixture(scope="module")
def address(adapters, file):
    from fewturn.demo.page import Page
    from fewturn.demo.server import server_for

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = server_for(Page(adapters, file).blocks, listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


def test_the_server_answers_only_its_own_page(address, tmp_path):
    (tmp_path / "notes.txt").write_text("private")
    with requests.Session() as client:
        client.trust_env = False
        assert "default-src 'self'" in client.get(address).headers["Content-Security-Policy"]
        assert client.get(f"{address}gradio_api/file={tmp_path}/notes.txt").status_code == 404
        assert client.post(f"{address}gradio_api/upload", files={"files": b"x"}).status_code == 404
        for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}):
            assert client.get(f"{address}config", headers=header).status_code == 403


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_two_tabs_track_correct_save_and_preview(address, file):
    playwright = pytest.importorskip("playwright.sync_api")
    expect, asked, complaints = playwright.expect, [], []
    expect.set_options(timeout=30_000)

    def open_tab():
        tab = context.new_page()
        tab.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        tab.goto(address)
        expect(tab.locator("#state")).to_contain_text("Not set")
        return tab

    def say(tab, words):
        tab.get_by_label("User says").fill(words)
        tab.get_by_label("User says").press("Enter")
        expect(tab.locator("#conversation")).to_contain_text(words[-9:])

    def save(tab, total):
        tab.get_by_role("button", name="Save as a training row").click()
        expect(tab.locator("#state-notice")).to_contain_text(f"holds {total} dialogue")

    with playwright.sync_playwright() as driver:
        context = driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_context()
        context.set_default_timeout(30_000)
        context.on("request", lambda request: asked.append(request.url))
        first, second = open_tab(), open_tab()
        say(first, f"Monday or Sunday {MARKUP}")
        say(second, "A cab to Leeds, please.")
        expect(first.locator("#conversation")).to_contain_text(MARKUP)
        expect(first.locator("#conversation img")).to_have_count(0)
        expect(first.locator("#state .held")).to_contain_text("75%")
        expect(first.locator("#state mark")).to_have_text(["Monday"])

        first.get_by_role("checkbox", name="spa-2").click()
        expect(first.locator("#state mark")).to_have_text(["Sunday"])
        expect(first.get_by_role("checkbox", name="spa", exact=True)).not_to_be_checked()
        first.get_by_label("Slot").click()
        first.get_by_role("option", name="spa-guest").click()
        first.get_by_label("Right value").fill(MARKUP)
        first.get_by_role("button", name="Correct").click()
        expect(first.locator("#state-notice")).to_have_text(f"spa-guest is {MARKUP} from turn 1.")
        save(first, 1)
        save(second, 2)

        second.get_by_role("tab", name="Augment").click()
        second.get_by_role("button", name="Preview").click()
        expect(second.locator("#previews .made")).to_have_count(4)
        expect(second.locator("#previews .made mark.changed").first).to_be_visible()

    saved = [d.turns[0].state for d in iter_dialogues(training_rows(file.read(), None, None))]
    assert saved == [{"spa-day": ("Sunday",), "spa-guest": (MARKUP,)}, {"cab-to": ("Leeds",)}]
    assert [url for url in asked if not url.startswith((address, "data:", "blob:"))] == []
    assert complaints == []
