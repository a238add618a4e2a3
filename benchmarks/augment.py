"""Speed and peak memory of the augmenters, on one core, from five dialogues into a `Dataset`.

    python benchmarks/augment.py -o benchmarks/results/augment.json

Each run has a process of its own. Its time includes fitting the method and leaves out imports and loading the shots.
"""

import argparse
import json
import os
import platform
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from datasets import Dataset

import fewturn
from fewturn.augmentation.run import augment
from fewturn.dialogues.comprehension import to_comprehension
from fewturn.outputs import check_file, replace_file

CASES = {
    "values": ("values", None),
    "nshot": ("nshot", None),
    "velocidapter": ("velocidapter", None),
    "velocidapter-pack": ("velocidapter", "fewturn/restaurant"),
    "velocidapter-pack-mrc": ("velocidapter", "fewturn/restaurant"),
}
DOMAIN, SHOTS = "restaurant", 5


def peak_mib() -> int:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, `getrusage` starts from the peak of the parent process
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) // 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (2**20 if sys.platform == "darwin" else 1024)


def measure(case: str, shots: Dataset, n: int) -> dict[str, Any]:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    method, pack = CASES[case]
    shots = to_comprehension(shots) if case.endswith("-mrc") else shots
    before, wall, cpu = peak_mib(), time.perf_counter(), time.process_time()
    made = augment(shots, method, n, pack=pack)
    wall, cpu, peak = time.perf_counter() - wall, time.process_time() - cpu, peak_mib()
    dialogues = len(made.unique("dialogue_id")) if case.endswith("-mrc") else len(made)
    return {
        "case": case,
        "asked": n,
        "rows": len(made),
        "dialogues": dialogues,
        "seconds": round(wall, 2),
        "cpu_seconds": round(cpu, 2),
        "dialogues_per_cpu_second": round(dialogues / cpu),
        "peak_mib": peak,
        "peak_mib_before": before,
        "dataset_mib": made.data.nbytes // 2**20,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the JSON record to write")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    args = parser.parse_args()
    check_file(args.output)
    shots = fewturn.sample_shots(fewturn.load_dataset("multiwoz", split="train"), DOMAIN, SHOTS)
    print("| Case | Rows | CPU seconds | Dialogues a CPU second | Peak MiB |\n| --- | --- | --- | --- | --- |")
    runs = []
    for case in args.cases:
        for n in args.sizes:
            with ProcessPoolExecutor(1, get_context("spawn")) as worker:
                run = worker.submit(measure, case, shots, n).result()
            runs.append(run)
            figures = [f"{run[key]:,}" for key in ("rows", "cpu_seconds", "dialogues_per_cpu_second", "peak_mib")]
            print(f"| {' | '.join([case, *figures])} |", flush=True)
    record = {"fewturn": fewturn.__version__, "python": platform.python_version(), "machine": platform.machine()}
    with replace_file(args.output) as draft:
        draft.write_text(json.dumps(record | {"shots": list(shots["id"]), "runs": runs}, indent=1) + "\n")


if __name__ == "__main__":
    main()
