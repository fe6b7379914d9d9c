"""The server's behaviour under load, and a fuzz of its API.

Usage: python benchmarks/serving/speed.py [--model RUN] [--clients 32] [--seconds 60]
"""

import argparse
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.transcripts import read_transcript

LINES = [turn.text for turn in read_transcript(SAMPLE_TRANSCRIPT)]


@contextmanager
def serving(model="starter"):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "unifast", "serve", "--model", model, "--port", str(port)]
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
    start = time.perf_counter()
    with client, psutil.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.ConnectError):
                    client.get("/health")
                    break
                time.sleep(0.02)
            print(f"ready in {time.perf_counter() - start:.1f} s")
            yield client, server
        finally:
            server.terminate()


def dialogue(first):
    """Ten different turns: equal ones would be encoded once."""
    lines = islice(cycle(LINES), first, first + 10)
    return [{"speaker": "AB"[n % 2], "text": f"{line} {n}"} for n, line in enumerate(lines)]


def load(client, server, clients, seconds):
    files = {
        "media": (SAMPLE_RECORDING.name, SAMPLE_RECORDING.read_bytes()),
        "transcript": (SAMPLE_TRANSCRIPT.name, SAMPLE_TRANSCRIPT.read_bytes()),
    }
    requests = [{"url": "/v1/score", "json": {"utterances": dialogue(n)}} for n in range(7)]
    requests.append({"url": "/v1/score/upload", "files": files})
    alone = [client.post(**request).raise_for_status().content for request in requests]
    end = time.monotonic() + seconds

    def keep_asking(number):
        request, expected = requests[number % len(requests)], alone[number % len(requests)]
        outcomes = Counter()
        while time.monotonic() < end:
            answer = client.post(**request)
            outcomes[answer.status_code, "same" if answer.content == expected else "other"] += 1
        return outcomes

    memory, health = [], []
    with ThreadPoolExecutor(clients) as pool:
        outcomes = pool.map(keep_asking, range(clients))
        while time.monotonic() < end:
            time.sleep(0.25)
            memory.append(server.memory_info().rss / 1e6)
            health.append(client.get("/health").elapsed.total_seconds())
    quarter = len(memory) // 4
    peaks = ", ".join(f"{max(memory[n * quarter :][:quarter]):.0f}" for n in range(4))
    print(f"{clients} clients for {seconds} s: {dict(sum(outcomes, Counter()))}")
    print(f"  most MB in each quarter: {peaks}; slowest /health: {1000 * max(health):.0f} ms")


def fuzz(client):
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--seed=0"]
    options = ["--max-examples=60", "--checks=not_a_server_error,response_schema_conformance"]
    with TemporaryDirectory() as scratch:
        schema = str(client.base_url.join("/openapi.json"))
        subprocess.run([*command, schema, *options], check=True, cwd=scratch)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=60)
    arguments = parser.parse_args()
    with serving(arguments.model) as (client, server):
        load(client, server, arguments.clients, arguments.seconds)
        fuzz(client)


if __name__ == "__main__":
    main()
