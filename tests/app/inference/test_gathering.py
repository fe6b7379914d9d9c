import numpy as np
import pytest

from unifast import save_scores
from unifast.app.inference.gathering import gather
from unifast.app.inference.reader import Reading
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.conversation import Utterance
from unifast.data.errors import InputError
from unifast.data.media.audio import SAMPLE_RATE
from unifast.data.media.writing import write_media

VTT = "WEBVTT\n\n00:00.100 --> 00:01.000\n<v Ana>Corrected words.\n"


@pytest.fixture
def folder(tmp_path):
    """Makes empty files, and those in `having`: a text, or so many seconds of sound."""

    def fill(*empty, having=None):
        for name, content in (dict.fromkeys(empty) | (having or {})).items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, int):
                frames = [np.zeros((16, 16, 3), np.uint8)] * content * (path.suffix == ".mp4")
                sound = np.full(content * SAMPLE_RATE, 0.1, np.float32)
                write_media(path, sound=sound, frames=frames, rate=1)
            else:
                path.write_text(content or "")
        return tmp_path

    return fill


def grouped(root, *paths, **options):
    each = gather(paths or [root], **options).each
    return [[file.relative_to(root).as_posix() for file in one.files] for one in each]


def rttm(*recordings, speaker="ann"):
    return "".join(f"SPEAKER {name} 1 0 1 <NA> <NA> {speaker} <NA> <NA>\n" for name in recordings)


def test_a_folder_pairs_each_recording_with_its_namesakes(folder):
    whispers = [f"call.{suffix}" for suffix in ("vtt", "srt", "json", "tsv", "txt")]
    others = ["call.MP4", "chat.txt", "rows.csv", "older/call.wav"]
    unwanted = ["photo.jpg", "README.md", "._call.wav", ".trash/old.wav"]
    root = folder(*whispers, *others, *unwanted, having={"call.rttm": rttm("x")})
    assert grouped(root, root, root / "older" / ".." / "chat.txt") == [
        ["call.MP4", *whispers, "call.rttm"],
        ["older/../chat.txt"],
        ["older/call.wav"],
        ["rows.csv"],
    ]
    (note,) = gather([root]).notes
    assert note.endswith(": README.md, photo.jpg")


@pytest.mark.parametrize("name", ["a.transcript.vtt", "a.en-GB.srt", "a.m4a.json", "a.wav.en.vtt"])
def test_a_transcript_may_have_a_tag_in_its_name(folder, name):
    assert grouped(folder("a.m4a", name, "a.part2.vtt")) == [["a.m4a", name], ["a.part2.vtt"]]


def test_a_zoom_folder_is_one_conversation_with_its_picture(folder):
    video, words = "GMT1_Recording_640x360.mp4", "GMT1_Recording.transcript.vtt"
    root = folder(words, "GMT1_Recording.cc.vtt", having={video: 2, "GMT1_Recording.m4a": 2})
    assert grouped(root) == [[video, words, "GMT1_Recording.cc.vtt"]]
    assert "GMT1_Recording.m4a" in gather([root]).notes[0]


def test_namesakes_of_other_lengths_are_other_recordings(folder):
    assert grouped(folder(having={"1.flac": 1, "1.wav": 2})) == [["1.flac"], ["1.wav"]]


def test_what_a_manifest_lists_is_scored_once(folder):
    root = folder("a.wav", "a.txt", "b.wav", having={"lists/a.csv": "text,audio\nHi.,../a.wav"})
    assert grouped(root) == [["b.wav"], ["lists/a.csv"]]


def test_own_output_is_never_found_but_may_be_named(folder):
    root = folder("call.wav")
    turn = ScoredUtterance.of("call", Utterance("1", "Speaker 1", 0, 1, "No!"), {"angry": 1.0}, {})
    for suffix in ("vtt", "csv", "json", "rttm", "html"):
        save_scores(Scores(["angry"], [turn], []), root / f"call.{suffix}")
    assert grouped(root) == [["call.wav"]]
    assert grouped(root, root / "call.csv") == [["call.csv"]]


def test_a_clip_of_a_corpus_hides_nothing_else(folder):
    root = folder("call.wav", "chat.txt", "old/1001_DFA_ANG_XX.wav")
    assert grouped(root) == [["."], ["call.wav"], ["chat.txt"]]


def test_two_corpora_are_both_scored(folder):
    root = folder("one/1001_DFA_ANG_XX.wav", "two/03-01-01-01-01-01-01.wav")
    assert grouped(root) == [["one"], ["two"]]


def test_one_rttm_serves_each_recording_that_it_describes(folder):
    root = folder("in/a.wav", "in/b c.wav", "in/d.wav", having={"all.rttm": rttm("a", "b_c")})
    expected = [["in/a.wav", "all.rttm"], ["in/b c.wav", "all.rttm"], ["in/d.wav"]]
    assert grouped(root) == grouped(root, root / "in", rttm=root / "all.rttm") == expected
    assert gather([root], rttm=root / "all.rttm").notes == ["all.rttm: It does not describe d.wav."]
    with pytest.raises(InputError, match="describes a, b_c, and none of the inputs"):
        gather([root / "x.wav", root / "y.wav"], rttm=root / "all.rttm")


def test_a_transcript_that_was_not_given_is_not_used(folder):
    root = folder("call.vtt")
    assert grouped(root, root / "call.mp4") == [["call.mp4"]]


def test_one_transcript_cannot_serve_a_batch(tmp_path):
    with pytest.raises(InputError, match="goes with one input, not 2"):
        gather([tmp_path / "a.wav", tmp_path / "b.wav"], transcript=tmp_path / "c.vtt")


@pytest.mark.parametrize(
    ("files", "seconds", "words", "note"),
    [
        ({"a.txt": "One.\nTwo.\nThree."}, 2, [], "Its .txt transcript has no times"),
        ({"a.txt": "All on one line."}, 2, ["All on one line."], None),
        ({"a.txt": "All on one line."}, 31, [], "Its .txt transcript has no times"),
        ({"a.json": '{"agent": 7}'}, 2, [], "Not used as its transcript: a.json"),
        ({"a.txt": "One.\nTwo.", "a.vtt": VTT}, 2, ["Corrected words."], "only the .vtt was used"),
        ({"a.tsv": "start\tend\ttext\n0\t1500\tHi.\n"}, 2, ["Hi."], "millisecond"),
    ],
)
def test_a_namesake_is_the_transcript_only_if_it_fits(folder, files, seconds, words, note):
    (one,) = gather([folder(having=files | {"a.wav": seconds})]).each
    reading = Reading.of_input(one)
    assert [turn.text for turn in reading.utterances] == words
    assert note in reading.notes[0] if note else not reading.notes


def test_transcripts_that_are_named_are_all_scored_though_they_share_a_title(folder):
    root = folder("notes.vtt", "notes.txt")
    named = grouped(root, root / "notes.vtt", root / "notes.txt")
    assert named == [["notes.vtt"], ["notes.txt"]]


def test_subtitles_that_number_their_speakers_are_not_our_own_output(folder):
    root = folder(having={"talk.vtt": "WEBVTT\n\n00:00.100 --> 00:01.000\n[spk_0] Hello.\n"})
    assert grouped(root) == [["talk.vtt"]]
