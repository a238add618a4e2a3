"""The stress test of one adapter, and of the same adapter trained with CoCo's rows too."""

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.tables import cell, gain, mean

from .woz import GENERATIVE

SETTINGS = {
    "original": "Original",
    "paraphrase": "Paraphrase",
    "substitution": "Value substitution",
    "frequent": "CoCo, frequent",
    "neutral": "CoCo, neutral",
    "rare": "CoCo, rare",
}


class StressRun(Run):
    base: str
    domain: str
    shots: int
    augment: str
    steps: int
    dialogues: int

    def measure(self, finished: Records) -> Record:
        from fewturn import counterfactual_set, load_dataset, sample_shots, stress
        from fewturn.benchmark.store import Trained

        splits = load_dataset("fewturn/multiwoz")
        rows = counterfactual_set(splits, domain=self.domain, n=self.dialogues, train=splits)
        settings = {"base": self.base, "augment": self.augment, "steps": self.steps}
        trained = Trained.on(sample_shots(splits, self.domain, self.shots), 0, settings)
        result = stress(trained.tracker, rows)
        record = result.to_dict(examples=0)  # the examples hold the data set's own text
        for name, setting in result.settings.items():
            hits = " ".join(f"{outcome.hits}/{outcome.turns}" for outcome in setting.scores.outcomes)
            record["settings"][name]["hits"] = hits
        return {"training": trained.training(), "results": record.pop("settings"), **record}

    def summary(self, record: Record) -> str:
        return ", ".join(f"{name} {found['jga']:.2f}" for name, found in record["results"].items())


RUNS = {
    name: StressRun(**GENERATIVE, domain="restaurant", shots=38, augment=augment, steps=500, dialogues=200)
    for name, augment in (("default", "values"), ("with-coco", "values+coco"))
}


def _result(records: Records, run: str, setting: str) -> Record | None:
    found: Record | None = records.get(run, {}).get("results", {}).get(setting)
    return found


def _gain(records: Records, setting: str) -> str:
    default, retrained = ((found := _result(records, name, setting)) and {"scores": found} for name in RUNS)
    return gain(retrained, default)


def _tables(records: Records) -> dict[str, Table]:
    def figure(run: str, *keys: str, decimals: int = 2) -> str:
        return cell(mean(records, [run], "results", *keys), decimals)

    def altered(setting: str) -> list[str]:
        if setting == "original" or not (found := _result(records, "default", setting)):
            return [""] * 3
        return [
            "{:+.2f} ({:+.1f} to {:+.1f})".format(found["change"], *found["change_interval"]),
            f"{found['altered']:.1f}%",
            f"{found['generated']:.1f}%",
        ]

    heading = ["Turns", "JGA", "Predicting nothing", "Change (paired 95% interval)", "Altered", "Of those, generated"]
    return {
        "stress": [
            heading,
            *(
                [label, figure("default", name, "jga"), figure("default", name, "empty_jga"), *altered(name)]
                for name, label in SETTINGS.items()
            ),
        ],
        "retrained": [
            ["Turns", "Predicting nothing", "Default", "With CoCo †", "Gain (paired 95% interval)"],
            *(
                [
                    label,
                    figure("default", name, "empty_jga"),
                    *(figure(run, name, "jga") for run in RUNS),
                    _gain(records, name),
                ]
                for name, label in SETTINGS.items()
            ),
        ],
    }


GRID = Grid("The stress test of a restaurant adapter, trained without and with CoCo", RUNS, _tables, "stress.md")
