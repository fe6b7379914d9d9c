import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest
import uvicorn

from unifast import Scorer
from unifast.app.server.api import create_app
from unifast.app.server.schemas import Limits
from unifast.data.progress import progress


@pytest.fixture(scope="session")
def scorer():
    return Scorer.load()


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="critical"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        host, port = server.servers[0].sockets[0].getsockname()
        with httpx.Client(base_url=f"http://{host}:{port}", timeout=60, trust_env=False) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def client(scorer):
    """For a real server on loopback, which the tests share."""
    with running(create_app(scorer, limits=Limits(silent_seconds=60))) as client:
        yield client


@pytest.fixture
def serve(scorer):
    """`serve(key, **limits)` starts another."""
    with ExitStack() as stack:
        yield lambda key=None, **limits: stack.enter_context(
            running(create_app(scorer, key, Limits(**{"silent_seconds": 60, **limits})))
        )


@pytest.fixture
def slow(scorer, monkeypatch):
    """Makes each recording a long one: it stays a quarter done until `release` is set."""

    class Slow:
        begun, release, stopped = (threading.Event() for _ in range(3))
        count, failure = 0, None

    score = scorer.score_reading

    def held(reading, options):
        if reading.recording:
            Slow.count += 1
            try:
                with progress("transcribing", 4, done=1) as advance:
                    Slow.begun.set()
                    while not Slow.release.wait(0.02):
                        advance(0)
            finally:
                Slow.stopped.set()
            if Slow.failure:
                raise Slow.failure
        return score(reading, options)

    monkeypatch.setattr(scorer, "score_reading", held)
    yield Slow
    Slow.release.set()


@pytest.fixture
def nginx(tmp_path):
    """`nginx(client)` gives the address of a proxy that gives up after 1.5 s of silence."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("needs nginx")

    def start(client):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (tmp_path / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                server {{
                    listen 127.0.0.1:{port};
                    location /emotions/ {{
                        proxy_pass {client.base_url}/;
                        proxy_http_version 1.1;
                        proxy_read_timeout 1500ms;
                    }}
                }}
            }}""")
        command = [program, "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]
        proxy = stack.enter_context(subprocess.Popen(command))
        stack.callback(proxy.terminate)
        while proxy.poll() is None and not (tmp_path / "nginx.pid").exists():
            time.sleep(0.01)
        return f"http://127.0.0.1:{port}/emotions/"

    with ExitStack() as stack:
        yield start
