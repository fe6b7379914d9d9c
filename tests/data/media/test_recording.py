import cv2
import numpy as np
import pytest

from unifast.data.media.container import UnreadableMedia
from unifast.data.media.recording import Recording


def test_the_ends_of_both_tracks_are_found(write, tone, numbered):
    frames = numbered(np.arange(50) / 25)
    found = Recording.probe(write("a.mp4", sound=[tone(4)] * 2, layout="stereo", frames=frames))
    assert (found.sound_end, found.picture_end) == pytest.approx((4, 2), abs=0.1)
    assert found.channels == 2


def test_a_browser_recording_needs_no_declared_length(write, tone):
    path = write("a.webm", sound=tone(3), options={"live": "1"})
    assert Recording.probe(path).length == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.wav", {}),
        ("a.flac", {}),
        ("a.mkv", {}),
        ("a.mp3", {}),
        ("a.mp4", {}),
        ("a.mp4", {"movflags": "faststart"}),
    ],
)
def test_half_a_file_is_called_cut_off(write, tone, name, options):
    path = write(name, sound=tone(10), options=options)
    assert Recording.probe(path).length == pytest.approx(10, abs=0.2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UnreadableMedia, match=f"{name}: .*cut off"):
        Recording.probe(path)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "the file is empty"), (b"%PDF-1.7\n" * 99, "not audio or video")]
)
def test_what_is_no_media_is_named(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(UnreadableMedia, match=cause):
        Recording.probe(tmp_path / "a.mp4")


def test_a_playlist_does_not_open_the_file_that_it_names(write, tone, tmp_path):
    write("secret.wav", sound=tone(1))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile secret.wav\n")
    with pytest.raises(UnreadableMedia):
        Recording.probe(tmp_path / "list.mp4")


def test_a_recording_over_the_limit_is_refused(write, numbered):
    with pytest.raises(UnreadableMedia, match="more than 12 hours"):
        Recording.probe(write("a.mkv", frames=numbered([0, 13 * 3600])))


@pytest.mark.parametrize(("field", "excess"), [(b"RIFF", 8), (b"RIFF", 100_000), (b"data", 44)])
def test_a_wav_whose_header_overstates_its_size_is_whole(write, tone, field, excess):
    path = write("a.wav", sound=tone(2))
    content = bytearray(path.read_bytes())
    size = slice(content.index(field) + 4, content.index(field) + 8)
    content[size] = (int.from_bytes(content[size], "little") + excess).to_bytes(4, "little")
    path.write_bytes(content)
    assert Recording.probe(path).length == pytest.approx(2)


@pytest.mark.parametrize(
    ("name", "kept", "cause"),
    [("a.webm", 110, "in its header"), ("a.mp4", 3000, "before the end of its index")],
)
def test_a_file_cut_before_it_can_be_opened_says_where(write, tone, name, kept, cause):
    path = write(name, sound=tone(2))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UnreadableMedia, match=cause):
        Recording.probe(path)


def test_a_picture_is_called_one(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8, 3), np.uint8))
    with pytest.raises(UnreadableMedia, match="is a picture"):
        Recording.probe(tmp_path / "a.png")
