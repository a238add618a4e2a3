"""An export in processes of its own: its start, its size, and its server under load on loopback."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime
from http.client import HTTPConnection, HTTPException
from importlib.metadata import distribution
from importlib.resources import files
from itertools import count
from pathlib import Path
from random import Random
from statistics import median, quantiles
from typing import Any

from packaging.requirements import Requirement

from fewturn import Tracker
from fewturn.dialogues.model import Turn

NOW = datetime(2027, 3, 3, 9)
CLIENTS = 32
_PACKAGES = ("", ".adapters", ".augmenters", ".bases", ".cards", ".dataset_scripts", ".grids")
_FIRST_ANSWER = """
import sys
from fewturn import Tracker
print(Tracker.from_pretrained(sys.argv[1]).track(["I need a cheap place to eat in the north."]), flush=True)
sys.stdin.read()
"""


def _peak_bytes(pid: int) -> int:
    """Linux's record of a process's most resident memory."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def start(export: Path, runs: int) -> dict[str, float]:
    seconds, peaks, command = [], [], [sys.executable, "-c", _FIRST_ANSWER, str(export)]
    for _ in range(runs):
        started = time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            if not process.stdout.readline():
                raise RuntimeError(f"{export} gave no answer")
            seconds.append(time.perf_counter() - started)
            peaks.append(_peak_bytes(process.pid))
    return {
        "seconds": median(seconds),
        "memory": max(peaks),
        "model": _bytes_in(export),
        "packages": _installed(export),
    }


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _installed(export: Path) -> int:
    """The files that the export's requirements and fewturn have here, with their bytecode."""
    wanted = map(Requirement, (export / "requirements.txt").read_text(encoding="utf-8").splitlines())
    owned = [
        Path(f.locate()) for r in wanted if not r.marker or r.marker.evaluate() for f in distribution(r.name).files
    ]
    homes = {Path(str(files(f"fewturn{name}"))) for name in _PACKAGES}
    ours = sum(_bytes_in(home) for home in homes if home.parent not in homes)
    return ours + sum(file.stat().st_size for file in owned)


@contextmanager
def _server(export: Path) -> Iterator[tuple[int, int]]:
    """Its port and process id."""
    command = [sys.executable, "-m", "fewturn", "serve", "--adapter", str(export), "--port", "0", "--token", ""]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield (
                next(int(at[1]) for line in process.stderr if (at := re.search(r"127.0.0.1:(\d+)", line))),
                process.pid,
            )
        finally:
            process.terminate()


def _send(connection: HTTPConnection, saved: Any, turn: Turn) -> tuple[dict[str, Any] | None, float]:
    """The answer, or None for a lost turn, and the seconds."""
    body = {"system": turn.system, "user": turn.user} | ({"conversation": saved} if saved else {"now": NOW.isoformat()})
    started = time.perf_counter()
    try:
        connection.request("POST", "/track", json.dumps(body).encode(), {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = response.read()
    except (OSError, HTTPException):
        connection.close()
        return None, time.perf_counter() - started
    return json.loads(content) if response.status == 200 else None, time.perf_counter() - started


def served(export: Path, dialogues: Sequence[Sequence[Turn]], seconds: float, checked: int) -> dict[str, float]:
    """Each client sends one dialogue after another, a turn at a time, with the saved conversation and no pause."""
    numbers, waits, lost, talks = count(), [], [], []

    def client(port: int, until: float) -> None:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            while time.perf_counter() < until:
                saved, talk = None, []
                talks.append(talk)
                for turn in dialogues[next(numbers) % len(dialogues)]:
                    answer, wait = _send(connection, saved, turn)
                    (waits if answer else lost).append(wait)
                    if answer:
                        saved = answer["conversation"]
                        talk.append((turn, (answer["state"], answer["confidence"])))
                    if not answer or time.perf_counter() >= until:
                        break

    with _server(export) as (port, pid), ThreadPoolExecutor(CLIENTS) as pool:
        started = time.perf_counter()
        list(pool.map(client, [port] * CLIENTS, [started + seconds] * CLIENTS))
        record = {"seconds": time.perf_counter() - started, "memory": _peak_bytes(pid)}
        record |= _late_turn(port, [turn for turns in reversed(dialogues) for turn in turns][:54])
    alone, same = Tracker.from_pretrained(export), []
    for talk in Random(0).sample(talks, min(checked, len(talks))):
        conversation = alone.start(NOW)
        for turn, theirs in talk:
            same.append(theirs == (state := conversation.update(turn.user, system=turn.system), state.confidence))
    record |= {"turns": len(waits), "lost": len(lost), "slow": quantiles(waits, n=100)[-1]}
    return record | {"checked": len(same), "same": sum(same)}


def _late_turn(port: int, turns: Sequence[Turn]) -> dict[str, float]:
    """A lone request around turn 50, and one whose conversation this copy has never read."""
    saved, waits = None, []
    with closing(HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        for number, turn in enumerate(turns, 1):
            if number == 50:
                unread = saved | {"turns": [saved["turns"][0] | {"system": "Hello."}, *saved["turns"][1:]]}
            answer, wait = _send(connection, saved, turn)
            saved = answer["conversation"]
            waits.append(wait)
        return {"late": median(waits[-9:]), "late_unread": _send(connection, unread, turns[49])[1]}
