"""The routes, and the limits on who may ask and how much."""

import asyncio
import logging
import secrets
import traceback
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.requests import ClientDisconnect

import fewturn
from fewturn.errors import FewturnError
from fewturn.serving import answers
from fewturn.serving.caching import CachingTracker
from fewturn.serving.listening import is_loopback
from fewturn.tracker.onepass.session import usable_cores
from fewturn.tracker.tracker import Tracker

log = logging.getLogger(__name__)

_UPLOAD_SECONDS = 30
_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"description": "The token is missing or wrong"},
    413: {"description": "The request is too large"},
    422: {"description": "The request is wrong, as `detail` explains"},
    429: {"description": "The queue is full"},
}
_Credentials = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def create_app(
    tracker: Tracker, *, token: str | None = None, max_bytes: int = 10**6, max_queue: int = 64, cache_mb: int = 512
) -> FastAPI:
    """With no `token`, it answers only requests that are addressed to this machine's loopback."""
    app = FastAPI(title="fewturn", version=fewturn.__version__, redoc_url=None)
    served, workers = CachingTracker(tracker, cache_mb * 10**6), usable_cores()
    served.track(["Hello"])  # so that the first request does not pay for reading the schema
    pool, places = ThreadPoolExecutor(workers), asyncio.Semaphore(workers + max_queue)

    async def admit(request: Request, credentials: _Credentials) -> None:
        if token:
            if not credentials or not secrets.compare_digest(credentials.credentials.encode(), token.encode()):
                raise HTTPException(401, "Send `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})
        elif not _is_local(request):
            raise HTTPException(403, "With no token, only localhost is answered. Start the server with one.")

    request_schema = {
        "required": True,
        "content": {"application/json": {"schema": answers.Request.model_json_schema()}},
    }

    @app.post(
        "/track",
        dependencies=[Depends(admit)],
        response_model=answers.Answer,
        responses=_REFUSALS,
        openapi_extra={"requestBody": request_schema},
    )
    async def track(request: Request) -> Response:
        """The state after the user's last message."""
        body = await _body(request, max_bytes)
        if places.locked():
            raise HTTPException(429, f"The queue of {max_queue} is full. Try again shortly.", {"Retry-After": "1"})
        async with places:
            content = await asyncio.get_running_loop().run_in_executor(pool, _answer, served, body)
        return Response(content, media_type="application/json", headers={"Cache-Control": "no-store"})

    @app.get("/schema", dependencies=[Depends(admit)])
    async def schema() -> dict[str, dict[str, dict[str, Any]]]:
        """The slots by domain, as in a schema file."""
        return served.schema.to_dict()

    @app.get("/health")
    async def health() -> dict[str, str]:
        """It needs no token and does not queue."""
        return {"status": "ok"}

    return app


def _is_local(request: Request) -> bool:
    """Another site's page in a browser on this machine can reach loopback, but shows in `Host` or `Origin`."""
    own = f"{request.url.scheme}://{request.url.netloc}"
    return is_loopback(request.url.hostname or "") and request.headers.get("origin", own) == own


async def _body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"The request is over {limit:,} bytes. Send less, or raise --max-bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for piece in request.stream():
                body += piece
                if len(body) > limit:
                    raise too_large
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, f"The request did not arrive whole within {_UPLOAD_SECONDS} seconds.") from None
    return bytes(body)


def _answer(tracker: Tracker, body: bytes) -> bytes:
    try:
        return answers.answer(tracker, body)
    except FewturnError as error:
        raise HTTPException(413 if isinstance(error, answers.TooLarge) else 422, str(error)) from None
    except Exception as error:  # its message may quote the user, so only its place is logged
        log.error("A request failed with %s at", type(error).__name__)
        for frame in traceback.extract_tb(error.__traceback__):
            log.error("  %s, line %s", frame.filename, frame.lineno)
        raise HTTPException(500, "Tracking failed. The server's log says where.") from None
