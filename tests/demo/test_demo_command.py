import socket

import pytest
import uvicorn

from fewturn import Tracker


@pytest.fixture
def served(tmp_path, monkeypatch):
    addresses = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: addresses.append(sockets[0].getsockname()))
    monkeypatch.chdir(tmp_path)
    return addresses


@pytest.fixture
def shop(tiny_base):
    return Tracker.from_schema({"bikeshop": {"part": {}}}, base=tiny_base)


def test_a_busy_port_is_one_message(cli, served):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = cli("demo", "--port", taken.getsockname()[1])
    assert ended.status == 1 and "Give another --port" in ended.err


def test_the_logs_are_never_written_to(cli, served, tmp_path):
    (tmp_path / "logs.jsonl").write_text('{"turns": [{"user": "Hi"}]}\n')
    ended = cli("demo", "--data", "logs.jsonl", "--save", "logs.jsonl", "--port", 0)
    assert ended.status == 1 and "is an input" in ended.err


def test_it_listens_on_loopback_and_connects_nowhere(cli, shop, served, tmp_path, monkeypatch):
    connections = []
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: connections.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: connections.append(host) or [])
    for name in ("v1", "v2"):
        shop.save_pretrained(name)
    ended = cli("demo", "--adapter", "v1", "--adapter", "v2", "--port", 0)
    [(host, port)] = served
    assert (ended.status, host, connections) == (0, "127.0.0.1", [])
    assert f"http://127.0.0.1:{port}/" in ended.out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v1", "v2"]


def test_it_offers_the_shipped_adapters_by_default(cli, shop, served, tmp_path, monkeypatch):
    monkeypatch.setattr("fewturn.tracker.shipped.HOME", tmp_path)  # where a bare "shop" would be ambiguous
    monkeypatch.setattr("fewturn.tracker.shipped.NAMES", ("shop",))
    shop.save_pretrained("shop")
    ended = cli("demo", "--port", 0)
    assert ended.status == 0 and "shop: bikeshop" in ended.err
