import pytest

from unifast import InputError
from unifast.data.conversation import Span
from unifast.data.corpora import read_corpus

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


def test_a_video_gives_the_sound_unless_there_is_an_audio_column(read):
    assert read("video\nv.mp4\n")[0].utterances[0].audio.path.name == "v.mp4"
    assert read("video,audio\nv.mp4,none\n")[0].utterances[0].audio is None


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
        ("sentence,feeling\na,b\n", "found no header"),
        ("text\n", "holds no utterances"),
    ],
)
def test_mistakes_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
