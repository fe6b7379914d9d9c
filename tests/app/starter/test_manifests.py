import json

import numpy as np
import pytest

from unifast.app.starter.manifests import write_manifests
from unifast.app.starter.sources import cremad_by_split
from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError
from unifast.data.media.writing import write_media
from unifast.data.synthetic import MOODS, voice

TOPICAL = {"t": {"content": [{"message": "Why?", "sentiment": "Curious to dive deeper"}]}}
TEXT_FILES = {
    "goemotions/emotions.txt": "anger\njoy",
    "goemotions/train.tsv": "Grr\t0\ta\n",
    "goemotions/dev.tsv": "Yay\t1\tb\n",
    "goemotions/test.tsv": "Yay\t1\tc\n",
    "xed/en-annotated.tsv": "Get out !\t1, 2\nSo so .\t1, 5\n",
    "xed/neu_en.txt": "9\tIt is nine.\n",
    "topical-chat/test_freq.json": json.dumps(TOPICAL),
    "topical-chat/test_rare.json": "{}",
    "brighter/track_a/train/eng.csv": "id,text,fear,joy\n1,Help,1,0\n2,Both,1,1\n3,Plain,0,0\n",
    "ami/debug.train.rttm": "SPEAKER trn01 1 0.1 0.5 <NA> <NA> A <NA> <NA>\n",
    "common-voice/cv-valid-dev.csv": "filename,text\nc.wav,then i left\n",
    "speechocean/train/text": "1\tWE CALL IT BEAR\n",
}
CLIPS = [
    *(f"crema-d/{n}_DFA_{mood}_XX.wav" for n in range(1001, 1011) for mood in ("SAD", "ANG")),
    *(f"librispeech/{speaker}-1-1.flac" for speaker in range(12)),
    *("nemo/A_anger_1.wav", "ased/04Sad/s.wav", "ami/trn01.wav", "common-voice/c.wav"),
    *(f"speechocean/WAVE/SPEAKER{speaker}/{n}.WAV" for speaker in (1, 2) for n in range(4)),
]


def test_no_voice_is_in_two_parts_and_plain_speech_trains_unlabelled(tmp_path):
    sound = voice(MOODS["sad"], 120, np.random.default_rng(0))
    for name in CLIPS:
        write_media(tmp_path / name, sound=sound)
    for name, text in {**TEXT_FILES, "fer2013/train/sad/1.png": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    write_manifests(tmp_path, tmp_path / "out")
    found = {file.stem: read_corpus(file) for file in (tmp_path / "out").glob("*.csv")}

    def speakers(name, split):
        talks = (talk for talk in found[name].conversations if talk.split == split)
        return {turn.speaker for talk in talks for turn in talk.utterances}

    tested = {turn.speaker for turn in cremad_by_split(tmp_path / "crema-d")["test"]}
    parts = [speakers("crema-d", "train"), speakers("crema-d", "validation"), tested]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 10
    assert speakers("plain-speech", "validation").isdisjoint(speakers("librispeech", "train"))
    assert {turn.label for turn in found["plain-speech"].utterances} == {"neutral"}
    assert {turn.label for turn in found["librispeech"].utterances} == {None}
    assert [(turn.text, turn.label) for turn in found["xed"].utterances] == [
        ("Get out!", "angry"),
        ("It is nine.", "neutral"),
    ]


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match=r"goemotions: holds no emotions\.txt"):
        write_manifests(tmp_path, tmp_path / "out")
