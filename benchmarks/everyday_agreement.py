"""How well the everyday corpus agrees with a blind relabelling of its train and validation dialogues.

`--blind ROUND` prints a seeded sample without its labels. Give each dialogue a line in everyday_relabelled.jsonl, with
one string of changes for each user turn, written as in the source format's braces. Without the flag, this compares.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fewturn.dataset_scripts.everyday.source import FOLDER, read_braces, read_source, source_files
from fewturn.dataset_scripts.everyday.states import Replay
from fewturn.dialogues.model import DONTCARE, Dialogue, State, Turn
from fewturn.dialogues.normalize import join_items, normalize
from fewturn.dialogues.schema import Schema
from fewturn.scoring.changes import PLAIN, right_changes
from fewturn.scoring.outcomes import Cleaned

LABELS = Path(__file__).with_name("everyday_relabelled.jsonl")
TURNS = 300


def load(name: str) -> tuple[Dialogue, Schema]:
    """The dialogue `SPLIT/DOMAIN-NUMBER`, read from its own domains' files alone."""
    stem, _, number = name.rpartition("-")
    path = FOLDER / f"{stem}.txt"
    marked = read_source(path).dialogues[int(number) - 1]
    replay = Replay(marked, {domain: read_source(path.with_stem(domain)).schema for domain in marked.domains})
    return replay.dialogue(name), replay.schema


def print_blind(seed: int, labelled: set[str]) -> None:
    """One new dialogue from each of a random run of domains, until there are enough turns."""
    rng, paths, turns = random.Random(seed), source_files("train") + source_files("validation"), 0
    rng.shuffle(paths)
    for path in paths:
        names = [f"{path.parent.name}/{path.stem}-{at + 1}" for at in range(len(read_source(path).dialogues))]
        dialogue, schema = load(rng.choice([name for name in names if name not in labelled]))
        print(f"\n== {dialogue.id}")
        for domain, slots in schema.to_dict().items():
            print(f"{domain}:", json.dumps(slots, ensure_ascii=False).replace('"', ""))
        for number, turn in enumerate(dialogue.turns, 1):
            print(f"S {turn.system}\n" * bool(turn.system) + f"{number} {turn.user}")
        if (turns := turns + len(dialogue.turns)) >= TURNS:
            break


def relabelled(dialogue: Dialogue, schema: Schema, changes: Sequence[str]) -> Iterator[Turn]:
    held: dict[str, list[str]] = {}
    for turn, written in zip(dialogue.turns, changes, strict=True):
        braces = list(read_braces(written, dialogue.domains[0]))
        for brace in braces:
            many, items = schema[brace.slot].many, held.pop(brace.slot, [])
            if brace.removes:
                held[brace.slot] = [item for item in items if item != brace.value]
            elif brace.value == "*":
                held[brace.slot] = [DONTCARE]
            elif brace.value not in ("-", "?"):
                held[brace.slot] = [*(item for item in items if many and item != DONTCARE), brace.value]
        state: State = {slot: (join_items(items),) for slot, items in held.items() if items}
        yield Turn(turn.system, turn.user, state, declined=tuple(b.slot for b in braces if b.value == "?"))


def cleaned(turns: Sequence[Turn]) -> list[Cleaned]:
    return [{slot: frozenset(map(normalize, values)) for slot, values in (t.state or {}).items()} for t in turns]


def compare(rows: Sequence[dict[str, Any]]) -> str:
    """Prints each disagreement. A turn agrees when its changes and its declined slots both do."""
    turns, agreed, kinds = 0, 0, Counter[str]()
    for row in rows:
        dialogue, schema = load(row["id"])
        ours = list(relabelled(dialogue, schema, row["changes"]))
        lists = {name for name, slot in schema.items() if slot.many}
        verdicts = right_changes(cleaned(dialogue.turns), cleaned(ours), lists)
        for turn, changed, again, written, same in zip(
            dialogue.turns, dialogue.changes(), ours, row["changes"], verdicts, strict=True
        ):
            turns += 1
            if same and set(turn.declined) == set(again.declined):
                agreed += 1
                continue
            kinds.update(turn.kinds or [PLAIN])
            print(f"{dialogue.id}\n  S {turn.system}\n  U {turn.user}")
            print(f"  corpus: {changed}, declined {list(turn.declined)}\n  blind:  {written}")
    return f"{agreed} of {turns} turns agree ({agreed / turns:.1%}) in {len(rows)} dialogues. Others: {dict(kinds)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blind", type=int, metavar="ROUND", help="print a new sample, seeded by its round")
    blind = parser.parse_args().blind
    rows = [json.loads(line) for line in LABELS.read_text(encoding="utf-8").splitlines()]
    if blind is not None:
        print_blind(blind, {row["id"] for row in rows})
        return
    for number in sorted({row["round"] for row in rows}):
        print(f"Round {number}: {compare([row for row in rows if row['round'] == number])}\n")


if __name__ == "__main__":
    main()
