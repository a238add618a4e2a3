"""A shipped base's int8 graph in fewturn's cache, which spares later processes transformers and the T5."""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from fewturn.errors import FewturnError
from fewturn.loading.names import cache_folder
from fewturn.modeling.folder import ModelFolder, Weights, write_model
from fewturn.outputs import replace_folder
from fewturn.tracker.onepass.session import Tables
from fewturn.tracker.onepass.tokenizing import Speller

GRAPH = "model.onnx"
TABLES = "tables.safetensors"
TOKENIZER = "tokenizer.json"
_KIND = "graph"
_MAKERS = ("base", "graph", "layout", "network", "prepared", "session")
_CODE = hashlib.sha256(b"".join(Path(__file__).with_name(f"{name}.py").read_bytes() for name in _MAKERS)).hexdigest()


class Prepared(NamedTuple):
    """All that a `Session` tracks with. An export holds the same files."""

    graph: bytes
    tables: Tables
    speller: Speller

    @classmethod
    def read(cls, folder: ModelFolder) -> "Prepared":
        try:
            tables = Tables(**{"word_scales": None} | folder.weights(TABLES))  # type: ignore[arg-type]
        except TypeError:
            raise folder.damaged(f"{TABLES} has other tables") from None
        return cls(folder.content(GRAPH), tables, Speller(Tokenizer.from_buffer(folder.content(TOKENIZER))))

    def files(self) -> dict[str, Weights | bytes]:
        tables = {name: table for name, table in self.tables._asdict().items() if table is not None}
        return {GRAPH: self.graph, TABLES: tables, TOKENIZER: self.speller.tokenizer.to_str().encode()}


def _place(name: str, fingerprint: str) -> Path:
    return cache_folder() / "graphs" / Path(name).name / f"{fingerprint}-{_CODE[:16]}"


def recall(name: str, fingerprint: str) -> Prepared | None:
    """None unless it is whole, and was made from these weights by this code."""
    with suppress(FewturnError, OSError):
        return Prepared.read(ModelFolder.open(_place(name, fingerprint), name, _KIND, 1, "track"))
    return None


def keep(name: str, fingerprint: str, prepared: Prepared) -> None:
    """In place of the base's earlier ones. A cache that cannot be written is no error."""
    place = _place(name, fingerprint)
    shutil.rmtree(place.parent, ignore_errors=True)
    with suppress(FewturnError, OSError), replace_folder(place, _KIND) as draft:
        write_model(draft, {"format": 1}, prepared.files(), "fewturn makes this again when it is missing.\n")
