"""The Hub's rules for the metadata at the top of a card."""

import re
from typing import Any

import yaml

from fewturn.errors import FewturnError

_LICENSES = """
    afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m bigscience-bloom-rail-1.0
    bigscience-openrail-m bsd bsd-2-clause bsd-3-clause bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5
    cc-by-3.0 cc-by-4.0 cc-by-nc-2.0 cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0
    cc-by-nc-sa-3.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0 epl-2.0 etalab-2.0
    eupl-1.1 eupl-1.2 fair-noncommercial-research-license gemma gfdl gpl gpl-2.0 gpl-3.0 grok2-community h-research
    intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1 llama3.2 llama3.3 llama4 lppl-1.3c mit
    mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openmdw-1.0 openmdw-1.1 openrail openrail++ osl-3.0 other pddl postgresql
    unknown unlicense wtfpl zlib
"""
LICENSES = frozenset(_LICENSES.split())
_DATASET_TYPE = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)
_FRONT = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)


def require_license(name: object, place: str = "") -> None:
    if str(name) not in LICENSES:
        raise FewturnError(
            f"{place}{name!r} is no licence id that the Hub takes. Use its spelling, as in mit or cc-by-4.0, "
            "or other for terms of your own."
        )


def dataset_type(name: str) -> str:
    """What scores were measured on, as an id: `multiwoz/2.1/test` gives `multiwoz-2.1-test`."""
    return re.sub(r"[^\w.-]+", "-", name, flags=re.ASCII).strip("-") or "unnamed"


def acceptable(card: bytes, place: str) -> bytes:
    """`card` with its data sets named as the Hub needs them. Other metadata that the Hub would refuse is an error."""
    if not (front := _FRONT.match(card)):
        return card
    try:
        metadata = yaml.safe_load(front[1]) or {}
        licenses = metadata.get("license") or []
        datasets = [result["dataset"] for model in metadata.get("model-index") or () for result in model["results"]]
        odd: list[Any] = [dataset for dataset in datasets if not _DATASET_TYPE.fullmatch(dataset["type"])]
    except (yaml.YAMLError, AttributeError, KeyError, TypeError):
        raise FewturnError(f"{place}: the metadata between the two --- lines is not valid. Correct it.") from None
    for name in licenses if isinstance(licenses, list) else [licenses]:
        require_license(name, f"{place}: ")
    if not odd:
        return card
    for dataset in odd:
        dataset["type"] = dataset_type(dataset["type"])
    return card[: front.start(1)] + dump(metadata).encode() + card[front.end(1) :]


def dump(metadata: dict[str, Any]) -> str:
    return yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
