"""Publishing a folder that fewturn wrote: a fixed list of files, one commit, one tag."""

import logging
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile

import fewturn
from fewturn.dialogues.about import UNSTATED
from fewturn.errors import FewturnError
from fewturn.formats.documents import blob_sha1
from fewturn.formats.folder import file_sha256, read_manifest, side_file
from fewturn.hub.cards import loading_from
from fewturn.hub.pull import hub_errors
from fewturn.hub.uploads import KINDS, prepare
from fewturn.outputs import CARD_FILE, SIDE_FILE

log = logging.getLogger(__name__)


_TAG = re.compile(r"(?!main$|.*\.\.|.*\.lock$)\w([\w.+-]*\w)?", re.ASCII)


def push_folder(
    folder: str | Path,
    repo_id: str,
    *,
    private: bool = True,
    tag: str | None = None,
    allow_unlicensed: bool = False,
    token: str | None = None,
) -> str:
    """Publish a data set, adapter, base or reader folder, and return the address of the tagged version.

    Args:
        private: False makes a new repository public, and is needed to push to an existing public one.
        tag: By default a data set's version, as in `v1.0.0`, or for a model the next of `v1`, `v2`. A tag never moves.
        allow_unlicensed: Lets data whose authors stated no licence go public.
    """
    folder = Path(folder)
    upload = prepare(folder)
    if upload.kind == "dataset":
        manifest = read_manifest(folder)
        tag = f"v{manifest.version}" if tag is None else tag
        if manifest.license == UNSTATED and not private and not allow_unlicensed:
            raise FewturnError(
                f"The authors of the data in {manifest.name} stated no licence, so it may not be yours to share. "
                "Push it privately, or if you have their permission add --allow-unlicensed (`allow_unlicensed=True`)."
            )
    if tag is not None and not _TAG.fullmatch(tag):
        raise FewturnError(f"{tag!r} cannot be a tag. Use letters, digits, dots and hyphens, as in v1.0.0.")
    api = HfApi(token=token, library_name="fewturn", library_version=fewturn.__version__)
    with hub_errors(repo_id), tempfile.TemporaryDirectory() as scratch:
        repo = _Repo(api, repo_id, upload.kind, private)
        files = dict(upload.files)
        for file, content in {CARD_FILE: loading_from(upload.card, repo.id), SIDE_FILE: upload.side}.items():
            files[file] = Path(scratch, file)
            files[file].write_bytes(content)
        tag = repo.publish(files, tag)
    log.info("%s is %s; its revision %s holds %d files.", repo.id, repo.visibility, tag, len(files))
    return f"{repo.url}/tree/{tag}"


class _Repo:
    """A repository that may take a folder of this kind. It is created if there is none."""

    def __init__(self, api: HfApi, repo_id: str, kind: str, private: bool) -> None:
        self.api, self.kind, self.type = api, KINDS[kind], KINDS[kind].repo_type
        self.url = api.create_repo(repo_id, repo_type=self.type, private=private, exist_ok=True)
        self.id = repo_id if "/" in repo_id else self.url.repo_id
        # `private` has no effect on a repository that exists, so ask.
        info = api.repo_info(self.id, repo_type=self.type)
        if private and not info.private:
            raise FewturnError(
                f"{self.id} exists and is public, so nothing was uploaded. "
                "Choose another name, or publish openly with --public (`private=False`)."
            )
        if info.private and not private:
            log.warning("%s exists and stays private. Make it public in its settings on the Hub.", self.id)
        self.visibility = "private" if info.private else "public"
        self.head = info.sha
        self.present = self._files_at(self.head)
        if self.present.keys() - {".gitattributes", CARD_FILE} and self._kind_present() != kind:
            raise FewturnError(f"{self.id} holds other work than a fewturn {kind}. Choose another name.")

    def publish(self, files: Mapping[str, Path], tag: str | None) -> str:
        """Commit `files` unless they are there already, and return the tag that names them."""
        tags = self._tags()
        unchanged = self._same(self.present, files)
        if tag is None:
            last = max((int(name[1:]) for name in tags if re.fullmatch(r"v\d+", name)), default=0)
            again = unchanged and last and self._same(self._files_at(f"v{last}"), files)
            tag = f"v{last if again else last + 1}"
        if tag in tags:
            if not self._same(self._files_at(tag), files):
                raise FewturnError(
                    f"{self.id} has other content under the tag {tag}, and a tag never moves. "
                    "Give a new --tag, or build a data set with a new --version."
                )
            return tag
        commit = self.head if unchanged else self._commit(files, f"Publish {tag}")
        self.api.create_tag(self.id, repo_type=self.type, tag=tag, revision=commit)
        return tag

    def _commit(self, files: Mapping[str, Path], message: str) -> str:
        added = [CommitOperationAdd(name, path) for name, path in files.items()]
        stale = [CommitOperationDelete(name) for name in self.present if self.kind.covers(name) and name not in files]
        return self.api.create_commit(
            self.id, [*added, *stale], repo_type=self.type, commit_message=message, parent_commit=self.head
        ).oid

    def _kind_present(self) -> object:
        if SIDE_FILE not in self.present:
            return None
        side = self.api.hf_hub_download(self.id, SIDE_FILE, repo_type=self.type, revision=self.head)
        return side_file(Path(side).parent).get("kind")

    def _tags(self) -> set[str]:
        if SIDE_FILE not in self.present:
            return set()
        return {ref.name for ref in self.api.list_repo_refs(self.id, repo_type=self.type).tags}

    def _files_at(self, revision: str | None) -> dict[str, RepoFile]:
        tree = self.api.list_repo_tree(self.id, repo_type=self.type, revision=revision, recursive=True)
        return {entry.path: entry for entry in tree if isinstance(entry, RepoFile)}

    def _same(self, remote: Mapping[str, RepoFile], files: Mapping[str, Path]) -> bool:
        ours = {name: file for name, file in remote.items() if self.kind.covers(name)}
        return ours.keys() == files.keys() and all(
            file.lfs.sha256 == file_sha256(files[name]) if file.lfs else file.blob_id == blob_sha1(files[name])
            for name, file in ours.items()
        )
