"""CPU time and peak memory of the data commands on large files. docs/formats.md gives the figures. Unix only."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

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


def measure(command: str, folder: str) -> str:
    arguments = [sys.executable, "-m", "fewturn", *command.split()]
    process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`fewturn {command}` failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{command:30} {usage.ru_utime + usage.ru_stime:6.1f} s {megabytes:5.0f} MB"


if __name__ == "__main__":
    for count, length in (*((size, 4) for size in SIZES), (1, 2_000), (1, 20_000)):
        with tempfile.TemporaryDirectory() as scratch:
            write_dialogues(dialogues(count, length), path := Path(scratch, "a.jsonl"))
            print(f"{count:,} dialogues of {length:,} turns, {path.stat().st_size / 1e6:.1f} MB")
            for line in COMMANDS:
                print(measure(line, scratch), flush=True)
