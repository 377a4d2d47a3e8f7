"""`opwatch serve`."""

import os
import socket
from pathlib import Path
from typing import Annotated

import typer

from opwatch.cli.options import Db
from parsers.errors import OpwatchError

SCRIPT = Path(__file__).parents[1] / "dashboard" / "script" / "opwatch_app.py"


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Anyone who can reach it can read and import runs.")
    ] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 8501.")] = None,
    db: Db = None,
) -> None:
    """Start the dashboard."""
    from streamlit.web import cli as streamlit

    from opwatch import Store

    store = Store(db)
    store.runs()  # a store that cannot be used should say so here, not in a browser
    _check_address(host, port)
    os.environ["OPWATCH_DB"] = str(store.path)
    flags = {
        "server.address": host,
        "server.port": port,
        "server.showEmailPrompt": "false",
        "server.fileWatcherType": "none",
        "browser.gatherUsageStats": "false",
        "client.toolbarMode": "viewer",
    }
    streamlit.main(["run", str(SCRIPT), *(f"--{name}={value}" for name, value in flags.items() if value)])


def _check_address(host: str, port: int | None) -> None:
    try:
        socket.create_server((host, port or 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise OpwatchError(f"Cannot listen on {host}: {error.strerror}. Choose another --host or --port.") from None
