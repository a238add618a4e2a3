"""The stress test of one adapter, and of the same adapter trained with CoCo's rows too."""

from fewturn.benchmark.grid import Grid, Record, Records, Run, Table
from fewturn.benchmark.tables import cell, mean, pooled_gain

from .seeds import over_seeds, with_seeds
from .study import ONE_PASS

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
    dialogues: int
    seed: int = 0
    """Of the adapter. The altered turns are the same for all."""

    def measure(self, finished: Records) -> Record:
        from fewturn import counterfactual_set, load_dataset, sample_shots, stress
        from fewturn.benchmark.store import Trained

        splits = load_dataset("fewturn/multiwoz")
        rows = counterfactual_set(splits, domain=self.domain, n=self.dialogues, train=splits)
        settings = {"base": self.base, "augment": self.augment}
        trained = Trained.on(sample_shots(splits, self.domain, self.shots, self.seed), self.seed, settings)
        result = stress(trained.tracker, rows)
        record = result.to_dict(examples=0)  # the examples hold the data set's own text
        for name, setting in result.settings.items():
            hits = " ".join(f"{outcome.hits}/{outcome.turns}" for outcome in setting.scores.outcomes)
            record["settings"][name]["hits"] = hits
        return {"training": trained.training(), "results": record.pop("settings"), **record}

    def summary(self, record: Record) -> str:
        return ", ".join(f"{name} {found['jga']:.2f}" for name, found in record["results"].items())


_AUGMENT = {"default": "values", "with-coco": "values+coco"}
RUNS = with_seeds(
    {
        name: StressRun(**ONE_PASS, domain="restaurant", shots=5, augment=augment, dialogues=40)
        for name, augment in _AUGMENT.items()
    }
)


def _tables(records: Records) -> dict[str, Table]:
    records = over_seeds(records)
    scored = {f"{run} {name}": {"scores": records[run]["results"][name]} for run in records for name in SETTINGS}

    def figure(run: str, *keys: str, decimals: int = 1) -> str:
        return cell(mean(records, [run], "results", *keys), decimals)

    def altered(setting: str) -> list[str]:
        if setting == "original" or not (found := records.get("default", {}).get("results", {}).get(setting)):
            return [""] * 3
        return [
            pooled_gain(scored, [f"default {setting}"], ["default original"]),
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
                    *(figure(run, name, "jga") for run in _AUGMENT),
                    pooled_gain(scored, [f"with-coco {name}"], [f"default {name}"]),
                ]
                for name, label in SETTINGS.items()
            ),
        ],
    }


GRID = Grid("The stress test of a restaurant adapter, trained without and with CoCo", RUNS, _tables, "stress.md")
