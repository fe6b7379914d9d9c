import json
import zipfile

import pytest

from unifast.data.errors import InputError
from unifast.data.transcripts import OWN_MARK, is_own_output, read_transcript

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


@pytest.mark.parametrize("name", FORMS)
def test_the_content_decides_and_not_the_name(read, name):
    assert read("a.txt", FORMS[name]) == TURNS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "cp1252"])
def test_text_in_any_usual_encoding(read, encoding):
    text = "Zoë: It’s £5…\rBo: Ça va."
    assert [turn[::3] for turn in read("a.txt", text.encode(encoding))] == [
        ("Zoë", "It’s £5…"),
        ("Bo", "Ça va."),
    ]


def cues(*texts):
    return "WEBVTT\n\n" + "".join(
        f"00:{n:02}.000 --> 00:{n + 1:02}.000\n{text}\n\n" for n, text in enumerate(texts)
    )


@pytest.mark.parametrize(
    ("texts", "turns"),
    [
        (["<i><v Ann>Hi.</v></i>", "<v.loud Bo>[laughs] No."], [("Ann", "Hi."), ("Bo", "No.")]),
        (["ANN: Hi.", "- Oh? - Yes."], [("ANN", "Hi."), (None, "Oh?"), (None, "Yes.")]),
        (["No.", "No.", "No."], [(None, "No.")] * 3),
        (["42", "♪ la la ♪", "(sighs)", "Hi.\n\nNOTE by me"], [(None, "42"), (None, "Hi.")]),
        (
            ["Hi."] * 7 + ["ANN: It is", "late.", "Oh."],
            [(None, "Hi.")] * 7 + [("ANN", "It is"), ("ANN", "late."), (None, "Oh.")],
        ),
    ],
)
def test_speakers_and_sounds_in_cues(read, texts, turns):
    assert [turn[::3] for turn in read("a.vtt", cues(*texts))] == turns


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"chunks": [{"timestamp": [1.0, 2.5], "text": " Hello."}]}'),
        ("a.json", '{"utterances": [{"start": 1000, "end": 2500, "text": "Hello."}]}'),
        ("a.jsonl", '{"start": 1, "end": 2.5, "text": "Hello.", "audio": "/etc/passwd"}\n'),
        ("a.csv", "Start Time;End Time;Transcript\n0:01;2,5;Hello.\n"),
        (
            "a.ttml",
            '<tt xmlns="http://www.w3.org/ns/ttml"><body><div>'
            '<p begin="00:00:01.000" end="00:00:02.500">Hello.</p></div></body></tt>',
        ),
        (
            "a.smi",
            "<SAMI><BODY><SYNC Start=1000><P>Hello.\n<SYNC Start=2500><P>&nbsp;</BODY></SAMI>",
        ),
    ],
)
def test_other_programs_records(read, name, content):
    ((speaker, start, end, text),) = read(name, content)
    assert (speaker, start, text) == (None, 1, "Hello.")
    assert end == 2.5 or name == "a.smi"  # which states no ends


def test_a_word_file_with_breaks_and_a_table(tmp_path):
    from docx import Document

    above, table = Document(), Document()
    above.add_paragraph("Weekly sync")
    above.add_paragraph("\nAnn Lee   0:01\nHi.\nThere.")
    above.add_paragraph("\nBo   0:05\nNo.")
    rows = [("Start", "Speaker", "Text"), ("1", "Ann Lee", "Hi.\nThere."), ("5", "Bo", "No.")]
    for row, texts in zip(table.add_table(3, 3).rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    for document in (above, table):
        document.save(tmp_path / "a.docx")
        turns = [(t.speaker, t.start, t.text) for t in read_transcript(tmp_path / "a.docx")]
        assert turns == [("Ann Lee", 1, "Hi. There."), ("Bo", 5, "No.")]


@pytest.mark.parametrize(
    ("name", "content", "is_own"),
    [
        ("a.vtt", cues("<v Ann>[angry] Hi.", "[sad] No."), True),
        ("a.vtt", cues("Hi.", "[sad] No.").replace("\n", f"\n\n{OWN_MARK}\n", 1), True),
        ("a.vtt", cues("[laughs] Hi.", "No."), False),
        ("a.csv", "text;emotion;confidence;p_sad\nHi.;sad;1;1\nNo.;sad;1;1", True),
        ("a.csv", "text,emotion\nHi.,sad\nNo.,sad", False),
        ("a.json", '{"labels": [], "utterances": [{"text": "Hi."}, {"text": "No."}]}', True),
        ("a.json", '{"utterances": [{"text": "Hi."}, {"text": "No."}]}', False),
    ],
)
def test_own_output_is_known_and_its_emotions_are_no_words(read, tmp_path, name, content, is_own):
    assert [turn[3] for turn in read(name, content)] == ["Hi.", "No."]
    assert is_own_output(tmp_path / name) == is_own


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
        ("a.json", '{"name": "a package"}', "not a transcript"),
        ("a.json", '[{"start": "soon", "text": "a"}]', "segment 1: start is 'soon'"),
        ("a.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        ("a.docx", "Ann: hi", "not a file of Word"),
        ("a.xlsx", "text\nhi", "not a file of Excel"),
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


@pytest.mark.parametrize(
    ("name", "top"), [("a.txt", "\n"), ("a.csv", "text\n"), ("a.srt", "0:01 --> 0:02\n")]
)
def test_an_overlong_line_is_refused(read, name, top):
    with pytest.raises(InputError, match="line 2: an utterance may have 100,000 characters"):
        read(name, top + "word " * 200_000)


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_a_zip_bomb_is_refused_unopened(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", bytes(11_000_000))
    with pytest.raises(InputError, match="unpacks to 11 MB"):
        read_transcript(tmp_path / name)


def test_a_real_teams_export(real_data):
    turns = read_transcript(real_data / "transcripts/docling/webvtt_example_03.vtt")
    assert [turn.speaker for turn in turns[:5]] == [
        *["Speaker A"] * 2,
        None,
        "Speaker A",
        "Speaker B",
    ]
    assert (len(turns), turns[0].text) == (13, "OK, I think now we should be recording")
