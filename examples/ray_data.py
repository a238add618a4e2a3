"""Augment labelled dialogues and track the new ones, both under Ray Data.

pip install "fewturn[ray]"
python examples/ray_data.py dialogues.jsonl --adapter my-clinic --copies 100 -o tracked.jsonl
"""

import argparse
import logging
import os
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pyarrow as pa
from datasets import Dataset

import fewturn
from fewturn.augmentation.contract import Augmenter
from fewturn.augmentation.streams import gather
from fewturn.augmenters.values import Values
from fewturn.dialogues.about import about, with_about
from fewturn.dialogues.splits import pick_split
from fewturn.formats.write import write_file
from fewturn.outputs import check_file


def augment(batch: pa.Table, augmenter: Augmenter) -> pa.Table:
    """Each new row is seeded by its source, so Ray may cut the batches as it likes."""
    return pa.table(augmenter(batch.to_pydict()), schema=augmenter.features.arrow_schema)


class Track:
    """Ray makes one in each worker, so a worker loads the model once."""

    def __init__(self, adapters: list[str]) -> None:
        self.tracker = fewturn.Tracker.from_pretrained(adapters)

    def __call__(self, batch: pa.Table) -> pa.Table:
        return self.tracker.track_dataset(Dataset(batch)).with_format("arrow")[:]


def distinct(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Two draws may give the same dialogue, and then have the same id."""
    seen: set[str] = set()
    for batch in batches:
        new = {name: row for row, name in enumerate(batch["id"].to_pylist()) if name not in seen}
        seen.update(new)
        yield batch.take(pa.array(new.values(), pa.int64()))


@contextmanager
def local_ray(workers: int) -> Iterator[None]:
    """Ray on this machine alone, contacting no other host."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this keeps Ray on loopback
    import ray

    with tempfile.TemporaryDirectory() as home:
        # Even with usage stats off, Ray asks the clouds' metadata addresses where it runs, unless this file is in
        # its home. So it gets a home of its own, while the caches and packages stay where they are.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n", encoding="utf-8")
        os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=home, USERPROFILE=home)
        with ray.init("local", num_cpus=workers + 1, include_dashboard=False, logging_level=logging.WARNING):
            yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="labelled dialogues")
    parser.add_argument("--adapter", action="append", required=True, help="a name, folder or Hub id; may be repeated")
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--copies", type=int, default=10, help="draws for each dialogue")
    parser.add_argument("--workers", type=int, default=2, help="trackers, each with one core and its own T5")
    parser.add_argument("--cluster", action="store_true", help="use the running cluster at RAY_ADDRESS")
    args = parser.parse_args()
    if min(args.copies, args.workers) < 1:
        parser.error("--copies and --workers must be 1 or more")
    inputs = [args.data, *args.adapter]
    check_file(args.output, inputs)
    sources = pick_split(fewturn.load_dataset(args.data), "learn")
    augmenter = Values(sources, seed=0, copies=args.copies)

    with nullcontext() if args.cluster else local_ray(args.workers):
        import ray.data

        ray.data.DataContext.get_current().execution_options.preserve_order = True
        rows = ray.data.from_arrow(sources.with_format("arrow")[:], override_num_blocks=4 * args.workers)
        rows = rows.map_batches(augment, fn_args=[augmenter], batch_format="pyarrow", batch_size=None)
        rows = rows.map_batches(
            Track,
            fn_constructor_args=[args.adapter],
            compute=ray.data.ActorPoolStrategy(size=args.workers),
            num_cpus=1,
            batch_format="pyarrow",
            batch_size=32,
        )
        tracked = gather(distinct(rows.iter_batches(batch_format="pyarrow")), augmenter.features)
    write_file(with_about(tracked, about(sources)), args.output, inputs=inputs)
    print(f"Wrote {len(tracked):,} new dialogues with predicted states to {args.output}")


if __name__ == "__main__":
    try:
        main()
    except fewturn.FewturnError as error:
        sys.exit(f"Error: {error}")
