"""Fetching from the Hub. Only data comes down: never code, never a pickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from huggingface_hub import HfApi, constants, errors, hf_hub_download
from huggingface_hub.utils import disable_progress_bars, httpx, validate_repo_id

from fewturn.errors import FewturnError
from fewturn.outputs import CARD_FILE, SIDE_FILE
from fewturn.terminal import printable

RepoType = Literal["dataset", "model"]

ADAPTER_FILES = (CARD_FILE, SIDE_FILE, "adapter_config.json", "adapter_model.safetensors")
HEADS = "heads.safetensors"
"""What a dialogue-trained base has beside an adapter's files."""
_DATA_SUFFIXES = ("csv", "gz", "json", "jsonl", "ndjson", "parquet", "tsv", "txt", "xlsx", "yaml", "yml", "zip")
_PULLED = {"model": [*ADAPTER_FILES, HEADS], "dataset": [CARD_FILE, *(f"*.{suffix}" for suffix in _DATA_SUFFIXES)]}
_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"


def out_of_reach(model: str) -> bool:
    """Whether a model must come from the cache. Left to itself, the Hub's client retries each absent file for 23 s.

    An Auto model of transformers needs `local_files_only` in its `adapter_kwargs` too.
    """
    if Path(model).exists():
        return False
    try:
        HfApi().model_info(model, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except (httpx.TransportError, errors.OfflineModeIsEnabled):
        return True
    except (httpx.HTTPError, errors.HFValidationError):
        pass  # the loader meets this too, and explains it
    return False


def is_hub_id(name: str) -> bool:
    try:
        validate_repo_id(name)
    except errors.HFValidationError:
        return False
    return True


def file_of_model(model: str, file: str, revision: str | None = None) -> Path | None:
    """A file of a model in a folder or on the Hub, or None where none is to be had."""
    if Path(model).is_dir() or not is_hub_id(model):
        return path if (path := Path(model, file)).is_file() else None
    try:
        with disable_progress_bars():
            return Path(hf_hub_download(model, file, revision=revision, local_files_only=out_of_reach(model)))
    except (errors.EntryNotFoundError, httpx.HTTPError):
        return None


def pull(repo_id: str, repo_type: RepoType, revision: str | None = None) -> Path:
    """The cached folder of a data set's data files or an adapter's files. Offline, an earlier pull is served."""
    with hub_errors(repo_id), disable_progress_bars():
        try:
            folder = HfApi().snapshot_download(
                repo_id, repo_type=repo_type, revision=revision, allow_patterns=_PULLED[repo_type]
            )
        except errors.GatedRepoError:
            raise FewturnError(f"{repo_id} is gated. Accept its terms on the Hub, then {_LOG_IN}.") from None
        except errors.RepositoryNotFoundError:
            raise FewturnError(
                f"{repo_id} is no file or folder here, and no {repo_type} repository that you can read on the Hub. "
                f"Check the name; if it is private, {_LOG_IN}."
            ) from None
        except errors.RevisionNotFoundError:
            raise FewturnError(f"{repo_id} has no revision {revision!r}. Name a tag, branch or commit of it.") from None
        except errors.LocalEntryNotFoundError:
            raise FewturnError(
                f"{repo_id} is no file or folder here, the Hub could not be reached, and the cache has no copy"
                f"{f' of {revision}' if revision else ''}. Check the name, the connection and HF_HUB_OFFLINE."
            ) from None
    if not Path(folder).is_dir():
        raise FewturnError(f"{repo_id} holds no files that fewturn reads, and code is never run. Check the name.")
    return Path(folder)


@contextmanager
def hub_errors(repo_id: str) -> Iterator[None]:
    """Turn what the Hub's client raises into one message."""
    try:
        yield
    except FewturnError:
        raise
    except errors.HFValidationError:
        raise FewturnError(f"{repo_id!r} is no Hub id. Write owner/name, in letters, digits, -, _ and dots.") from None
    except (errors.HfHubHTTPError, httpx.HTTPError, ConnectionError, RuntimeError, ValueError) as error:
        # A failed upload of one large file arrives wrapped in a RuntimeError.
        cause = error.__cause__ if isinstance(error, RuntimeError) and error.__cause__ else error
        raise FewturnError(_explained(cause, repo_id)) from error


def _explained(error: BaseException, repo_id: str) -> str:
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        reason = printable(" ".join((error.server_message or "no reason given").split()))
        if status == 401:
            return f"The Hub denied access to {repo_id}. Check the owner's name, and {_LOG_IN}."
        if status == 403:
            return f"The Hub refused {repo_id} ({reason}). A push needs write access, and room in the quota."
        return f"The Hub answered {status} for {repo_id} ({reason}). Try again."
    if isinstance(error, httpx.HTTPError | ConnectionError):
        return f"The Hub could not be reached for {repo_id}. Check the connection and HF_HUB_OFFLINE, and try again."
    return f"The transfer of {repo_id} failed: {' '.join(str(error).split())}"
