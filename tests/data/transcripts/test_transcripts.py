import json

import pytest

from unifast.data.errors import InputError
from unifast.data.transcripts import read_transcript

TURNS = [("Ann Lee", 1.0, 2.5, "It's 10:30 & x < 3, so y > 2."), ("Bo", 61.25, 63.0, "Note: no.")]
FORMS = {
    "teams.vtt": "WEBVTT\n\nNOTE made by Teams\n\nf3/1-0\n00:00:01.000 --> 00:00:02.500\n"
    "<v Ann Lee>It's 10:30 &amp; x &lt; 3,\nso y &gt; 2.</v>\n\n"
    "f3/2-0\n0:1:1.25 --> 0:1:3.0 align:left\n<v Bo>Note: <i>no</i>.</v>\n",
    "zoom.vtt": "WEBVTT\n\n1\n00:01.000 --> 00:02.500\nAnn Lee: It's 10:30 & x < 3, so y > 2.\n\n"
    "2\n01:01.250 --> 01:03.000\nBo: Note: no.",
    "unsorted.srt": "\n1\n00:01:01,250 --> 00:01:03,000\n{\\an8}Bo: Note: no.\n\n"
    "2\n00:00:05,000 --> 00:00:06,000\n\n"
    "3\n00:00:01,000 --> 00:00:02,500\nAnn Lee: It's 10:30 & x < 3, so y > 2.\n",
    "whisperx.json": json.dumps(
        {
            "segments": [
                dict(zip(("speaker", "start", "end", "text"), t, strict=True)) for t in TURNS
            ]
        }
    ),
}


@pytest.fixture
def read(tmp_path):
    def turns(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(t.speaker, t.start, t.end, t.text) for t in read_transcript(tmp_path / name)]

    return turns


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_turns(read, name):
    assert read(name, FORMS[name]) == TURNS
    assert read(name.upper(), "\ufeff" + FORMS[name].replace("\n", "\r\n")) == TURNS


def test_a_no_break_space_in_a_voice_tag_is_a_space(read):
    assert read("a.vtt", FORMS["teams.vtt"].replace("<v ", "<v\xa0")) == TURNS


def test_a_bare_list_of_segments_has_unknown_speakers(read):
    assert read("a.json", '[{"start": 0, "end": 1, "text": " Hi: there"}]') == [
        (None, 0, 1, "Hi: there")
    ]


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("Ann: Hi.\n\nBo:Well,\nno.", [("Ann", "Hi."), ("Bo", "Well, no.")]),
        ("Ann:\nHi.\n\nBo:\nNo.", [("Ann", "Hi."), ("Bo", "No.")]),
        ("Dr. Li (she/her): Hi.\n张伟：你好", [("Dr. Li (she/her)", "Hi."), ("张伟", "你好")]),  # noqa: RUF001
        ("[00:01:02] Ann: Hi.\n1:05 Bo: No.", [("Ann", "Hi."), ("Bo", "No.")]),
        (
            "Ann: One\ntwo\nthree.\nBo: Four\nfive.",
            [("Ann", "One two three."), ("Bo", "Four five.")],
        ),
        ("Interview 3\n\nAnn: Hi.\nBo: No.", [("Ann", "Hi."), ("Bo", "No.")]),
        ("At 10:30.\nSee https://a.test", [(None, "At 10:30."), (None, "See https://a.test")]),
        ("Hi.\nListen: no.\nBye.", [(None, "Hi."), (None, "Listen: no."), (None, "Bye.")]),
    ],
)
def test_plain_lines_name_their_speakers(read, text, turns):
    assert [(speaker, words) for speaker, _, _, words in read("a.txt", text)] == turns


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.vtt", " \n", "a.vtt: the file is empty"),
        ("a.vtt", "WEBVTT\n", "holds no cues"),
        ("a.vtt", FORMS["zoom.vtt"].replace("01:03.000", "soon"), "line 8: cannot read the times"),
        ("a.vtt", FORMS["zoom.vtt"].replace("01:03.0", "00:03.0"), "line 8: ends at 3 s, before"),
        ("a.srt", "Ann: hello", "holds no cues"),
        ("a.txt", "Ann:\nBo:", "holds no words"),
        ("a.json", FORMS["whisperx.json"][:50], "not valid JSON"),
        ("a.pdf", "Ann: hi", "must end in one of .vtt"),
    ],
)
def test_a_fault_is_named_with_its_place(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_transcript_over_a_limit_is_refused(read):
    with pytest.raises(InputError, match="100 MB at most"):
        read("a.txt", "a" * 100_000_001)
    with pytest.raises(InputError, match="1,000,000 lines at most"):
        read("a.txt", "a\n" * 1_000_001)


def test_a_real_teams_export(real_data):
    turns = read_transcript(real_data / "transcripts/docling/webvtt_example_03.vtt")
    assert [turn.speaker for turn in turns[:5]] == [
        *["Speaker A"] * 2,
        None,
        "Speaker A",
        "Speaker B",
    ]
    assert (len(turns), turns[0].text) == (13, "OK, I think now we should be recording")
