import socket
import sys

import pytest


def test_without_the_extra_one_message_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    ended = cli("demo")
    assert (ended.status, ended.err.count("\n")) == (1, 1)
    assert 'pip install ".[demo]"' in ended.err


def test_a_busy_port_is_one_message(cli, tmp_path):
    pytest.importorskip("gradio")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ended = cli("demo", "--port", taken.getsockname()[1], "--save", tmp_path / "rows.jsonl")
    assert ended.status == 1 and "Give another --port" in ended.err


def test_it_listens_on_loopback_and_connects_nowhere(cli, trained, tmp_path, monkeypatch):
    uvicorn = pytest.importorskip("uvicorn")
    served, connections = [], []
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: served.append(sockets[0].getsockname()))
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: connections.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: connections.append(host) or [])
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "True")
    monkeypatch.chdir(tmp_path)
    for name in ("v1", "v2"):
        trained.save_pretrained(name)
    ended = cli("demo", "--adapter", "v1", "--adapter", "v2", "--port", 0)
    [(host, port)] = served
    assert (ended.status, host, connections) == (0, "127.0.0.1", [])
    assert f"http://127.0.0.1:{port}/" in ended.out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v1", "v2"]


def test_it_offers_the_shipped_adapters_by_default(cli, trained, tmp_path, monkeypatch):
    uvicorn = pytest.importorskip("uvicorn")
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, sockets: None)
    monkeypatch.setattr("fewturn.tracker.shipped.HOME", tmp_path)
    monkeypatch.setattr("fewturn.tracker.shipped.NAMES", ("shop",))
    monkeypatch.chdir(tmp_path)  # where a bare "shop" would be ambiguous
    trained.save_pretrained("shop")
    ended = cli("demo", "--port", 0)
    assert ended.status == 0 and "shop: bikeshop" in ended.err
