"""Which files of a folder may be published, and what must not leave the machine with them."""

import json
import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from safetensors import SafetensorError, safe_open

from fewturn.dialogues.digests import is_exact
from fewturn.errors import FewturnError
from fewturn.formats.folder import DATA_FILE, SCHEMA_FILE, file_sha256, read_manifest, side_file
from fewturn.hub.cards import LABELS_DIGEST
from fewturn.hub.metadata import acceptable
from fewturn.hub.pull import ADAPTER_FILES, HEADS, RepoType
from fewturn.outputs import CARD_FILE, CARD_MARKS, SIDE_FILE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kind:
    repo_type: RepoType
    required: tuple[str, ...]
    optional: str = ""
    """A pattern for the other files that may go up."""
    without_local_base: str = "Train it on a base that is on the Hub."

    def covers(self, name: str) -> bool:
        return name in self.required or bool(re.fullmatch(self.optional, name))


_WEIGHTS = r"(adapter_)?(config\.json|model\.safetensors)"
_TOKENIZER = (
    r"(tokenizer|tokenizer_config|special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt|(spiece|spm)\.model"
)
KINDS = {
    "adapter": Kind(
        "model",
        ADAPTER_FILES,
        "",
        "Name the same weights on the Hub: `push --base HUB_ID`, or `from_pretrained(folder, base=HUB_ID)`.",
    ),
    "base": Kind("model", (*ADAPTER_FILES, HEADS)),
    "dataset": Kind("dataset", (CARD_FILE, SIDE_FILE), f"{re.escape(SCHEMA_FILE)}|{DATA_FILE}"),
    "reader": Kind(
        "model",
        (CARD_FILE, SIDE_FILE),
        f"{_WEIGHTS}|{_TOKENIZER}",
        "Train it on a base that is on the Hub, or save a whole model with --merge (`merge=True`).",
    ),
}


@dataclass(frozen=True)
class Upload:
    kind: str
    files: dict[str, Path]
    card: bytes
    side: bytes
    """These two go up in place of the folder's own."""


def prepare(folder: Path) -> Upload:
    """The files that fewturn wrote and that the kind allows, once nothing is wrong with them."""
    side = side_file(folder)
    name, written = side.get("kind"), side.get("files")
    if not isinstance(name, str) or name not in KINDS or not isinstance(written, list):
        raise FewturnError(
            f"{folder} is no folder that fewturn wrote. Make one with `fewturn build` or `fewturn train`."
        )
    kind = KINDS[name]
    files = {file: folder / file for file in sorted({*kind.required, *filter(kind.covers, map(str, written))})}
    checksums = side["checksums"] if isinstance(side.get("checksums"), dict) else {}
    for file, path in files.items():
        if not path.is_file():
            raise FewturnError(f"{path} is missing. Write the {name} again.")
        if not path.resolve().is_relative_to(folder.resolve()):
            raise FewturnError(f"{path} is a link out of the folder. Put a copy in its place to publish it.")
        if file in checksums and file_sha256(path) != checksums[file]:
            raise FewturnError(f"{path} does not match its checksum. Copy or train the {name} again.")
    if name == "dataset":
        _check_rows(folder)
    else:
        _check_model(name, side, folder)
    card = acceptable(files[CARD_FILE].read_bytes(), str(files[CARD_FILE]))
    for scores in side["scores"] if isinstance(side.get("scores"), list) else ():
        card = re.sub(LABELS_DIGEST.pattern.encode(), b"", card)
        scores["signature"] = LABELS_DIGEST.sub("", scores["signature"])
    return Upload(name, files, card, _public_side(side))


def _check_rows(folder: Path) -> None:
    for splits in read_manifest(folder).configs.values():
        for split in splits.values():
            with pq.ParquetFile(split.verified(folder)) as file:
                batches = file.iter_batches(columns=["source_digests"])
                if any(is_exact(d) for batch in batches for d in batch[0].flatten().unique().to_pylist()):
                    raise FewturnError(
                        f"The synthetic rows in {folder} have digests from fewturn 0.1, against which the values of "
                        f"their sources can be guessed. Build it again without them: `fewturn build {folder} -o NEW`."
                    )


def _check_model(name: str, side: dict[str, Any], folder: Path) -> None:
    with suppress(SafetensorError, FileNotFoundError), safe_open(folder / ADAPTER_FILES[-1], "numpy") as weights:
        if "cues" in weights.keys():  # noqa: SIM118
            raise FewturnError(
                "This adapter has word cues, from which anyone could list words that your customers said. "
                "Train it again with `fewturn train`, which fits none, and push that."
            )
    if Path(base := str(side.get("base_model"))).is_absolute():
        raise FewturnError(
            f"The base model of this {name} is the local folder {base}. Pushing would publish that path, and no other "
            f"machine could load the {name}. {KINDS[name].without_local_base}"
        )
    if name == "reader" and side.get("format") == 1 and not side.get("adapter"):
        raise FewturnError(
            f"{folder} holds the weights of {base}, and its card lacks the notice that their licence may ask for. "
            "Save it again with `Reader.from_pretrained(FOLDER).save_pretrained(FOLDER)`."
        )


def _public_side(side: dict[str, Any]) -> bytes:
    for record in (side, side.get("training")):
        if isinstance(record, dict) and any(map(is_exact, record.get("digests") or ())):
            record["digests"] = [digest for digest in record["digests"] if not is_exact(digest)]
            log.warning(
                "Leaving out the digests from fewturn 0.1, against which values can be guessed. `evaluate` cannot "
                "tell those training dialogues in the published copy; train again to mend that."
            )
    side.pop(CARD_MARKS, None)
    return (json.dumps(side, indent=1, ensure_ascii=False) + "\n").encode()
