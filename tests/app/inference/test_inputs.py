import pytest

from unifast.app.inference.inputs import gather
from unifast.data.errors import InputError


def test_a_folder_pairs_each_recording_with_its_namesakes(tmp_path):
    whispers = [f"call.{suffix}" for suffix in ("json", "srt", "tsv", "txt", "vtt")]
    others = ["call.MP4", "call.rttm", "chat.txt", "rows.csv", "older/call.wav"]
    for name in (*whispers, *others, "photo.jpg", "._call.wav", ".trash/old.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = gather([tmp_path, tmp_path / "chat.txt"])
    assert [[file.relative_to(tmp_path).as_posix() for file in one.files] for one in found] == [
        ["call.MP4", "call.vtt", "call.rttm"],
        ["chat.txt"],
        ["older/call.wav"],
        ["rows.csv"],
    ]


def test_a_transcript_that_was_not_given_is_not_used(tmp_path):
    (tmp_path / "call.vtt").touch()
    assert gather([tmp_path / "call.mp4"])[0].transcript is None


def test_one_transcript_cannot_serve_a_batch(tmp_path):
    with pytest.raises(InputError, match="goes with one input, not 2"):
        gather([tmp_path / "a.wav", tmp_path / "b.wav"], transcript=tmp_path / "c.vtt")
