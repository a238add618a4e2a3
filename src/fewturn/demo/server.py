"""Serving the page to this machine alone, and what each of its actions does."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from fewturn import plugins
from fewturn.augmentation.run import GROUP
from fewturn.demo import previews
from fewturn.demo.drafts import Draft
from fewturn.demo.retraining import Retraining
from fewturn.demo.views import view
from fewturn.demo.workspace import Workspace
from fewturn.errors import FewturnError
from fewturn.formats.fields import text_of
from fewturn.pages.render import render

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Action(BaseModel):
    action: Literal["open", "new", "choose", "write", "delete", "correct", "drop", "undo", "skip", "accept", "train"]
    id: str = ""
    """Of the dialogue that the tab shows."""
    version: str = ""
    turn: int | None = None
    system: str = ""
    user: str = ""
    slot: str = ""
    value: str = ""
    names: list[str] = []


class PreviewRequest(BaseModel):
    id: str
    method: str
    source: previews.Source
    seed: int = Field(ge=0, lt=2**32)


def server_for(workspace: Workspace, training: Retraining) -> uvicorn.Server:
    """A server to `run([listener])`."""
    app = FastAPI(openapi_url=None)
    app.middleware("http")(_guard)
    for kind in (FewturnError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)

    @app.get("/")
    def page() -> Response:
        methods = sorted(plugins.names(GROUP), key="values".__ne__)
        return Response(render("demo.html", methods=methods, file=str(workspace.file.path)), media_type="text/html")

    @app.get("/demo.css")
    def style() -> Response:
        return Response(render("parts.css") + render("demo.css"), media_type="text/css")

    @app.get("/demo.js")
    def script() -> Response:
        return Response(render("demo.js"), media_type="text/javascript")

    @app.post("/act")
    def act(request: Action) -> dict[str, Any]:
        with workspace.lock:
            draft, saved = _perform(workspace, training, request)
            return view(workspace, training, draft) | {"accepted": saved}

    @app.post("/preview")
    def preview(request: PreviewRequest) -> dict[str, str]:
        with workspace.lock:
            rows = previews.rows_of(workspace, request.source, request.id)
        found = previews.preview(rows, request.method, request.seed)
        return {"html": render("previews.html", previews=found, asked=previews.ROWS)}

    return uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))


def _perform(workspace: Workspace, training: Retraining, request: Action) -> tuple[Draft, str | None]:
    """The dialogue to show next, and the id of the row that was saved, if any."""
    if request.action == "new":
        return workspace.new(), None
    draft = workspace.get(request.id) if request.id else workspace.first()
    system, user, value = (text_of(text, "The text") for text in (request.system, request.user, request.value))
    match request.action:
        case "choose":
            draft = workspace.choose(draft, request.names)
        case "write":
            draft = workspace.write_turn(draft, request.turn, system, user)
        case "delete":
            draft = workspace.delete_turn(draft, request.turn or 0)
        case "correct":
            draft = workspace.correct(draft, request.turn or 0, request.slot, value)
        case "drop":
            draft = workspace.change(draft, draft.without_domain(value))
        case "undo":
            draft = workspace.undo(draft)
        case "skip":
            workspace.skip(draft)
            draft = workspace.following()
        case "accept":
            saved = workspace.accept(draft, request.version)
            return workspace.following(), saved
        case "train":
            training.start()
    return draft, None


async def _refusal(request: Request, error: Exception) -> Response:
    malformed = isinstance(error, RequestValidationError)
    return JSONResponse({"error": "A field holds something that it cannot take." if malformed else str(error)}, 400)


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Another site in the same browser can reach loopback too, by its own host name or from its own origin.

    A form cannot post JSON, and another origin's script may not without leave.
    """
    headers = request.headers
    host = headers.get("host", "")
    if (
        host.partition(":")[0] not in ("127.0.0.1", "localhost")
        or headers.get("origin", f"http://{host}") != f"http://{host}"
        or (request.method != "GET" and headers.get("content-type") != "application/json")
    ):
        return Response("The demo answers only its own page, at 127.0.0.1 or localhost.", 403)
    response = await answer(request)
    response.headers.update(_HEADERS)
    return response
