"""Whether checking the least certain drafts first gives a better adapter than checking random ones.

Each validation domain of the everyday corpus is cut into logs and test dialogues. The schema alone drafts the logs,
each order takes the same number of them with their true labels, and the two adapters are scored on the test dialogues.
"""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from datasets import concatenate_datasets

from fewturn import Tracker, load_dataset, score, train
from fewturn.demo.drafts import Draft
from fewturn.dialogues.about import about
from fewturn.dialogues.rows import iter_dialogues, to_dataset
from fewturn.dialogues.shots import select_domain
from fewturn.scoring.bootstrap import paired_bootstrap
from fewturn.tracker.loading import load_base

ORDERS = ("random", "least certain")


def simulate(rows: Any, base: Any, options: argparse.Namespace) -> dict[str, Any]:
    """For one domain: the test turns that each order gets right, and the work that its dialogues took."""
    facts, dialogues = about(rows), list(iter_dialogues(rows))
    Random(f"{options.seed} {facts.schema.domains}").shuffle(dialogues)
    logs, test = dialogues[: options.logs], to_dataset(dialogues[options.logs :], facts)
    untrained = Tracker.from_schema(facts.schema, base=base)
    drafts = {log.id: Draft.of(replace(log, draft=True)).tracked(untrained) for log in logs}

    def hits(tracker: Tracker) -> int:
        return sum(outcome.hits for outcome in score(test, tracker.track_dataset(test)).outcomes)

    found: dict[str, Any] = {"test turns": sum(map(len, test["turns"])), "schema alone": hits(untrained)}
    for order, queue in zip(ORDERS, (logs, sorted(logs, key=lambda log: drafts[log.id].certainty)), strict=True):
        checked = to_dataset(queue[: options.checked], facts)
        drafted = score(checked, to_dataset(drafts[name].dialogue for name in checked["id"]))
        tracker = train(checked, base=base, seed=options.seed, steps=options.steps, resume=False)
        wrong = sum(outcome.hits < outcome.turns for outcome in drafted.outcomes)
        found[order] = {"right": hits(tracker), "turns read": drafted.turns, "wrong drafts": wrong}
    return found


def summary(domains: list[dict[str, Any]]) -> dict[str, Any]:
    turns = [domain["test turns"] for domain in domains]
    right = {order: [domain[order]["right"] for domain in domains] for order in ORDERS}
    gain = paired_bootstrap(*right.values(), turns)  # over domains, as each has one pair of training runs
    right["schema alone"] = [domain["schema alone"] for domain in domains]
    return {
        "domains": len(domains),
        "test turns": sum(turns),
        "jga": {name: round(100 * sum(hits) / sum(turns), 1) for name, hits in right.items()},
        "gain of least certain": round(gain.difference, 1),
        "95% interval": [round(end, 1) for end in gain.interval],
        **{
            work: {order: sum(domain[order][work] for domain in domains) for order in ORDERS}
            for work in ("turns read", "wrong drafts")
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base", default="fewturn/small")
    parser.add_argument("--logs", type=int, default=12, help="The dialogues of a domain to choose from.")
    parser.add_argument("--checked", type=int, default=4, help="How many of them each order takes.")
    parser.add_argument("--steps", type=int, help="By default as `train` chooses.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cpu-seconds", type=float, default=float("inf"), help="Start no domain after this.")
    parser.add_argument("--output", type=Path, default=Path(__file__).parent / "results" / "labelling_order.json")
    options = parser.parse_args()

    everyday, base = load_dataset("everyday"), load_base(options.base)
    rows = concatenate_datasets([everyday["validation_shots"], everyday["validation"]])
    settings = {name: getattr(options, name) for name in ("base", "logs", "checked", "steps", "seed")}
    found = {}
    for domain in sorted({names[0] for names in everyday["validation_shots"]["domains"]}):
        found[domain] = simulate(select_domain(rows, domain), base, options)
        record = settings | {"base fingerprint": base.fingerprint, "cpu seconds": round(time.process_time())}
        record |= summary(list(found.values()))
        options.output.write_text(json.dumps(record | {"by domain": found}, indent=1) + "\n", encoding="utf-8")
        print(json.dumps(record), flush=True)
        if time.process_time() > options.cpu_seconds:
            break


if __name__ == "__main__":
    main()
