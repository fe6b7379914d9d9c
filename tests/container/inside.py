"""Runs in the slim image: serve, score one file over HTTP, and stop. See check.sh."""

import http.client
import importlib.util
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

media, modalities = Path(sys.argv[1]), sys.argv[2].split(",")
assert os.getuid() != 0, "the image runs as root"
assert importlib.util.find_spec("torch") is None, "the image holds torch"


def ask(method, path, *request):
    connection = http.client.HTTPConnection("127.0.0.1", int(os.environ["UNIFAST_PORT"]))
    connection.request(method, path, *request)
    response = connection.getresponse()
    assert response.status == 200, response.read()
    return json.load(response)


start = time.perf_counter()
with subprocess.Popen(["unifast", "serve"]) as server:
    try:
        while server.poll() is None:
            with suppress(ConnectionError):
                ask("GET", "/health")
                break
            time.sleep(0.02)
        ready = time.perf_counter() - start

        part = f'Content-Disposition: form-data; name="media"; filename="{media.name}"'
        body = f"--edge\r\n{part}\r\n\r\n".encode() + media.read_bytes() + b"\r\n--edge--\r\n"
        form = {"Content-Type": "multipart/form-data; boundary=edge"}
        turns = ask("POST", "/v1/score/upload", body, form)["utterances"]
        status = Path(f"/proc/{server.pid}/status").read_text()
    finally:
        server.terminate()

for turn in turns:
    print(*(turn[key] for key in ("start", "speaker", "emotion", "modalities", "text")))
assert modalities in [turn["modalities"] for turn in turns]
if sys.argv[3:] and Path("/model/speakers.onnx").exists():
    assert len({turn["speaker"] for turn in turns}) == int(sys.argv[3])
peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
print(f"Ready in {ready:.1f} s; peak memory {peak:.0f} MB")
