"""A base's card."""

from pathlib import Path

from fewturn.hub.cards import hub_license, render
from fewturn.tracker.onepass.record import BaseRecord


def base_card(record: BaseRecord, name: str) -> str:
    local = Path(record.base_model).is_absolute()
    corpora = [corpus for stage in record.stages for corpus in stage.corpora]
    licenses = dict.fromkeys(part for corpus in corpora for part in corpus.license.split(" AND ") if part)
    metadata = {
        "base_model": None if local else record.base_model,
        "library_name": "peft",
        "license": hub_license(" AND ".join(licenses)),
        "language": "en",
        "tags": ["fewturn", "dialogue-state-tracking", "lora"],
    }
    t5 = Path(record.base_model).name if local else record.base_model
    credit = " ".join(corpus.credit for corpus in corpora)
    return render("base", metadata, name=name, t5=t5, record=record, credit=credit, license=" AND ".join(licenses))
