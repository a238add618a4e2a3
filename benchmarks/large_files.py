"""CPU time and peak memory of the data commands on large files. docs/formats.md gives the figures. Unix only."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.formats.write import write_dialogues

SIZES = (10_000, 100_000)
COMMANDS = (
    "convert a.jsonl -o b.jsonl",
    "convert a.jsonl -o b.csv",
    "convert b.csv -o b.parquet",
    "check a.jsonl",
    "score a.jsonl b.jsonl",
)
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status)
"""
"""A small parent, since a process's peak memory starts at its parent's."""
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")


def dialogues(count: int, length: int) -> Iterator[Dialogue]:
    """Made-up dialogues in which every turn sets a slot."""
    rng = Random(0)
    for number in range(count):
        state: State = {}
        turns = []
        for place in range(length):
            slot, value = (
                ("name", f"Guest {rng.randrange(10_000)}"),
                ("day", rng.choice(DAYS)),
                ("people", str(rng.randrange(1, 9))),
                ("time", f"{rng.randrange(13, 22)}:{rng.choice(('00', '30'))}"),
            )[place % 4]
            state = state | {f"table-{slot}": (value,)}
            turns.append(Turn(f"And which {slot} shall I put down?", f"Make that {value}, if you would.", state))
        yield Dialogue(f"d{number}", ("table",), turns)


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int


def usage(command: str, folder: str | Path) -> Usage:
    """Of `fewturn COMMAND` in a new process."""
    arguments = [sys.executable, "-S", "-c", _MEASURE, sys.executable, "-m", "fewturn", *command.split()]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"`fewturn {command}` failed:\n{done.stderr}")
    seconds, cpu_seconds, peak = map(float, done.stdout.split())
    return Usage(seconds, cpu_seconds, int(peak) * (1 if sys.platform == "darwin" else 1024))


if __name__ == "__main__":
    for count, length in (*((size, 4) for size in SIZES), (1, 2_000), (1, 20_000)):
        with tempfile.TemporaryDirectory() as scratch:
            write_dialogues(dialogues(count, length), path := Path(scratch, "a.jsonl"))
            print(f"{count:,} dialogues of {length:,} turns, {path.stat().st_size / 1e6:.1f} MB")
            for line in COMMANDS:
                used = usage(line, scratch)
                print(f"{line:30} {used.cpu_seconds:6.1f} s {used.memory / 1e6:5.0f} MB", flush=True)
