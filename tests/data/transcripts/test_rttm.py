import pytest

from unifast.data.errors import InputError
from unifast.data.transcripts.rttm import SpeakerTurns

LINES = """;; a comment
SPEAKER call 1 0.0 2.0 <NA> <NA> ann <NA> <NA>
SPEAKER call 1 2.0 3.0 <NA> <NA> bo <NA> <NA>
SPEAKER call 1 5.0 2.0 <NA> <NA> ann <NA> <NA>
SPEAKER talk 1 0.0 9.0 <NA> <NA> cy <NA> <NA>
"""


@pytest.fixture
def read(tmp_path):
    def turns(text, recording="call"):
        (tmp_path / "a.rttm").write_text(text)
        return SpeakerTurns.read(tmp_path / "a.rttm", recording)

    return turns


def test_the_one_who_speaks_longest_in_all_is_taken(read):
    times = [(1.5, 4), (0, 7), (8, 9)]
    assert [read(LINES).main_speaker(*pair) for pair in times] == ["bo", "ann", None]


def test_the_recording_is_chosen_by_name_only_among_several(read):
    assert read(LINES, "talk").names == read(LINES.splitlines()[-1], "renamed").names == ("cy",)


def test_a_recordings_name_matches_with_spaces_or_underscores(read):
    for written in ("team call 2", "team_call_2"):
        assert read(LINES.replace("talk", written), "team call 2").names == ("cy",)


def test_an_unknown_speaker_is_no_speaker(read):
    assert read(LINES.replace(" bo ", " <NA> ")).names == ("ann",)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not RTTM"),
        (LINES.replace("call", "chat"), "describes chat, talk, but not call"),
        (LINES.replace("3.0", "-3"), "line 3: duration is '-3'"),
        (LINES[:40], "line 2: the eighth field"),
    ],
)
def test_a_fault_is_named_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
