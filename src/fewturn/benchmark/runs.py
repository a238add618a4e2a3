"""A tracker's run. Measuring it imports torch, and declaring it does not."""

from fewturn.benchmark.grid import Record, Records
from fewturn.benchmark.settings import TrackerSettings


class TrackerRun(TrackerSettings):
    def measure(self, finished: Records) -> Record:
        from fewturn.benchmark.tracking import measure

        return measure(self, finished)

    def summary(self, record: Record) -> str:
        return "JGA {jga:.2f}, predicting nothing {empty_jga:.2f}".format_map(record["scores"])
