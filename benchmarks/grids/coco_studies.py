"""CoCo's tables: how far the test set repeats the training set."""

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.tables import NOT_RUN, cell
from fewturn.dialogues.model import domain_of, name_of

from .study import PAGE
from .woz import DOMAINS

DOMAIN = "restaurant"


class CheckRun(Run):
    """What `fewturn check` says of a data set's test split."""

    data: str
    config: str

    def measure(self, finished: Records) -> Record:
        from fewturn.checking import check

        [test] = (report for report in check(self.data, self.config) if report.name.endswith("/test"))
        return {"data": test.name, "slots": {slot: vars(row) for slot, row in test.slots.items()}}

    def summary(self, record: Record) -> str:
        return f"{len(record['slots'])} slots of {record['data']}"


RUNS = {"check": CheckRun(data="fewturn/multiwoz", config="2.1")}


def _tables(records: Records) -> dict[str, Table]:
    slots = records.get("check", {}).get("slots", {})
    own = [slot for slot in slots if domain_of(slot) == DOMAIN]

    def seen(domain: str) -> str:
        shares = {name_of(slot): row["seen_in_training"] for slot, row in slots.items() if domain_of(slot) == domain}
        return ", ".join(f"{name} {cell(share, 1)}" for name, share in shares.items()) or NOT_RUN

    def together(slot: str) -> list[str]:
        return ["" if other == slot else cell(slots[slot]["together"].get(other, 0), 0) for other in own]

    return {
        "seen values": [["Domain", "Test values that the train split has, %"], *([d, seen(d)] for d in DOMAINS)],
        "slots together": [["", *map(name_of, own)], *([name_of(slot), *together(slot)] for slot in own)],
    }


GRID = Grid("The overlap of MultiWOZ's test set with its train split", RUNS, _tables, PAGE)
