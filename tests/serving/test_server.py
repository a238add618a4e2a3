"""The server answers as the library does, and keeps to its limits."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pytest
import requests
from fastapi.testclient import TestClient

import fewturn
from fewturn.serving import answers, app
from fewturn.serving.app import create_app
from fewturn.tracker.onepass.engine import OnePassEngine

NOW = "2027-03-03T09:00:00"
SECRET = "Zebulon"


def client_of(tracker, **settings):
    return TestClient(create_app(tracker, **settings), "http://localhost")


@pytest.fixture(scope="module")
def client(exported):
    with client_of(exported, max_bytes=50_000) as client:
        yield client


def turn_by_turn(client, talk):
    answer = client.post("/track", json={"user": talk[0], "now": NOW}).json()
    for system, user in zip(talk[1::2], talk[2::2], strict=True):
        answer = client.post("/track", json={"conversation": answer["conversation"], "system": system, "user": user})
        answer = answer.json()
    return answer


def test_messages_give_all_that_a_state_has(client, exported, talk):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(talk[:3])]
    answer = client.post("/track", json={"messages": messages, "now": NOW}).json()
    state = exported.track(talk[:3], now=datetime.fromisoformat(NOW))
    assert answer["state"] == state and answer["typed"]["garage-day"] == "2027-03-04"
    assert answer["missing"] == state.missing and "garage-name" in state.missing
    assert [answer[key] for key in ("declined", "unsure", "confidence")] == [
        state.declined,
        state.unsure,
        state.confidence,
    ]
    assert answer["source"]["garage-day"] == {"turn": 0, "speaker": "user", "start": 33, "end": 41}


def test_corrections_come_back_typed_in_json(client, exported):
    conversation = exported.start(datetime.fromisoformat(NOW))
    conversation.update("Hello")
    conversation.correct({"garage-budget": "12.50 euros", "garage-time": "2:30 pm"})
    typed = client.post("/track", json={"conversation": conversation.to_json(), "user": "Thanks."}).json()["typed"]
    assert typed == {"garage-budget": {"amount": 12.5, "currency": "EUR"}, "garage-time": "14:30:00"}


def test_every_form_and_any_copy_give_the_same_answer_in_a_crowd(client, exported, talk):
    talks = [[f"Hello {n}. {talk[0]}", *talk[1:]] if n % 3 else talk for n in range(9)]
    with client_of(exported, cache_mb=0) as forgetful:
        alone = [forgetful.post("/track", json={"messages": one, "now": NOW}).json() for one in talks]
        assert turn_by_turn(forgetful, talk) == alone[0]
    with ThreadPoolExecutor(9) as pool:
        assert list(pool.map(lambda one: turn_by_turn(client, one), talks)) == alone


def test_only_new_turns_are_read_until_the_cache_is_full(exported, talk, monkeypatch):
    advance, read = OnePassEngine.advance, []
    monkeypatch.setattr(OnePassEngine, "advance", lambda *given: read.append(len(given[2])) or advance(*given))
    with client_of(exported, cache_mb=8) as client:

        def turns_read(messages, now=NOW):
            read.clear()
            assert client.post("/track", json={"messages": messages, "now": now}).status_code == 200
            return list(read)

        assert turns_read(talk[:1]) == [1]
        assert turns_read(talk) == [2, 3]
        assert turns_read([*talk[:-1], "Or rather Ines Toth"]) == [3]
        assert turns_read(talk, "2027-03-04T09:00:00") == [1, 2, 3]
        for number in range(3):
            turns_read([f"Hello {number}", *talk[1:]])
        assert turns_read(talk) == [1, 2, 3]


def test_schema_health_and_description(client, exported):
    assert client.get("/schema").json() == json.loads(json.dumps(exported.schema.to_dict()))
    assert client.get("/health").json() == {"status": "ok"} and client.get("/docs").status_code == 200
    described = client.get("/openapi.json").json()["paths"]["/track"]["post"]
    assert "messages" in described["requestBody"]["content"]["application/json"]["schema"]["properties"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("{", 422, "Invalid JSON"),
        ("[" * 9000, 422, "Invalid JSON"),
        ('{"user": "\\ud800"}', 422, "Invalid JSON"),
        ({}, 422, "give either"),
        ({"mesages": ["Hi"]}, 422, '"mesages"'),
        ({"messages": "Hi"}, 422, '"messages"'),
        ({"messages": [{"speaker": 1}]}, 422, "The conversation"),
        ({"messages": ["Hi"], "system": "Hello"}, 422, "leave out"),
        ({"user": "Hi", "now": "soon"}, 422, '"now"'),
        ({"user": "Hi", "conversation": {"format": 1}}, 422, "damaged"),
        ({"user": "a" * 60_000}, 413, "50,000 bytes"),
        ({"user": "hello " * 4000}, 413, "Split it"),
        ({"messages": ["🙂" * 1000]}, 413, "2,048 tokens"),
        ({"messages": ["Hi"] * 2001}, 413, "1,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_why(client, body, status, words):
    refusal = client.post("/track", content=body if isinstance(body, str) else json.dumps(body))
    assert refusal.status_code == status and words in refusal.json()["detail"]


def test_a_body_of_unstated_length_is_limited_too(client):
    assert client.post("/track", content=iter([b" " * 30_000] * 2)).status_code == 413


def test_a_full_queue_gets_429_while_health_still_answers(exported, monkeypatch):
    monkeypatch.setattr(app, "usable_cores", lambda: 1)
    answer, started, go = answers.answer, threading.Event(), threading.Event()
    monkeypatch.setattr(answers, "answer", lambda *given: (started.set(), go.wait(30)) and answer(*given))
    with client_of(exported, max_queue=0) as client, ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "/track", json={"user": "Hi"})
        started.wait(30)
        refusal, health = client.post("/track", json={"user": "Hi"}), client.get("/health")
        go.set()
        assert (refusal.status_code, refusal.headers["retry-after"], health.status_code) == (429, "1", 200)
        assert first.result().status_code == client.post("/track", json={"user": "Hi"}).status_code == 200


def test_a_token_guards_tracking_and_the_schema(exported):
    with TestClient(create_app(exported, token="s3cret"), "http://tracker.example") as client:
        for header, status in (("", 401), ("Bearer s3cre", 401), ("Bearer s3cret", 200)):
            headers = {"Authorization": header}
            assert client.post("/track", json={"user": "Hi"}, headers=headers).status_code == status
            assert client.get("/schema", headers=headers).status_code == status
        assert client.get("/health").status_code == 200


@pytest.mark.parametrize("headers", [{"Host": "site.example"}, {"Origin": "https://site.example"}])
def test_without_a_token_another_sites_page_is_refused(client, headers):
    assert client.post("/track", json={"user": "Hi"}, headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::"])
def test_another_address_needs_a_token(cli, host, monkeypatch):
    monkeypatch.setenv("FEWTURN_TOKEN", "")
    ended = cli("serve", "--adapter", "never-opened", "--host", host)
    assert ended.status == 1 and "FEWTURN_TOKEN" in ended.err


def test_a_port_in_use_is_named(cli, export):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = cli("serve", "--adapter", export, "--port", taken.getsockname()[1])
    assert ended.status == 1 and "another --port" in ended.err


def test_a_failure_is_logged_without_its_words(client, monkeypatch, caplog):
    monkeypatch.setattr(answers, "turns_of", lambda messages: {}[messages[0]])
    failure = client.post("/track", json={"messages": [SECRET]})
    assert failure.status_code == 500 and "KeyError" in caplog.text and SECRET not in caplog.text + failure.text


def test_a_generative_adapter_is_served(tiny_t5):
    shots = fewturn.load_dataset(Path(fewturn.__file__).parent / "example" / "train.jsonl")
    tracker = fewturn.train(shots, base=tiny_t5, steps=0, augment="none", drills=False)
    with client_of(tracker) as client:
        assert turn_by_turn(client, ["Hi", "Yes?", "A chain"])["state"] == tracker.track(["Hi", "Yes?", "A chain"])


def test_the_command_finishes_its_requests_when_stopped_and_logs_no_text(export):
    command = [sys.executable, "-m", "fewturn", "serve", "--adapter", export, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            port = next(int(found[1]) for line in server.stdout if (found := re.search(r"127.0.0.1:(\d+)", line)))
            body = json.dumps({"user": f"I am {SECRET}."}).encode()
            with socket.create_connection(("127.0.0.1", port), 30) as caller:
                head = f"POST /track?{SECRET} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
                caller.sendall(head.encode() + body[:5])
                assert requests.post(f"http://127.0.0.1:{port}/track", SECRET, timeout=30).status_code == 422
                server.send_signal(signal.SIGTERM)
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.5)
                caller.sendall(body[5:])
                reply = caller.makefile("rb").read()
            assert reply.startswith(b"HTTP/1.1 200") and b'"missing":' in reply
            assert server.wait(30) == 0 and SECRET not in server.stdout.read()
        finally:
            server.kill()
