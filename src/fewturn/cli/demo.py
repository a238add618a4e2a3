"""Commands: demo."""

import os
import socket
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from fewturn.cli.options import show
from fewturn.cli.tracker import Adapters, Base, Device, Dtype, Revision
from fewturn.errors import FewturnError

app = typer.Typer()

_LOOPBACK = "127.0.0.1"


@app.command()
def demo(
    adapters: Adapters = None,
    save: Annotated[Path, typer.Option(metavar="FILE", help="The file that saved dialogues are added to.")] = Path(
        "demo-dialogues.jsonl"
    ),
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 7860,
    revision: Revision = None,
    base: Base = None,
    device: Device = None,
    dtype: Dtype = None,
) -> None:
    """Try adapters and augmenters in a page that only this machine can open.

    Without --adapter it offers the shipped adapters. Ctrl-C ends it.
    """
    if find_spec("gradio") is None:
        raise FewturnError('The demo needs Gradio. In fewturn\'s source folder, run: pip install ".[demo]"')
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

    from fewturn.demo.saving import TrainingFile

    file = TrainingFile(save, adapters or ())
    with _listen(port) as listener:
        from fewturn.demo.page import Page
        from fewturn.demo.server import server_for
        from fewturn.tracker import shipped
        from fewturn.tracker.loading import load_adapters

        sources = list(dict.fromkeys(adapters or (f"fewturn/{name}" for name in shipped.NAMES)))
        loaded = load_adapters(sources, revision=revision, base=base, device=device, dtype=dtype)
        short = [Path(source).name or source for source in sources]
        names = short if len(set(short)) == len(short) else sources
        server = server_for(Page(dict(zip(names, loaded, strict=True)), file).blocks, listener)
        show(f"Open http://{_LOOPBACK}:{listener.getsockname()[1]}/ in a browser. Ctrl-C ends the demo.")
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise FewturnError(f"Cannot use port {port}: {os.strerror(error.errno or 0)}. Give another --port.") from None
