"""What the starter makes of plain cases."""

from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT, STARTER


def test_the_starter_is_small():
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 5e6


def test_it_reads_each_of_its_seven_emotions_in_plain_cases(starter, file):
    lines = {
        "neutral": "The train leaves at nine.",
        "happy": "I am so happy for you, this is wonderful!",
        "sad": "I feel so sad and lonely since she died.",
        "angry": "Shut up, you idiot, I hate you!",
        "fearful": "I'm terrified that something will happen to him.",
        "disgusted": "That is disgusting, it makes me want to vomit.",
        "surprised": "Wow, I can't believe it, what a surprise!",
    }
    scores = starter.score(file("chat.txt", "\n".join(f"Ann: {line}" for line in lines.values())))
    assert [turn.emotion for turn in scores.utterances] == list(lines) == scores.labels


def test_real_actors_are_heard_through_their_plain_sentence(starter, real_data):
    clips = (real_data / f"cremad/1001_DFA_{name}_XX.flv" for name in ("ANG", "NEU"))
    angry, neutral = (starter.score(clip).utterances[0] for clip in clips)
    assert "forget" in angry.text
    assert (angry.emotion, neutral.emotion) == ("angry", "neutral")


def test_a_plain_call_is_neutral(starter, real_data):
    emotions = [
        turn.emotion for turn in starter.score(real_data / "recordings/call.wav").utterances
    ]
    assert emotions.count("neutral") >= 0.7 * len(emotions)
    assert not {"fearful", "sad", "angry", "disgusted"} & {*emotions}


def test_strong_words_are_read_through_a_flat_voice(starter):
    turns = starter.score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT).utterances
    expected = ["angry", "sad", "disgusted", "fearful", "surprised", "neutral", "happy"]
    assert [turn.emotion for turn in turns[2:]] == expected


def test_it_sees_an_actor_smile(starter, real_data):
    clip = real_data / "cremad/1001_DFA_HAP_XX.flv"
    assert starter.score(clip, modalities=["visual"]).utterances[0].emotion == "happy"
