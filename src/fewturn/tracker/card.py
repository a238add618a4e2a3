"""An adapter's card, filled from the run that made it."""

from pathlib import Path
from typing import Any

from fewturn.hub.cards import hub_license, render
from fewturn.hub.metadata import dataset_type
from fewturn.loading.names import model_name
from fewturn.scoring.scores import FAMILIAR
from fewturn.tracker.adapter import Adapter, SourceAdapter, Training

_METRICS = {"jga": "Joint goal accuracy", "empty_jga": "Joint goal accuracy of predicting nothing"}


def adapter_card(adapter: Adapter, base: str, source: str) -> str:
    t5, title = model_name(adapter.base.t5), ", ".join(adapter.schema.domains)
    results = [_result(scores) for scores in adapter.scores]
    sources: list[SourceAdapter | Training] = [*adapter.training.origins, adapter.training]
    license = " AND ".join(data.license for data in sources if data.license)
    metadata = {
        "base_model": None if Path(t5).is_absolute() else t5,
        "library_name": "peft",
        "license": hub_license(license),
        "language": "en",
        "tags": ["fewturn", "dialogue-state-tracking", "prompt-tuning"],
        "model-index": [{"name": f"fewturn {title}", "results": results}] if results else None,
    }
    return render(
        "adapter",
        metadata,
        title=title,
        source=source,
        base=Path(base).name if Path(base).is_absolute() else base,
        numbers=adapter.numbers,
        schema=adapter.schema,
        training=adapter.training,
        scores=adapter.scores,
        t5=t5,
        license=license,
        credit=" ".join(data.credit for data in sources),
        familiar=FAMILIAR,
        **_generative_facts(adapter),
    )


def _generative_facts(adapter: Adapter) -> dict[str, Any]:
    if adapter.method != "generative":
        return {"options": None}
    from fewturn.tracker.generative import lora
    from fewturn.tracker.generative.model import MAX_ANSWER_TOKENS

    options = adapter.details()["layout"]["options"]
    return {"options": options, "longest": MAX_ANSWER_TOKENS, "lora_scales": list(lora.SCALES.values())}


def _result(scores: dict[str, Any]) -> dict[str, Any]:
    return {
        "task": {"type": "text-generation", "name": "Dialogue state tracking"},
        "dataset": {"type": dataset_type(scores["data"]), "name": scores["data"]},
        "metrics": [{"type": key, "name": name, "value": round(scores[key], 2)} for key, name in _METRICS.items()],
    }
