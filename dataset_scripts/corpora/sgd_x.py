"""SGD with the five rewordings of each slot's description that SGD-X gives."""

import json
from collections.abc import Mapping

from datasets import Dataset

from fewturn.dialogues.about import Metadata, about, with_about
from fewturn.dialogues.schema import Schema
from fewturn.loading.folders import split_of
from fewturn.loading.script import Sources

from .corpus import PinnedTree


class SGDX(PinnedTree):
    name = "sgd-x"
    repository, commit = (
        "google-research-datasets/dstc8-schema-guided-dialogue",
        "e852981ae34990f4358979625854259302feaa78",
    )

    title = "SGD-X"
    description = "SGD's train and validation dialogues, with five paraphrases of each slot's description."
    license = "cc-by-sa-4.0"
    credit = "SGD-X: Lee et al. 2022. Schema-Guided Dialogue: Rastogi et al. 2020."
    notes = ("A slot keeps SGD's name and description. Its `questions` are the five paraphrases.",)

    def builds_on(self, config: str) -> tuple[str, str | None]:
        return "sgd", None

    def generate(self, config: str, sources: Sources) -> Mapping[str, Dataset]:
        slots = {split: dict(about(rows).schema) for split, rows in sources.base.items() if split != "test"}
        for path, content in self.contents(sources).items():
            ours = slots.get(split_of(path), {})
            for service in json.loads(content):
                # A variant renames the slots, keeps their order, and adds its number to the service's name.
                names = [name for name in ours if name.startswith(f"{service['service_name'][:-1]}-")]
                asked = {
                    s for intent in service["intents"] for s in (*intent["required_slots"], *intent["optional_slots"])
                }
                reworded = [slot["description"] for slot in service["slots"] if slot["name"] in asked]
                if len(names) == len(reworded):
                    for name, text in zip(names, reworded, strict=True):
                        ours[name] = ours[name].model_copy(update={"questions": (*ours[name].questions, text)})
        return {split: with_about(sources.base[split], Metadata(Schema(ours))) for split, ours in slots.items()}
