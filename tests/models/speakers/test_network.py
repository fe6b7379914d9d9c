import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from huggingface_hub import constants

from unifast.data.conversation import Span
from unifast.data.errors import InputError
from unifast.data.notes import collecting_notes
from unifast.models.speakers.diarization import Diarizer
from unifast.models.speakers.network import find_network, open_network
from unifast.models.speech.detection import silero_file


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A hub on this machine with an empty cache. It is out of order until it is given a `file`."""

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            self.send_response(200 if server.file else 503)
            self.send_header("Content-Length", len(server.file))
            self.send_header("ETag", "1")
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(server.file)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.file, server.asked = b"", []
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def downloads(hub):
    return [path for path in hub.asked if "/resolve/" in path]


def test_the_default_is_downloaded_once_and_then_needs_no_connection(hub, speaker_network):
    hub.file = speaker_network.read_bytes()
    file = find_network()
    assert file.read_bytes() == hub.file
    assert set(downloads(hub)) == {
        "/Wespeaker/wespeaker-voxceleb-campplus/resolve/main/voxceleb_CAM%2B%2B.onnx"
    }
    hub.asked.clear()
    assert (find_network(), hub.asked) == (file, [])


def test_without_the_default_speakers_are_unknown_after_one_try(hub):
    diarizer, speech = Diarizer(), [Span(Path("a.wav"), 0, 1)]
    with collecting_notes() as notes:
        assert diarizer(speech) is diarizer(speech, 2) is None
    assert len(downloads(hub)) == len(notes) == 1
    assert notes[0].startswith("Speakers are unknown")


def test_the_slim_image_has_no_hub_to_ask(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert open_network(carried=tmp_path / "speakers.onnx") is None


def test_a_named_network_comes_before_an_exports_own(speaker_network, monkeypatch, tmp_path):
    assert open_network(carried=speaker_network).file == speaker_network
    monkeypatch.setenv("UNIFAST_SPEAKER_MODEL", str(tmp_path / "mine.onnx"))
    with pytest.raises(InputError, match=r"mine\.onnx: no such speaker network"):
        open_network(carried=speaker_network)


def test_what_is_no_speaker_network_is_refused_by_name(hub, tmp_path):
    (letter := tmp_path / "letter.onnx").write_text("Dear Sir,")
    for name, cause in (
        (letter, "not an ONNX model"),
        (silero_file(), "not a speaker network"),
        (tmp_path, "no such speaker network"),
        ("someone/something/voices.onnx", "cannot be had"),
    ):
        with pytest.raises(InputError, match=cause) as refusal:
            open_network(name)
        assert str(refusal.value).startswith(f"{name}: ")
