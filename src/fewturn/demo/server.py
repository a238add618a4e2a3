"""Serving the page to this machine alone."""

import re
import socket
from collections.abc import Awaitable, Callable

import gradio as gr
import uvicorn
from fastapi import FastAPI, Request, Response

from fewturn.pages.render import render

# Gradio also has routes that upload, serve files and fetch addresses. The page uses none of them.
_ROUTES = re.compile(
    r"/(|config|theme\.css|favicon\.ico|manifest\.json|(assets|static|svelte)/.+"
    r"|gradio_api/(info|app_id|queue/(join|data)|heartbeat/\w+))"
)
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


def server_for(page: gr.Blocks, listener: socket.socket) -> uvicorn.Server:
    """A server to `run([listener])`. It is mounted rather than launched, since launching makes requests."""
    host, port = listener.getsockname()
    app = FastAPI(openapi_url=None)
    app.middleware("http")(_guard)
    fonts = [gr.themes.Font(name) for name in ("Segoe UI", "Helvetica Neue", "Arial", "sans-serif")]
    gr.mount_gradio_app(
        app,
        page,
        "/",
        server_name=host,
        server_port=port,
        theme=gr.themes.Base(primary_hue="teal", neutral_hue="slate", font=fonts),
        css=render("parts.css") + render("demo.css"),
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
        pwa=False,
    )
    return uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=1))


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Another site in the same browser can reach loopback too, by its own host name or from its own origin."""
    host = request.headers.get("host", "")
    if host.partition(":")[0] not in ("127.0.0.1", "localhost") or (
        request.headers.get("origin", f"http://{host}") != f"http://{host}"
    ):
        return Response("The demo answers only its own page, at 127.0.0.1 or localhost.", 403)
    if not _ROUTES.fullmatch(request.scope["path"]):
        return Response("Not found.", 404)
    response = await answer(request)
    response.headers["Content-Security-Policy"] = _POLICY
    return response
