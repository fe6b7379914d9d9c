import pytest

from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "emotions.txt").write_text("anger\ncuriosity\ndesire\njoy\nlove")
    (tmp_path / "train.tsv").write_text("Why?\t1\ta\nWhy, damn it?\t0,1\tb\nBoth\t0,3\tc\n")
    (tmp_path / "dev.tsv").write_text("I wish\t2\td\nLovely\t3,4\te\n")
    (tmp_path / "test.tsv").write_text("Grr\t0\tf\n")
    return tmp_path


def test_a_comment_counts_only_with_one_emotion_and_a_question_is_none(folder):
    talks = read_corpus(folder).conversations
    assert [(talk.id, talk.utterances[0].label, talk.split) for talk in talks] == [
        ("a", "neutral", "train"),
        ("b", "angry", "train"),
        ("e", "happy", "validation"),
        ("f", "angry", "test"),
    ]


def test_an_unknown_category_is_refused_by_line(folder):
    (folder / "dev.tsv").write_text("Fine\t3\td\nWhat\t27\te\n")
    with pytest.raises(InputError, match=r"dev\.tsv, line 2"):
        read_corpus(folder)
