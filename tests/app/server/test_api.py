import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from unifast.app.server import uploads
from unifast.app.server.jobs import Job
from unifast.app.starter import SAMPLE_RECORDING
from unifast.data.errors import InputError

DIALOGUE = {"utterances": [{"speaker": "Ann", "text": "We won!"}, {"text": " "}]}
SOUND = SAMPLE_RECORDING.read_bytes()
CUE = "WEBVTT\n\n00:00.500 --> 00:03.500\n<v Nora>The movers come at nine.\n"
BOTH = {"media": ("Tom & Zoë (1).opus", SOUND), "transcript": ("words.vtt", CUE)}


def lines_of(answer):
    return map(json.loads, answer.iter_lines())


def until(lines, **wanted):
    return next(line for line in lines if wanted.items() <= line.items())


def test_a_dialogue_and_the_models_description(client):
    answer = client.post("/v1/score", json=DIALOGUE).json()
    first, empty = answer["utterances"]
    assert (first["speaker"], first["modalities"], empty["emotion"]) == ("Ann", ["text"], None)
    assert sum(first["probabilities"].values()) == pytest.approx(1, abs=1e-5)
    assert client.get("/v1/model").json()["labels"] == answer["labels"]


def test_the_schema_describes_the_answer_and_its_viewer_needs_no_other_server(client):
    answer = client.post("/v1/score", json=DIALOGUE).json()
    shapes = client.get("/openapi.json").json()["components"]["schemas"]
    assert set(shapes["Answer"]["properties"]) == set(answer)
    assert set(shapes["ScoredUtterance"]["properties"]) == set(answer["utterances"][0])
    assert set(shapes["Summary"]["properties"]) == set(answer["summary"][0])
    addresses = re.findall(r'(?:src|href)="(.*?)"', client.get("/docs").text)
    assert addresses
    assert all(re.match(r"/\w", one) and client.head(one).is_success for one in addresses)


def test_an_upload_scores_like_its_files_with_the_same_options(client, scorer, tmp_path):
    (recording := tmp_path / BOTH["media"][0]).write_bytes(SOUND)
    (words := tmp_path / "words.vtt").write_text(CUE)
    options = {"modalities": "audio", "speakers": "none", "language": "en"}
    expected = scorer.score(recording, transcript=words, **options).to_dict()
    assert expected["utterances"][0]["modalities"] == ["audio"]
    assert client.post("/v1/score/upload", files=BOTH, data=options).json() == expected
    *_, last = lines_of(client.post("/v1/score/stream", files=BOTH, data=options))
    assert last == {"status": "done", "result": expected}


def test_an_rttm_names_the_speakers_and_notes_name_no_folder(client):
    files = {
        "transcript": ("call.srt", "1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n"),
        "rttm": ("call.rttm", "SPEAKER call 1 0.5 2 <NA> <NA> Ana <NA> <NA>\n"),
    }
    answer = client.post("/v1/score/upload", files=files).json()
    assert answer["utterances"][0]["speaker"] == "Ana"
    manifest = f"text,audio\nGood morning.,{SAMPLE_RECORDING}\n"
    answer = client.post("/v1/score/upload", files={"transcript": ("a.csv", manifest)}).json()
    assert answer["utterances"][0]["modalities"] == ["text"]
    assert answer["notes"][0].startswith("a.csv: ")


@pytest.mark.parametrize("text", ["Ana: The rating went 3 --> 5", "speaker\ttext\nAna\tIt went up"])
def test_pasted_text_is_known_by_its_content(client, text):
    answer = client.post("/v1/score/upload", files={"transcript": ("dialogue.txt", text)}).json()
    (turn,) = answer["utterances"]
    assert (turn["speaker"], text.endswith(turn["text"])) == ("Ana", True)


def test_a_form_may_leave_a_file_field_empty(client):
    body = (
        '--b\r\nContent-Disposition: form-data; name="media"; filename=""\r\n\r\n\r\n'
        '--b\r\nContent-Disposition: form-data; name="transcript"; filename="a.txt"\r\n\r\n'
        "Ana: Hello.\r\n--b--\r\n"
    )
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/v1/score/upload", content=body, headers=headers).status_code == 200


def test_no_file_or_address_that_a_request_names_is_opened(client):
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
            answer = client.post("/v1/score/upload", files={field: (name, content)})
            assert answer.status_code == 422
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    ("route", "request_", "detail"),
    [
        ("", {"json": {"utterances": [{"speaker": "A"}]}}, "utterances.0.text: Field required"),
        ("", {"json": {"utterances": [{"text": "a", "audio": "x"}]}}, "utterances.0.audio: Extra"),
        ("", {"json": {"utterances": []}}, "utterances: List should have at least 1"),
        ("", {"json": {**DIALOGUE, "language": "French"}}, "language: expected auto or a code"),
        ("", {"content": rb'{"utterances": [{"text": "\ud800"}]}'}, "utterances.0.text: "),
        ("", {"content": b"{"}, "body: JSON decode error"),
        ("/upload", {"data": {"speakers": "2"}}, "send a file as `media`"),
        ("/upload", {"data": {"media": "a.wav"}}, "media: Expected UploadFile"),
        ("/upload", {"files": BOTH, "data": {"speakers": "0"}}, "speakers: expected auto, none"),
        ("/upload", {"files": BOTH, "data": {"speaker": "2"}}, "speaker: Extra"),
        ("/upload", {"files": BOTH, "data": {"channels": "true"}}, "Tom & Zoë (1).opus: telling"),
        ("/upload", {"files": {"media": ("../a.mp4", b"junk")}}, "a.mp4: not audio or video"),
        ("/upload", {"files": {"media": ("é" * 300 + ".mp4", b"junk")}}, "éé"),
        ("/upload", {"files": {"transcript": ("a.txt", b" ")}}, "a.txt: "),
    ],
)
def test_bad_input_is_named_with_no_flag_or_folder(client, route, request_, detail):
    headers = {} if route else {"Content-Type": "application/json"}
    answer = client.post(f"/v1/score{route}", headers=headers, **request_)
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith(detail)
    assert not re.search(r"--\w|unifast-", answer.text)


def test_past_a_limit_is_413(serve):
    client = serve(text_bytes=2000, upload_bytes=len(SOUND) + 1000, seconds=5, utterances=1)
    answers = {
        "2,000 bytes": client.post("/v1/score", content=b" " * 2001),
        "of 2,000": client.post("/v1/score", content=iter([b" " * 1500] * 2)),
        "utterances": client.post("/v1/score", json=DIALOGUE),
        "transcript": client.post("/v1/score/upload", files={"media": ("a.txt", b"a" * 2001)}),
        "5 seconds": client.post("/v1/score/upload", files={"media": ("a.opus", SOUND)}),
        "the request": client.post("/v1/score/upload", files={"media": ("a.opus", SOUND * 2)}),
    }
    for cause, answer in answers.items():
        assert answer.status_code == 413
        assert cause in answer.json()["detail"]


def test_the_key_guards_everything_but_health_and_the_page(serve):
    client = serve("secret")
    assert all(client.get(path).is_success for path in ("/health", "/", "/review.js"))
    assert client.get("/v1/model").status_code == 401
    words = {"files": {"transcript": ("a.txt", "Hello.")}}
    for given, said in {"": "needs its API key", "Bearer no": "wrong", "Bearer secret": ""}.items():
        for route, body in {"": {"json": DIALOGUE}, "/stream": words, "/page": words}.items():
            answer = client.post(f"/v1/score{route}", headers={"Authorization": given}, **body)
            assert (answer.status_code, said in answer.text) == (401 if said else 200, True)


def test_a_busy_server_answers_health_and_text_and_refuses_past_its_queue(serve, slow):
    client = serve(waiting=1)
    with ThreadPoolExecutor() as pool:
        long = pool.submit(client.post, "/v1/score/upload", files=BOTH)
        assert slow.begun.wait(60)
        statuses = [
            client.get("/health").status_code,
            client.post("/v1/score", json=DIALOGUE).status_code,
            client.post("/v1/score/upload", files=BOTH).status_code,
        ]
        slow.release.set()
    assert [*statuses, long.result().status_code] == [200, 200, 429, 200]


def test_a_stream_tells_progress_and_the_queue_and_whoever_leaves_costs_nothing(client, slow):
    def stream():
        return client.stream("POST", "/v1/score/stream", files=BOTH)

    with stream() as first, ExitStack() as stack:
        working = lines_of(first)
        assert until(working, stage="transcribing", done=1, total=4)
        with stream() as second:
            waiting = lines_of(second)
            assert until(waiting, status="queued")["ahead"] == 1
            last = lines_of(stack.enter_context(stream()))
            assert until(last, status="queued")["ahead"] == 2
        assert until(last, ahead=1)
        first.close()
        assert until(last, stage="transcribing")
        slow.release.set()
        assert until(last, status="done")["result"]["utterances"]
    assert slow.count == 2


def test_a_plain_request_stops_when_its_client_gives_up(client, slow):
    with pytest.raises(httpx.ReadTimeout):
        client.post("/v1/score/upload", files=BOTH, timeout=httpx.Timeout(60, read=1))
    assert slow.stopped.wait(60)


def test_real_scoring_reports_its_stages(client, monkeypatch):
    stages, hear = set(), Job._hear
    monkeypatch.setattr(Job, "_hear", lambda job, *said: stages.add(said[0]) or hear(job, *said))
    assert client.post("/v1/score/upload", files=BOTH).is_success
    assert len(stages) >= 2


@pytest.mark.parametrize(
    ("failure", "code", "detail"),
    [(InputError("is damaged"), 422, "is damaged"), (KeyError("private"), 500, "scoring failed")],
)
def test_a_late_failure_never_looks_like_a_result(serve, slow, failure, code, detail):
    client, slow.failure = serve(silent_seconds=0.01), failure
    with client.stream("POST", "/v1/score/upload", files=BOTH) as answer:
        slow.release.set()
        received = []
        with pytest.raises(httpx.RemoteProtocolError):
            received.extend(answer.iter_bytes())
    assert json.loads(b"".join(received))["detail"].startswith(detail)
    *_, last = lines_of(client.post("/v1/score/stream", files=BOTH))
    assert (last["status"], last["code"]) == ("failed", code)


def test_a_long_plain_request_outlasts_a_proxys_timeout(serve, slow, nginx):
    address = nginx(serve(silent_seconds=0.2))
    with ThreadPoolExecutor() as pool:
        long = pool.submit(
            httpx.post, f"{address}v1/score/upload", files=BOTH, timeout=60, trust_env=False
        )
        assert slow.begun.wait(60)
        time.sleep(2)
        slow.release.set()
    assert long.result().json()["utterances"][0]["speaker"] == "Nora"


@pytest.mark.parametrize("has_links", [True, False])
def test_an_upload_is_gone_with_its_answer(serve, slow, tmp_path, monkeypatch, has_links):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if not has_links:
        monkeypatch.setattr(uploads, "_OPEN_FILES", tmp_path / "none")
    with serve().stream("POST", "/v1/score/stream", files=BOTH) as answer:
        assert slow.begun.wait(60)
        held = [file.is_symlink() for file in tmp_path.rglob("*") if file.is_file()]
        slow.release.set()
        assert until(lines_of(answer), status="done")
    assert held == [has_links and sys.platform == "linux"] * 2
    assert not list(tmp_path.iterdir())


@contextmanager
def command(model, folder):
    arguments = [sys.executable, "-m", "unifast", "serve", "--model", model, "--port", "0"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = {k: v for k, v in os.environ.items() if k != "UNIFAST_API_KEY"}
    environment["TMPDIR"] = str(folder)
    with subprocess.Popen([*arguments, "--device", "cpu"], env=environment, **streams) as server:
        try:
            started = next(line for line in server.stderr if "running on" in line)
            yield server, int(re.search(r"http://127\.0\.0\.1:(\d+)", started)[1])
        finally:
            server.kill()


def test_the_command_binds_to_loopback_logs_one_line_and_finishes_on_sigterm(exported, tmp_path):
    with command(exported, tmp_path) as (server, port):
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
    assert len(log.splitlines()) == 1
    assert "private" not in log + errors


def test_the_command_leaves_nothing_when_it_is_killed_at_work(exported, tmp_path):
    with command(exported, tmp_path) as (server, port):
        address, files = f"http://127.0.0.1:{port}/v1/score/stream", {"media": BOTH["media"]}
        with httpx.stream("POST", address, files=files, timeout=60, trust_env=False) as answer:
            lines = lines_of(answer)
            until(lines, status="working")
            assert list(tmp_path.rglob("*.opus"))
            server.kill()
        server.communicate(timeout=60)  # the sweeper holds these pipes until it is done
    assert not list(tmp_path.glob("unifast-*"))
