"""Small files in the layouts and encodings that programs export."""

from pathlib import Path

import pytest

from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError
from unifast.data.notes import collecting_notes
from unifast.data.transcripts import read_transcript
from unifast.data.transcripts.rttm import SpeakerTurns

CASES = Path(__file__).parent / "cases"
LOVE, HATE, AGAIN = "I love this plan!", "This is awful, I hate it.", "Then we start again."
ANA, BEN = "Ana Ruiz", "Ben Cole"


def untimed(*turns):
    return [(speaker, None, None, text) for speaker, text in turns]


TURNS = {
    "otter.txt": [(ANA, 1, 5, LOVE), (BEN, 5, None, HATE)],
    "teams-copy.txt": [(ANA, 3, 7, LOVE), (BEN, 7, None, HATE)],
    "rev.txt": [(ANA, 1, 5, LOVE), (BEN, 5, 9, HATE), (ANA, 9, None, AGAIN)],
    "zoom-captions.txt": untimed((ANA, LOVE), (BEN, HATE)),
    "meet-long.txt": untimed(("Ana", LOVE), ("Ben", HATE)) * 4,
    "whisper-console.txt": [(None, 0, 2, LOVE), (None, 2, 4, HATE)],
    "whisper-colon.txt": untimed(
        *((None, line) for line in (CASES / "whisper-colon.txt").read_text().splitlines())
    ),
    "wrapped.txt": untimed(
        ("Ana", "I love this plan and I cannot wait to start on it."), ("Ben", HATE)
    ),
    "lost.txt": untimed(
        ("Maria", "I hate this, I am so angry!"),
        ("Tom", "That is wonderful."),
        ("Maria", "I am scared."),
        ("Tom", "I will miss you."),
        ("Maria", "Bye."),
        ("Tom", "Bye."),
    ),
    "unicode-text.txt": untimed(("Ana", LOVE)),
    "teams.docx": untimed(("Ana", LOVE)),
    "book.xlsx": untimed(("Ana", LOVE)),
    "excel.csv": untimed(("Ana", "I don’t like this.")),
    "cp1252.srt": [(None, 0.5, 2, "I don’t like this café.")],
    "utf16.srt": [(None, 0.5, 2, LOVE)],
    "emptylast.srt": [(None, 0.5, 2, LOVE)],
    "ms2.srt": [(None, 0.5, 2, LOVE)],
    "noms.srt": [(None, 1, 2, LOVE)],
    "negative.srt": [(None, 0, 2, LOVE), (None, 3, 4, AGAIN)],
    "sdh.srt": [
        ("NORA", 2, 3.9, "The movers come at nine,"),
        ("NORA", 4, 5, "and the boxes are"),
        ("NORA", 5, 6, "still empty."),
        ("SAM", 6, 7.8, "Wait, what?"),
    ],
    "twoname.srt": [
        ("NORA", 0.4, 2.8, "The movers come at nine."),
        ("SAM", 2.8, 3.9, "Wait, what?"),
        ("NORA", 4.3, 7.8, "They are coming today."),
    ],
    "two-voices.vtt": [("Ana", 0.5, 1.512, LOVE), ("Ben", 1.512, 3, HATE)],
    "rolling.vtt": [(None, 0, 1.99, "i love this"), (None, 2, 3.5, "but you disgust me")],
    "zoom-longname.vtt": [
        ("Ana Ruiz (she/her) | Sales", 0.5, 2, LOVE),
        (BEN, 2.5, 3, HATE),
        ("Cy Dunn - Acme Tools Ltd", 3.5, 4, AGAIN),
        (BEN, 4.5, 5, "Fine."),
    ],
    "meet.sbv": [(None, 0.5, 2, LOVE), (None, 2.5, 3.5, HATE)],
    "sub.ass": [("Ana", 0.5, 2, LOVE)],
    "whispercpp.json": [(None, 0, 2, LOVE)],
    "whisper.tsv": [(None, 0, 2, LOVE), (None, 2, 3.9, HATE)],
    "whisper-quote.tsv": [(None, 0, 2, '"No way," she said.'), (None, 2, 3.9, HATE)],
}


def fields(turns):
    return [(turn.speaker, turn.start, turn.end, turn.text) for turn in turns]


@pytest.mark.parametrize("name", TURNS)
def test_a_transcript_gives_its_turns(name):
    assert fields(read_transcript(CASES / name)) == TURNS[name]


@pytest.mark.parametrize("name", ["book.xlsx", "excel.csv", "whisper.tsv", "whisper-quote.tsv"])
def test_a_table_is_the_same_as_a_manifest(name):
    (conversation,) = read_corpus(CASES / name).conversations
    assert fields(conversation.utterances) == TURNS[name]


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("wrapped.txt", "left out as a title or notice: line 1 ('Interview 3')."),
        ("zoom-captions.txt", "its times are times of day, so they were not used."),
        ("cp1252.srt", "is not UTF-8, and was read as Windows-1252."),
        ("sdh.srt", "left out as no words: line 2 ('[door slams]')."),
        ("rolling.vtt", "its captions roll, so each line was read once."),
        ("whisper.tsv", "its times were read as milliseconds."),
    ],
)
def test_what_was_skipped_or_guessed_is_noted_without_the_folder(name, note):
    with collecting_notes() as notes:
        read_transcript(CASES / name)
    assert f"{name}: {note}" in notes


def test_a_manifest_with_no_words_or_media_names_its_columns_and_those_wanted():
    with pytest.raises(InputError, match="Speaker, Utterance, Emotion, and none called text"):
        read_corpus(CASES / "utterance-col.csv")


@pytest.mark.parametrize(
    ("name", "speakers"),
    [("space.rttm", ("ana", "ben")), ("spkspace.rttm", ("Speaker 1", "Speaker 2"))],
)
def test_names_in_rttm_may_hold_spaces(name, speakers):
    turns = SpeakerTurns.read(CASES / name, "call")
    assert (turns.names, turns.start.tolist(), turns.end.tolist()) == (speakers, [0.4, 2], [2, 3.5])
