import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from unifast.app.inference.reader import Reader
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT

DIALOGUE = {"utterances": [{"speaker": "Ann", "text": "We won!"}, {"text": " "}]}
SOUND = SAMPLE_RECORDING.read_bytes()
BOTH = {
    "media": (SAMPLE_RECORDING.name, SOUND),
    "transcript": (SAMPLE_TRANSCRIPT.name, SAMPLE_TRANSCRIPT.read_bytes()),
}


def test_a_dialogue_and_the_models_description(serve):
    client = serve()
    answer = client.post("/v1/score", json=DIALOGUE).json()
    first, empty = answer["utterances"]
    assert (first["speaker"], first["modalities"], empty["emotion"]) == ("Ann", ["text"], None)
    assert sum(first["probabilities"].values()) == pytest.approx(1, abs=1e-5)
    assert client.get("/v1/model").json()["labels"] == answer["labels"]
    assert "/v1/score/upload" in client.get("/openapi.json").json()["paths"]


def test_an_upload_scores_like_the_file_and_is_not_kept(serve, scorer, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    answer = serve().post("/v1/score/upload", files=BOTH).json()
    assert answer == scorer.score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT).to_dict()
    assert not list(tmp_path.iterdir())


def test_no_file_or_address_that_a_request_names_is_opened(serve):
    client = serve()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{}\n#EXT-X-ENDLIST\n"
        for field, name, content in [
            ("media", "list.m3u8", playlist.format(address)),
            ("media", "list.m3u8", playlist.format(SAMPLE_RECORDING)),
            ("media", "list.wav", f"ffconcat version 1.0\nfile '{SAMPLE_RECORDING}'\n"),
            ("media", "manifest.csv", f"audio\n{SAMPLE_RECORDING}\n"),
            ("transcript", "manifest.csv", f"audio\n{SAMPLE_RECORDING}\n"),
            ("media", str(SAMPLE_RECORDING), ""),
        ]:
            assert (
                client.post("/v1/score/upload", files={field: (name, content)}).status_code == 422
            )
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("route", "request_", "detail"),
    [
        ("", {"json": {"utterances": [{"speaker": "A"}]}}, "utterances.0.text: Field required"),
        ("", {"json": {"utterances": [{"text": "a", "audio": "x"}]}}, "utterances.0.audio: Extra"),
        ("", {"json": {"utterances": []}}, "utterances: List should have at least 1"),
        ("", {"content": rb'{"utterances": [{"text": "\ud800"}]}'}, "utterances.0.text: "),
        ("", {"content": b"{"}, "body: JSON decode error"),
        ("/upload", {"data": {"other": "1"}}, "send a file as `media`"),
        ("/upload", {"files": {"media": ("../a.mp4", b"junk")}}, "a.mp4: not audio or video"),
        ("/upload", {"files": {"transcript": ("a.txt", b"\xff")}}, "a.txt, line 1: not UTF-8"),
    ],
)
def test_bad_input_is_named(serve, route, request_, detail):
    headers = {} if route else {"Content-Type": "application/json"}
    answer = serve().post(f"/v1/score{route}", headers=headers, **request_)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(detail)


def test_past_a_limit_is_413(serve):
    client = serve(text_bytes=2000, upload_bytes=len(SOUND) + 1000, seconds=5, utterances=1)
    answers = {
        "2,000 bytes": client.post("/v1/score", content=b" " * 2001),
        "of 2,000": client.post("/v1/score", content=iter([b" " * 1500] * 2)),
        "utterances": client.post("/v1/score", json=DIALOGUE),
        "5 seconds": client.post("/v1/score/upload", files={"media": ("a.opus", SOUND)}),
        "the request": client.post("/v1/score/upload", files={"media": ("a.opus", SOUND * 2)}),
    }
    for cause, answer in answers.items():
        assert answer.status_code == 413
        assert cause in answer.json()["detail"]


def test_the_key_guards_everything_but_health_and_the_page(serve):
    client = serve("secret")
    assert client.get("/health").is_success
    assert client.get("/").is_success
    assert client.get("/v1/model").status_code == 401
    for given, status in {"": 401, "Bearer wrong": 401, "Bearer secret": 200}.items():
        for route, body in {"": {"json": DIALOGUE}, "/page": {"files": BOTH}}.items():
            answer = client.post(f"/v1/score{route}", headers={"Authorization": given}, **body)
            assert answer.status_code == status


def test_a_busy_server_answers_health_and_text_and_refuses_past_its_queue(serve, monkeypatch):
    busy, release, listen = threading.Event(), threading.Event(), Reader.listen

    def held(*arguments):
        busy.set()
        release.wait(60)
        return listen(*arguments)

    monkeypatch.setattr(Reader, "listen", held)
    client = serve(waiting=1)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(client.post, "/v1/score/upload", files=BOTH)
        busy.wait(60)
        statuses = [
            client.get("/health").status_code,
            client.post("/v1/score", json=DIALOGUE).status_code,
            client.post("/v1/score/upload", files=BOTH).status_code,
        ]
        release.set()
    assert [*statuses, slow.result().status_code] == [200, 200, 429, 200]


def test_the_command_binds_to_loopback_logs_one_line_and_finishes_on_sigterm(exported):
    command = [sys.executable, "-m", "unifast", "serve", "--model", exported, "--port", "0"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = {k: v for k, v in os.environ.items() if k != "UNIFAST_API_KEY"}
    with subprocess.Popen(command, env=environment, **streams) as server:
        try:
            started = next(line for line in server.stderr if "running on" in line)
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)", started)[1])
            body = b'{"utterances": [{"text": "A private matter."}]}'
            with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
                connection.sendall(
                    b"POST /v1/score HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
                    b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
                )
                assert b"100 Continue" in connection.recv(100)
                server.terminate()
                next(line for line in server.stderr if "Shutting down" in line)
                connection.sendall(body)
                assert b"200 OK" in connection.recv(100)
            log, errors = server.communicate(timeout=60)
        finally:
            server.kill()
    assert len(log.splitlines()) == 1
    assert "private" not in log + errors
