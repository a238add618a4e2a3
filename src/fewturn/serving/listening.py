"""The address, and running until told to stop."""

import logging
import signal
import socket
from ipaddress import ip_address
from typing import Any

import uvicorn

from fewturn.errors import FewturnError

log = logging.getLogger(__name__)


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_address(host: str, token: str | None) -> None:
    if token and not (token.isascii() and token.isprintable() and " " not in token):
        raise FewturnError("The token has a space or a character that no header can hold. Use letters and digits.")
    if not token and not is_loopback(host):
        raise FewturnError(
            f"On {host or 'every address'}, other machines could use the tracker. "
            "Set FEWTURN_TOKEN to a long random text, or leave out --host."
        )


def run(app: Any, host: str, port: int) -> None:
    """Serve until SIGINT or SIGTERM, and then finish the requests in hand. Call it in the main thread."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise FewturnError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Give another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for its second half
    # A query string may hold a user's words, so there is no access log.
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False))
    for stop in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has finished
        signal.signal(stop, server.handle_exit)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("Serving on %s, with its description at %s/docs. Stop it with Ctrl-C.", address, address)
    with listener:
        server.run([listener])
