from collections import Counter

import pytest

from unifast import InputError
from unifast.data.corpora import corpora_in, note_left_out, read_corpus
from unifast.data.notes import collecting_notes


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_ravdess_joins_the_files_of_one_performance(tmp_path):
    take = "01-05-01-01-01-07"
    touch(
        tmp_path,
        f"Audio_Speech/Actor_07/03-{take}.wav",
        f"Video_Speech/Actor_07/01-{take}.mp4",
        f"Video_Speech/Actor_07/02-{take}.mp4",
        "Audio_Song/Actor_07/03-02-05-01-01-01-07.wav",
    )
    (turn,) = read_corpus(tmp_path).utterances
    assert (turn.id, turn.speaker, turn.label) == (f"03-{take}", "07", "angry")
    assert (turn.audio.path.suffix, turn.video.path.name) == (".wav", f"01-{take}.mp4")


def test_cremad_prefers_wav_and_reads_the_misnamed_clip(tmp_path):
    name = "1040_ITH_SAD_X"
    touch(tmp_path, f"AudioWAV/{name}.wav", f"AudioMP3/{name}X.mp3", f"VideoFlash/{name}X.flv")
    (turn,) = read_corpus(tmp_path).utterances
    assert (turn.label, turn.audio.path.suffix, turn.video.path.suffix) == ("sad", ".wav", ".flv")


def write_meld(folder):
    for part in ("train", "dev", "test"):
        (folder / f"{part}_sent_emo.csv").write_text(
            "Sr No.,Utterance,Speaker,Emotion,Dialogue_ID,Utterance_ID\n"
            '1,"Later, then.",Ann,joy,0,10\n2,It\x92s first.,Bo,anger,0,2\n',
            encoding="utf-8",
        )


def test_meld_keeps_splits_apart_orders_turns_and_finds_clips(tmp_path):
    write_meld(tmp_path)
    touch(tmp_path, "dev_splits_complete/dia0_utt2.mp4", "dev_splits_complete/dia9_utt9.mp4")
    corpus = read_corpus(tmp_path)
    assert [talk.split for talk in corpus.conversations] == ["train", "validation", "test"]
    assert [turn.text for turn in corpus.utterances[:2]] == ["It’s first.", "Later, then."]
    assert [turn.id for turn in corpus.utterances if turn.video] == ["dev/dia0_utt2"]


def test_meld_takes_the_recut_test_clips(tmp_path):
    write_meld(tmp_path)
    names = ["dia0_utt2.mp4", "final_videos_testdia0_utt2.mp4", "dia0_utt10.mp4"]
    touch(tmp_path / "output_repeated_splits_test", *names)
    with collecting_notes() as notes:
        turns = read_corpus(tmp_path).conversations[-1].utterances
    assert [turn.audio.path.name for turn in turns] == names[1:]
    assert "1 re-cut clips" in notes[0]


def test_a_clip_among_calls_hides_none_of_them(tmp_path):
    touch(tmp_path, "call.wav", "call.vtt", "old/1001_DFA_ANG_XX.wav", ".git/a.wav")
    assert corpora_in(tmp_path) == ([tmp_path], [tmp_path / "call.vtt", tmp_path / "call.wav"])
    with collecting_notes() as notes:
        note_left_out(tmp_path)
    assert "left out 1 recordings" in notes[0]


def test_a_folder_of_two_corpora_is_not_read_as_one(tmp_path):
    touch(tmp_path, "a/1001_DFA_ANG_XX.wav", "b/Actor_07/03-01-05-01-01-01-07.wav", "b/x.wav")
    assert corpora_in(tmp_path) == ([tmp_path / "a", tmp_path / "b"], [tmp_path / "b/x.wav"])
    with pytest.raises(InputError, match=r"several corpora \(ravdess, cremad\)"):
        read_corpus(tmp_path)


def test_an_unknown_folder_is_refused(tmp_path):
    touch(tmp_path, "notes.txt")
    with pytest.raises(InputError, match="laid out as IEMOCAP"):
        read_corpus(tmp_path)


def test_real_meld(real_data):
    meld = real_data / "meld"
    corpus = read_corpus(meld, feature_files={"visual": meld / "face_units.npz"})
    sizes = Counter(talk.split for talk in corpus.conversations for _ in talk.utterances)
    assert sizes == {"train": 9989, "validation": 1109, "test": 2610}
    assert corpus.features["visual"].present.sum() == 13239


def test_real_ravdess_clips_are_conversations_of_their_own(real_data):
    corpus = read_corpus(real_data / "ravdess")
    assert len(corpus.conversations) == len(corpus.utterances) == 1440
    assert len({turn.speaker for turn in corpus.utterances}) == 24
