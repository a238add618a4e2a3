"""How often the template augmenters contradict their labels or slip in grammar.

    FEWTURN_DATA_DIR=... python benchmarks/augment_quality.py -o benchmarks/results/augment_quality.json

The check does not use the aligner. It traces each new turn to the source turn that it was made from, and reads what
now stands where the corpus's own annotation marks a value: the everyday corpus's marks, or SGD's spans and actions.
"""

import argparse
import json
import os
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import date
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import permutations
from pathlib import Path
from random import Random
from typing import NamedTuple

import fewturn
from fewturn.augmentation.constraints import rank_of
from fewturn.dataset_scripts.everyday.script import joint_schema, replays
from fewturn.dataset_scripts.everyday.source import read_source, source_files
from fewturn.dialogues.about import Metadata, about
from fewturn.dialogues.model import Dialogue, State, Turn
from fewturn.dialogues.normalize import is_implicit, split_items
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.schema import Schema
from fewturn.dialogues.spellings import NUMBER_WORDS
from fewturn.dialogues.spellings.types import readings_of, size_of
from fewturn.outputs import check_file, replace_file

METHODS = ("values", "nshot", "velocidapter")
SHOTS = 10
TODAY = {"everyday": date(2027, 3, 3), "sgd": date(2019, 3, 1)}
_TOKEN = re.compile(r"[^\W_]+|\S")
_SLIPS = re.compile(
    r"""(?-i:\ba|^A)\ (?!eu|one\b|once)[aeio]\w+ | \ban\ (?!hou|hon|hei)[bcdfghj-np-tv-z][a-z]*[aeiouy]\w*
    | \b(an?|the|my)\ (an?|the)\b | \b(?P<word>[a-z]+)\ (?P=word)\b
    | (?<![\d.,:$£-])(?<!ty\ )\b(1|one)\ (people|children|(?!works|sounds|suits|this|thanks)(?-i:[a-z]{2,}[^su\W]s))\b
    | \b([2-9]|two|three|four|five|six|seven|eight)\ (person|night|day|ticket|room|week|month|year|hour)\b(?![ -]\w)
    | \b(are|were)\ (1|one)\b | \b(1|one)\ of\ us\b | \ban?\ [a-z]+[^su\W]s\b(?=[.,?!]|$)
    | \b(on|the)\ (today|tomorrow|yesterday)\b | \bthe\ (who|when|where|what|whether|how)\b
    | \b(with|for|by|at|on|in|also|consider)\ (by|at|on|from|for|with)\b
    | \b(1[123]|[4-9]|\d[04-9])(st|nd|rd)\b | \b2?[123]th\b""",
    re.IGNORECASE | re.VERBOSE,
)


class Mark(NamedTuple):
    start: int
    end: int
    slot: str
    key: str


class Gold(NamedTuple):
    """A source turn. Its text is the system's line and then the user's, and its marks lie in that."""

    earlier: State
    state: State
    text: str
    marks: list[Mark]
    before: dict[str, set[str]]
    """The keys of the values that are held before it. Two spellings of a value have one key."""
    after: dict[str, set[str]]


Corpus = Iterator[tuple[Schema, list[tuple[Dialogue, list[Gold]]]]]


def _text(turn: Turn) -> str:
    return f"{turn.system} ¶ {turn.user}"


def everyday(split: str) -> Corpus:
    files = [read_source(path) for path in source_files(split)]
    domains: dict[str, list[tuple[Dialogue, list[Gold]]]] = {}
    for name, marked, replay in replays(files):
        dialogue, golds = replay.dialogue(name), []
        for turn, step in zip(dialogue.turns, replay.steps, strict=True):
            lines = [(step.line, len(turn.system) + 3)]
            lines += [(marked.lines[marked.lines.index(step.line) - 1], 0)] if turn.system else []
            marks = [Mark(m.start + at, m.end + at, m.slot, replay.items[m].key) for x, at in lines for m in x.marks]
            held = (
                {slot: {item.key for item in items} for slot, items in x.items()} for x in (step.before, step.after)
            )
            golds.append(Gold(golds[-1].state if golds else {}, turn.state, _text(turn), marks, *held))
        domains.setdefault(marked.domains[0], []).append((dialogue.restricted(marked.domains[:1]), golds))
    yield from ((joint_schema(files).restricted([domain]), own[:SHOTS]) for domain, own in domains.items())


def sgd(services: list[str]) -> Corpus:
    [path] = (Path(os.environ["FEWTURN_DATA_DIR"]) / "sgd").glob("*.zip")
    with zipfile.ZipFile(path) as files:
        names = [name for name in files.namelist() if re.search(r"(?<!v\d/)train/dialogues_\d+\.json$", name)]
        raw = {x["dialogue_id"]: x["turns"] for name in names for x in json.loads(files.read(name))}
    for service in services:
        rows = fewturn.sample_shots(fewturn.load_dataset("sgd", service, split="train"), service, SHOTS)
        yield about(rows).schema, [(d, list(_sgd_golds(d, raw[d.id], service))) for d in iter_dialogues(rows)]


def _sgd_golds(dialogue: Dialogue, lines: list[dict], service: str) -> Iterator[Gold]:
    actions = [[a for f in line["frames"] if f["service"] == service for a in f["actions"]] for line in lines]
    keys = {v: key for own in actions for a in own for v, key in zip(a["values"], a["canonical_values"], strict=True)}
    before: dict[str, set[str]] = {}
    for number, turn in enumerate(dialogue.turns):
        marks = []
        for at, offset in [(2 * number - 1, 0)] * bool(number) + [(2 * number, len(turn.system) + 3)]:
            for action in actions[at]:
                for value in action["values"] if not is_implicit("".join(action["values"])) else ():
                    words = f"|{NUMBER_WORDS[int(value)]}" if value.isdecimal() and len(value) < 3 else ""
                    found = list(
                        re.finditer(rf"(?<![\w:])({re.escape(value)}{words})(?![\w:])", lines[at]["utterance"], re.I)
                    )
                    slot = f"{service}-{action['slot']}"
                    marks += [
                        Mark(m.start() + offset, m.end() + offset, slot, keys[value]) for m in found[: len(found) == 1]
                    ]
        after = {slot: {keys.get(value, value) for value in values} for slot, values in (turn.state or {}).items()}
        yield Gold(dialogue.turns[number - 1].state if number else {}, turn.state, _text(turn), marks, before, after)
        before = after


@lru_cache(maxsize=1 << 16)
def _meanings(words: str, today: date) -> frozenset[object]:
    found: set[object] = {"".join(re.findall(r"[^\W_]", words.casefold()))}
    for kind in ("number", "money", "duration", "time", "date"):
        for reading in readings_of(kind, words, today) or ():
            found.update(filter(None, reading) if kind == "date" else [size_of(reading)])
    return frozenset(found - {""})


def says(text: str, values: tuple[str, ...], today: date, part: bool = True) -> bool:
    """Whether some run of words in `text` means one of the label's items or, with `part`, is a word of one."""
    items = [item for value in values for item in split_items(value)]
    wanted = set().union(*(_meanings(item, today) for item in items))
    wanted.update(word for item in items if part for word in re.findall(r"[^\W\d]{3,}|\d{3,}", item.casefold()))
    if part and any(item.casefold() in text.casefold() for item in items):
        return True
    words = [word.strip(",.?!") for word in text.split()]
    runs = (" ".join(words[at:end]) for at in range(len(words)) for end in range(at + 1, min(at + 7, len(words) + 1)))
    return any(wanted & _meanings(run, today) for run in (runs if part else [text.strip(",.?! ")]))


@lru_cache(maxsize=4096)
def _frame(text: str, marks: tuple[Mark, ...]) -> list[re.Match[str]]:
    return [t for t in _TOKEN.finditer(text.lower()) if not any(m.start <= t.start() < m.end for m in marks)]


def _bag(words: Iterable[str]) -> frozenset[tuple[str, int]]:
    return frozenset((word, n) for word, count in Counter(words).items() for n in range(count))


@lru_cache(maxsize=4096)
def _wording(text: str, marks: tuple[Mark, ...]) -> frozenset[tuple[str, int]]:
    return _bag(t[0] for t in _frame(text, marks) if t[0].isalpha() and t[0] not in ("a", "an"))


def trace(turn: Turn, golds: list[Gold]) -> tuple[Gold, dict[Mark, str]] | None:
    """The source turn whose unmarked words the turn has, and the words that now stand at each of its marks."""
    text = _text(turn)
    tokens = list(_TOKEN.finditer(text.lower()))
    gold = golds[0]
    if len(golds) > 1:
        words = _bag(token[0] for token in tokens)
        wordings = ((_wording(gold.text, tuple(gold.marks)), gold) for gold in golds)
        fitting = [(common, gold) for own, gold in wordings if (common := len(own & words)) > 0.85 * len(own)]
        if not fitting:
            return None
        _, gold = max(fitting, key=lambda found: found[0])
        if len(tokens) > len(_TOKEN.findall(gold.text)) + 4 * len(gold.marks) + 1:
            return None
    if not gold.marks:
        return gold, {}
    frame = _frame(gold.text, tuple(gold.marks))
    blocks = SequenceMatcher(None, [t[0] for t in frame], [t[0] for t in tokens], autojunk=False).get_matching_blocks()
    anchors = [
        (frame[a + n], tokens[b + n])
        for a, b, size in blocks
        for n in range(size)
        if frame[a + n][0].isalpha() or frame[a + n][0] in "¶?"
    ]
    regions = {}
    for mark in gold.marks:
        start = max((new.end() for old, new in anchors if old.end() <= mark.start), default=0)
        end = min((new.start() for old, new in anchors if old.start() >= mark.end), default=None)
        regions[mark] = text[start:end].strip() or text
    return gold, regions


def faults(row: Dialogue, sources: dict[str, list[Gold]], today: date) -> Iterator[str]:
    """Labels that are not said, stale mentions, and other values that have come out equal to the label."""
    golds, history = [gold for name in row.sources for gold in sources[name]], ""
    before: State = {}
    for number, (turn, changed) in enumerate(zip(row.turns, row.changes(), strict=True)):
        traced = trace(turn, [sources[row.sources[0]][number]] if row.method == "values" else golds)
        history += f" {_text(turn)}"
        for slot, values in changed.items():
            kept = traced and set(values) & set(traced[0].state.get(slot, ()))
            if values and not (kept or is_implicit(values[0]) or says(history, values, today)):
                yield f"unsaid {slot}={values} | {_text(turn)}"
        for mark, words in traced[1].items() if traced else ():
            if fault := _fault(traced[0], mark, words, before, turn.state, today):
                yield f"{fault} at {words!r} | {_text(turn)} | {traced[0].text}"
        before = turn.state


def _fault(gold: Gold, mark: Mark, words: str, before: State, after: State, today: date) -> str | None:
    """Where the source had the slot's value, `words` must be the row's; elsewhere they must not be."""
    old, slot = gold.text[mark.start : mark.end], mark.slot
    held_after, held_before = mark.key in gold.after.get(slot, ()), mark.key in gold.before.get(slot, ())
    label = (after if held_after or not held_before else before).get(slot, ())
    if not label or is_implicit(label[0]):
        return None
    if not (held_after or held_before):
        equal = (
            slot in gold.after and says(words, label, today, False) and not says(old, gold.state[slot], today, False)
        )
        return f"collision {slot}={label}" if equal else None
    own = gold.state.get(slot, ()) if held_after else gold.earlier.get(slot, ())
    unchanged = old.casefold() in words.casefold() and not _items(own).isdisjoint(_items(label))
    return None if unchanged or says(words, label, today) else f"stale {slot}={label}"


def _items(values: tuple[str, ...]) -> set[str]:
    return {item.casefold() for value in values for item in split_items(value)}


def _orders(dialogue: Dialogue, schema: Schema) -> Iterator[tuple[str, str, bool]]:
    for kind in ("date", "time"):
        state = {
            s: v for s, v in (dialogue.turns[-1].state or {}).items() if schema[s].type == kind or s.endswith(kind)
        }
        ranks = {
            slot: dict(filter(None, (rank_of(kind, v) for v in values[: 1 if kind == "time" else None])))
            for slot, values in state.items()
        }
        for a, b in permutations(ranks, 2):
            yield from ((a, b, ranks[a][scale] < ranks[b][scale]) for scale in ranks[a].keys() & ranks[b].keys())


def slips(row: Dialogue, sources: str) -> list[str]:
    found = (match[0].lower() for turn in row.turns for match in _SLIPS.finditer(_text(turn)))
    return [slip for slip in found if slip not in sources]


def measure(name: str, corpus: list, method: str, n: int, show: int) -> dict[str, object]:
    rows, wrong, slipped = 0, [], []
    for schema, shots in corpus:
        dialogues, sources = [dialogue for dialogue, _ in shots], {dialogue.id: golds for dialogue, golds in shots}
        shown = {order for dialogue in dialogues for order in _orders(dialogue, schema)}
        text = " ".join(gold.text for golds in sources.values() for gold in golds).lower()
        for row in iter_dialogues(
            fewturn.augment(to_dataset(dialogues, Metadata(schema)), method, -(-n // len(corpus)))
        ):
            found = list(faults(row, sources, TODAY[name.partition(" ")[0]]))
            found += [
                f"order {a} {b} {row.turns[-1].state}"
                for a, b, o in _orders(row, schema)
                if not o and (a, b, True) in shown and (a, b, False) not in shown
            ]
            rows, wrong, slipped = rows + 1, wrong + found[:1], slipped + slips(row, text)[:1]
    for examples in (wrong, slipped):
        print(*(f"  {example}\n" for example in Random(0).sample(examples, min(show, len(examples)))), sep="", end="")
    percent = {"wrong": round(100 * len(wrong) / rows, 2), "slips": round(100 * len(slipped) / rows, 2)}
    return {"corpus": name, "method": method, "rows": rows} | percent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the JSON record to write")
    parser.add_argument("-n", type=int, default=10_000, help="rows for each method and corpus")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--splits", nargs="*", default=["test"], help="of the everyday corpus")
    parser.add_argument("--services", nargs="*", default=["Banks_1", "Events_1", "Hotels_2", "RentalCars_1"])
    parser.add_argument("--show", type=int, default=0, help="print this many faults of each kind")
    args = parser.parse_args()
    check_file(args.output)
    corpora = {f"everyday {split}": list(everyday(split)) for split in args.splits}
    corpora |= {"sgd": list(sgd(args.services))} if args.services else {}
    runs = []
    for name, corpus in corpora.items():
        for method in args.methods:
            runs.append(measure(name, corpus, method, args.n, args.show))
            print(f"| {' | '.join(map(str, runs[-1].values()))} |", flush=True)
    with replace_file(args.output) as draft:
        draft.write_text(
            json.dumps({"fewturn": fewturn.__version__, "services": args.services, "runs": runs}, indent=1) + "\n"
        )


if __name__ == "__main__":
    main()
