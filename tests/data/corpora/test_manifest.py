import json
import re
from dataclasses import replace
from datetime import time, timedelta

import pytest

from unifast import InputError
from unifast.data.conversation import Span, Utterance
from unifast.data.corpora import read_corpus
from unifast.data.corpora.media_columns import media_cells
from unifast.data.notes import collecting_notes
from unifast.data.settings import DataSettings

CLEAN = (
    "conversation,id,speaker,start,end,text,audio,label,split\n"
    'a,1,Zoë,0.5,61.25,"Well, no",sound/a.wav,sad,train\n'
    "a,2,NA,62,63,null,sound/a.wav,,train\n"
)
AS_SAVED = {
    "excel.csv": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "titled.csv": "Export of the text\n\n" + CLEAN + ",,,,,,,,\n\n",
    "european.csv": (
        "Conversation; ID ;Speaker;Start;End;Text;Audio;Label;Split\n"
        "a;1;Zoë;0,5;00:01:01,250;Well, no;sound\\a.wav; Sad ;TRAIN\n"
        "a;2;NA;1:02;63;null;sound\\a.wav;;Train\n"
    ),
    "tabs.tsv": CLEAN.replace(",", "\t").replace('"Well\t no"', "Well, no"),
    "unicode.txt": CLEAN.replace(",", "\t").replace("Well\t", "Well,").encode("utf-16"),
    "windows.csv": CLEAN.encode("cp1252"),
    "lines.jsonl": (
        '{"conversation": "a", "id": 1, "speaker": "Zoë", "start": 0.5, "end": 61.25, '
        '"text": "Well, no", "audio": "sound/a.wav", "label": "sad", "split": "train"}\n\n'
        '{"conversation": "a", "id": 2, "speaker": "NA", "start": 62, "end": 63, '
        '"text": "null", "audio": "sound/a.wav", "label": null, "split": "train"}\n'
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="m.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_corpus(tmp_path / name).conversations

    return read


def test_a_clean_manifest(read, tmp_path):
    ((first, second),) = [talk.utterances for talk in read(CLEAN)]
    assert first.audio == Span(tmp_path / "sound/a.wav", 0.5, 61.25)
    assert (first.text, first.label) == ("Well, no", "sad")
    assert (second.speaker, second.text, second.label) == ("NA", "null", None)


@pytest.mark.parametrize("name", AS_SAVED)
def test_files_as_people_save_them_read_like_the_clean_one(read, name):
    assert read(AS_SAVED[name], name) == read(CLEAN)


def test_rows_with_no_conversation_stand_alone(read):
    talks = read("conversation,text\n,a\n1,b\n,c\n1,d\n")
    assert [[turn.text for turn in talk.utterances] for talk in talks] == [["a"], ["b", "d"], ["c"]]


def test_each_row_has_the_modalities_that_it_names(read, tmp_path):
    rows = ["hi,,,", ",a.wav,,", ",,v.mp4,", ",none,v.mp4,", ",,face.JPG,3"]
    turns = [talk.utterances[0] for talk in read("\n".join(["text,audio,video,start", *rows]))]
    sound, video, face = (Span(tmp_path / name) for name in ("a.wav", "v.mp4", "face.JPG"))
    assert [(turn.audio, turn.video) for turn in turns] == [
        (None, None),
        (sound, None),
        (video, video),
        (None, video),
        (None, face),
    ]


def test_a_workbook_reads_like_the_clean_file(read, tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["About these calls"])
    sheet = book.create_sheet("Calls")
    sheet.append(["Export"])
    sheet.append(CLEAN.partition("\n")[0].split(","))
    sheet.append(
        ["a", 1, "Zoë", 0.5, timedelta(seconds=61.25), "Well, no", "sound/a.wav", "sad", "train"]
    )
    sheet.append([])
    sheet.append(["a", 2.0, "NA", time(0, 1, 2), 63, "null", "sound/a.wav", None, "train"])
    book.save(tmp_path / "m.xlsx")
    with collecting_notes() as notes:
        assert read_corpus(tmp_path / "m.xlsx").conversations == read(CLEAN)
    assert notes == ["m.xlsx: only the sheet Calls was read, not Sheet."]


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('id\ttext\n1\t"No\n2\tway" she said\n', ['"No', 'way" she said']),
        ('id\ttext\n1\t"Say ""no"""\n2\t"two\nlines"\n', ['Say "no"', "two\nlines"]),
    ],
)
def test_tabs_with_and_without_quoting(read, content, texts):
    assert [talk.utterances[0].text for talk in read(content, "m.tsv")] == texts


def test_columns_are_renamed_and_joined(tmp_path):
    (tmp_path / "m.csv").write_text(
        "Utterance,Emotion,Scene_ID,Utterance_ID,Season\nHi.,Mad,1,1,1\nNo.,Sad,1,2,1\nOh.,,1,1,2\n"
    )
    columns = {"text": "Utterance", "id": "Utterance_ID", "conversation": "Season+Scene_ID"}

    def read(**more):
        return read_corpus(tmp_path / "m.csv", DataSettings(columns=columns | more))

    corpus = read(label="Emotion")
    assert [talk.id for talk in corpus.conversations] == ["1-1", "2-1"]
    assert [(t.id, t.text, t.label) for t in corpus.utterances[1:]] == [
        ("1-1/2", "No.", "sad"),
        ("2-1/1", "Oh.", None),
    ]
    assert "Emotion, Scene_ID, Utterance_ID, Season, and none called label" in read().why_unlabelled
    with pytest.raises(InputError, match="label names mood, and its columns are Utterance, Emo"):
        read(label="Mood")
    with pytest.raises(InputError, match="has no column 'Emotion'"):
        read(Emotion="label")


SCORED = [
    "conversation,id,start,end,text,emotion,label,audio,video,channel,p_happy,p_sad",
    "c,c-1,0.5,1.5,'- Oh café,happy,,c.mp4,c.mp4,left,0.9,0.1",
    "c,c-2,1.5,2.5,Confirmed,happy,Happy,,c.mp4,,0.9,0.1",
    "c,c-3,2.5,2.5,Overwritten,Sad,,,,,0.9,1E-01",
    "c,c-4,3.5,4.5,A tie,sad,,,,,0.5,0.5",
    "c,c-5,4.5,5.5,A new class,bored,,,,,0.9,0.1",
    "c,c-6,5.5,6.5,Both,sad,happy,,,,0.9,0.1",
]


@pytest.mark.parametrize("through_excel", [False, True])
def test_only_marked_rows_of_a_scored_file_are_labels(read, tmp_path, through_excel):
    text = "\r\n".join(SCORED)
    european = re.sub(r"(\d)\.(\d)", r"\1,\2", text.replace(",", ";"))
    (talk,) = read(european.encode("cp1252") if through_excel else "\ufeff" + text)
    assert [turn.label for turn in talk.utterances] == [
        None,
        "happy",
        "sad",
        None,
        "bored",
        "happy",
    ]
    first, second = talk.utterances[:2]
    assert (first.text, first.audio) == ("- Oh café", Span(tmp_path / "c.mp4", 0.5, 1.5, "left"))
    assert (second.audio, second.video) == (None, Span(tmp_path / "c.mp4", 1.5, 2.5))


def test_media_cells_name_any_span_from_another_folder(tmp_path):
    sound, video = Span(tmp_path / "a.wav", half="right"), Span(tmp_path / "v.avi", 6, 8.25, "left")
    (folder := tmp_path / "out").mkdir()
    cells = media_cells(Utterance("", start=6, end=8.25, audio=sound, video=video), folder)
    (folder / "m.jsonl").write_text(json.dumps({"start": 6, "end": 8.25, **cells}))
    (turn,) = read_corpus(folder / "m.jsonl").utterances
    assert [replace(s, path=s.path.resolve()) for s in (turn.audio, turn.video)] == [sound, video]


def test_a_file_at_another_machines_path_is_found_beside_the_manifest(read, tmp_path):
    (tmp_path / "a.wav").touch()
    talks = read("audio\nC:\\calls\\a.wav\nother/a.wav\n")
    paths = [talk.utterances[0].audio.path for talk in talks]
    assert paths == [tmp_path / "a.wav", tmp_path / "other/a.wav"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\nx,a\nx,b\n", r"line 3: duplicate id 'x', already used at .*line 2"),
        ("conversation,split\nc,train\nc,test\n", "line 3: conversation 'c' is in two splits"),
        ("text,split\na,train\nb,\n", "line 3: has no split"),
        ("text,split\na,holdout\n", "line 2: unknown split 'holdout'"),
        ("text,start,end\na,5,4\n", "line 2: ends at 4 s, not after its start"),
        ("text,start\na,soon\n", "line 2: start is 'soon'"),
        ("text,start\na,1e999\n", "line 2: start is '1e999'"),
        ("id,text\n1,Well, no\n", "line 2: 3 cells under 2 columns"),
        ('id,text\n1,"open\n2,b\n', "line 2: broken quoting"),
        ("text,Text\na,b\n", "the column 'text' appears twice"),
        ("sentence,feeling\na,b\n", "any of conversation.*it begins with sentence, feeling"),
        ("text,emotion,p_sad\na,joy,0.1\n", "line 2: the p_ columns do not add up to 1"),
        ('id\ttext\tlabel\n1\t"a\n2\tb"\tsad\n', "line 2: broken quoting"),
        ("text\n", "holds no utterances"),
    ],
)
def test_mistakes_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
