"""A small Hub on loopback that serves the real clients, and the `hub` fixture that points them at it."""

import base64
import hashlib
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import datasets
import huggingface_hub
import pytest
import transformers.utils.hub
import yaml
from huggingface_hub import constants

HOST = "127.0.0.1"
TOKEN = "loopback-token"
LARGE = (".parquet", ".safetensors")
LICENSES = {"apache-2.0", "cc-by-4.0", "cc-by-sa-4.0", "cc0-1.0", "mit", "openrail++", "other", "unknown"}


class Refusal(Exception):
    def __init__(self, status, code="", message=""):
        self.reply = status, {"error": message or code or "refused"}, {"X-Error-Code": code}


@dataclass
class Repo:
    private: bool
    commits: dict = field(default_factory=dict)
    tags: dict = field(default_factory=dict)

    def commit(self, files):
        sha = hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()
        self.commits[sha] = files
        return sha

    def sha(self, revision=None):
        sha = list(self.commits)[-1] if revision in (None, "main") else self.tags.get(revision, revision)
        if sha not in self.commits:
            raise Refusal(404, "RevisionNotFound")
        return sha

    def files(self, revision=None):
        return self.commits[self.sha(revision)]


def entry(path, content):
    described = {"type": "file", "path": path, "size": len(content)}
    if path.endswith(LARGE):
        lfs = {"oid": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
        return described | {"oid": hashlib.sha1(repr(lfs).encode()).hexdigest(), "lfs": lfs}
    return described | {"oid": hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()}


def card_errors(card):
    """The real Hub's two rules that fewturn's cards have broken. `LICENSES` is the part of its list that tests use."""
    front = re.match(r"\s*---\r?\n(.*?)\n---", card, re.DOTALL)
    metadata = (front and yaml.safe_load(front[1])) or {}
    licenses = metadata.get("license", [])
    if not set([licenses] if isinstance(licenses, str) else licenses) <= LICENSES:
        yield f'"license" must be one of {sorted(LICENSES)}'
    for result in (result for model in metadata.get("model-index", []) for result in model["results"]):
        if not re.fullmatch(r"(?:[\w-]+/)?[\w.-]+", result["dataset"]["type"], re.ASCII):
            yield '"dataset.type" fails to match the required pattern'


class Hub(ThreadingHTTPServer):
    """`repos` is by (type, id). `received` holds every byte sent. A path that matches `failing` is refused.

    While it is `full`, it takes no large file.
    """

    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.repos, self.blobs, self.received = {}, {}, []
        self.failing, self.full = None, False

    def add(self, repo_type, repo_id, files=None, private=False):
        repo = self.repos[repo_type, repo_id] = Repo(private)
        repo.commit({".gitattributes": b"*.parquet filter=lfs\n", **(files or {})})
        return repo

    def answer(self, method, path, query, body, trusted):
        self.received.append(path.encode() + b"\n" + body)
        if self.failing and re.search(self.failing, path):
            raise Refusal(422, "Interrupted")
        if method == "PUT":
            self.blobs[path.rpartition("/")[2]] = body
            return {}
        if method == "POST" and not trusted and "/paths-info/" not in path:
            raise Refusal(401)
        if path == "/api/validate-yaml":
            errors = [{"message": message} for message in card_errors(json.loads(body)["content"])]
            return 400 if errors else 200, {"errors": errors, "warnings": []}, {}
        if self.full and path.endswith("/info/lfs/objects/batch"):
            raise Refusal(403, message="Private repository storage limit reached")
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.endswith("/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            return {"objects": [o | {"actions": {"upload": {"href": f"{self.url}/lfs/{o['oid']}"}}} for o in objects]}
        route = re.fullmatch(r"/(?:api/)?(?:(dataset|model)s/)?([^/]+/[^/]+)(?:/([^/]+)(?:/([^/]+)(?:/(.+))?)?)?", path)
        repo_type, repo_id, verb, revision, rest = (
            (part and unquote(part) for part in route.groups()) if route else [None] * 5
        )
        repo = self.repos.get((repo_type or "model", repo_id))
        if repo is None or (repo.private and not trusted):
            raise Refusal(404, "RepoNotFound")
        if method == "POST" and verb != "paths-info":
            return self.write(repo, repo_id, verb, revision, body)
        return self.read(repo, repo_id, verb, revision, rest, query | parse_qs(body.decode()))

    def create(self, asked):
        repo_type, repo_id = asked.get("type", "model"), f"{asked['organization'] or 'me'}/{asked['name']}"
        reply = {"url": f"{self.url}/{'datasets/' * (repo_type == 'dataset')}{repo_id}"}
        if (repo_type, repo_id) in self.repos:
            return 409, reply, {}
        self.add(repo_type, repo_id, private=asked.get("visibility") == "private")
        return reply

    def write(self, repo, repo_id, verb, revision, body):
        if verb == "preupload":
            modes = {f["path"]: "lfs" if f["path"].endswith(LARGE) else "regular" for f in json.loads(body)["files"]}
            return {"files": [{"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()]}
        if verb == "tag":
            if (tag := json.loads(body)["tag"]) in repo.tags:
                raise Refusal(409)
            repo.tags[tag] = repo.sha(revision)
            return {}
        files = dict(repo.files())
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
                self.received.append(files[value["path"]])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.blobs[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        for message in card_errors(files.get("README.md", b"").decode()):
            raise Refusal(400, message=message)
        sha = repo.commit(files)
        return {"commitOid": sha, "commitUrl": f"{self.url}/{repo_id}/commit/{sha}"}

    def read(self, repo, repo_id, verb, revision, path, query):
        if verb == "refs":
            tags = [{"name": tag, "ref": f"refs/tags/{tag}", "targetCommit": sha} for tag, sha in repo.tags.items()]
            return {"branches": [], "converts": [], "tags": tags}
        files, sha = repo.files(revision), repo.sha(revision)
        entries = [entry(*file) for file in files.items()]
        folders = {name[: match.start()] for name in files for match in re.finditer("/", name)}
        entries += [{"type": "directory", "path": name, "oid": sha} for name in sorted(folders)]
        if verb == "paths-info":
            return [found for found in entries if found["path"] in query["paths"]]
        if verb == "tree":
            depth = ".+" if query.get("recursive", ["false"])[0].lower() == "true" else "[^/]+"
            return [
                found for found in entries if re.fullmatch(re.escape(f"{path}/" if path else "") + depth, found["path"])
            ]
        if verb == "resolve":
            if path not in files:
                raise Refusal(404, "EntryNotFound")
            return 200, files[path], {"ETag": f'"{hashlib.sha256(files[path]).hexdigest()}"', "X-Repo-Commit": sha}
        return {"id": repo_id, "sha": sha, "private": repo.private, "siblings": [{"rfilename": name} for name in files]}


class Handler(BaseHTTPRequestHandler):
    def serve(self):
        address = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        trusted = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        try:
            reply = self.server.answer(self.command, address.path, parse_qs(address.query), body, trusted)
        except Refusal as refusal:
            reply = refusal.reply
        status, content, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        if span := status == 200 and re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            status, content = 206, content[int(span[1]) : int(span[2] or len(content)) + 1]
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, *args):
        pass


def upload_model(folder, repo_id):
    """Put a base model on the test's Hub, and return its id."""
    api = huggingface_hub.HfApi()
    api.create_repo(repo_id)
    files = [huggingface_hub.CommitOperationAdd(file.name, file) for file in folder.iterdir()]
    api.create_commit(repo_id, files, commit_message="Add the model")
    return repo_id


@pytest.fixture
def hub(monkeypatch, tmp_path_factory):
    """An empty Hub, with the Hugging Face libraries logged in to it and using scratch caches.

    Settings are patched in the imported modules and not in the environment, so other tests keep the usual cache.
    A test that looks up any other host fails.
    """
    server, home, elsewhere = Hub(), tmp_path_factory.mktemp("hf"), []
    settings = {
        constants: {
            "ENDPOINT": server.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_XET": True,
        },
        huggingface_hub.hf_api.api: {"endpoint": server.url},
        transformers.utils.hub: {"_hf_api": None},  # its shared client keeps the endpoint that it was made with
        datasets.config: {
            "HF_ENDPOINT": server.url,
            "HF_DATASETS_CACHE": home / "datasets",
            "DOWNLOADED_DATASETS_PATH": home / "downloads",
            "HF_HUB_OFFLINE": False,
            "HF_UPDATE_DOWNLOAD_COUNTS": False,
            "USE_PARQUET_EXPORT": False,
        },
    }
    for owner, values in settings.items():
        for name, value in values.items():
            monkeypatch.setattr(owner, name, value)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setenv("no_proxy", "*")
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host != HOST:
            elsewhere.append(host)
            raise socket.gaierror(f"{host} is not the test's Hub")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    huggingface_hub.close_session()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    huggingface_hub.close_session()
    server.shutdown()
    server.server_close()
    assert not elsewhere
