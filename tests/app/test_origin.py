import pytest

from unifast.app.origin import TRAINED, Origin, contents_of, recognised
from unifast.data.corpora import read_corpus

LINES = ["Yeah!", "No.", "Okay.", *(f"This is line {n} of a long talk." for n in range(7))]


@pytest.fixture
def uses(write_manifest):
    """What a run that tested on the last two of `own` did with each of `others`."""

    def find(own, others):
        corpus, other = (
            read_corpus(write_manifest(rows, name))
            for rows, name in ((own, "own.csv"), (others, "other.csv"))
        )
        ids = [turn.id for turn in corpus.utterances]
        origin = Origin(
            paths=[corpus.path],
            feature_files={},
            folds=[{"train": ids[:-2], "validation": [], "test": ids[-2:]}],
            contents=dict(zip(ids, contents_of(corpus, ["audio"]), strict=True)),
        )
        return recognised(other, contents_of(other, ["audio"]), origin)

    return find


def said(lines, **columns):
    return [{"text": line, **columns} for line in lines]


def test_rows_are_known_whatever_their_order_id_or_speaker(uses):
    expected = [TRAINED] * 8 + [0, 0]
    assert uses(said(LINES), said(LINES[::-1])) == expected[::-1]
    assert uses(said(LINES), said(LINES[1:], speaker="Ann")) == expected[1:]
    assert uses(said(LINES), said(LINES[:3])) == expected[:3]


def test_a_common_phrase_in_an_unrelated_file_is_new(uses):
    assert uses(said(LINES), said(["Yeah!", "We won the cup"])) == [None, None]
    unrelated = ["Yeah!", LINES[3], *(f"Other words, {n}" for n in range(30))]
    assert uses(said(LINES), said(unrelated))[:3] == [None, TRAINED, None]


def test_a_phrase_that_was_both_trained_and_tested_on_is_tested_only_as_itself(uses):
    own = said([*LINES, "Yeah!"])
    assert uses(own, own)[::10] == [TRAINED, 0]
    assert uses(own, own[::-1])[::10] == [TRAINED, TRAINED]
    assert uses(own, own[1:])[-1] == TRAINED
    assert uses(own, own[-2:]) == [0, 0]
    talks = [{**row, "conversation": n // 9} for n, row in enumerate(own)]
    assert uses(talks, talks[::-1])[::10] == [0, TRAINED]


def test_a_recording_is_known_by_its_bytes_and_another_take_is_new(uses, tmp_path):
    for name, content in {"a": b"1", "b": b"2", "c": b"3", "copy": b"1", "take": b"4"}.items():
        (tmp_path / f"{name}.wav").write_bytes(content)
    own = [{"text": LINES[-1], "audio": f"{name}.wav"} for name in "abc"]
    others = [{"text": "Retyped", "audio": "copy.wav"}, {"text": LINES[-1], "audio": "take.wav"}]
    assert uses(own, [*others, {"text": LINES[-1]}]) == [TRAINED, None, TRAINED]
