"""A whole lab on one host: database, virtual benches, workers and the API."""

import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from instruments.bench_file import load_bench_file
from instruments.boards import BOARDS
from lab_server.api.app import create_app
from lab_server.errors import LabError
from lab_server.launch.children import await_ready, child, python_module, virtual_bench
from lab_server.launch.cluster import private_cluster
from lab_server.storage.database import connect, migrate


@dataclass(frozen=True)
class Lab:
    url: str
    database_url: str
    workers: dict[str, "subprocess.Popen[str]"]


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise LabError(f"cannot listen on {host}:{port}: {error}. Choose another --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


@contextmanager
def running_lab(
    listener: socket.socket,
    data: Path,
    database_url: str | None,
    bench_files: Sequence[Path],
    *,
    virtual: bool,
) -> Iterator[Lab]:
    """The API starts last, so a lab that answers knows all of its benches."""
    with ExitStack() as stack:
        stack.enter_context(listener)
        files = [(load_bench_file(path).name, path) for path in bench_files]
        database_url = database_url or stack.enter_context(private_cluster(data))
        engine = connect(database_url)
        stack.callback(engine.dispose)
        migrate(engine)

        if virtual:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for seed, mote in enumerate(BOARDS, 1):
                files.append((f"virtual-{mote}", scratch / f"{mote}.toml"))
                stack.enter_context(virtual_bench(mote, *files[-1], seed))
        if len(dict(files)) < len(files):
            raise LabError(f"two benches have one name: {', '.join(name for name, _ in files)}")

        # In the environment, since anyone can read a command line and the URL may hold a password.
        environment = os.environ | {"MICROJOULE_DATABASE_URL": database_url}
        workers = {
            name: stack.enter_context(
                child(
                    python_module("lab_server", "worker", "--bench", path),
                    stdout=subprocess.PIPE,
                    env=environment,
                )
            )
            for name, path in files
        }
        for name, worker in workers.items():
            await_ready(worker, f"the worker for {name}")
        yield Lab(stack.enter_context(serving(create_app(engine), listener)), database_url, workers)


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[str]:
    """Serves from a thread, and gives the base URL."""
    host, port = listener.getsockname()[:2]
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        while not server.started and thread.is_alive():
            time.sleep(0.01)
        yield f"http://{f'[{host}]' if ':' in host else host}:{port}"
    finally:
        server.should_exit = True
        thread.join()
