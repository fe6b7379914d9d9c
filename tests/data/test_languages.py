from pathlib import Path

import pytest

from unifast.data.conversation import Conversation, Corpus, Utterance
from unifast.data.languages import identify_languages, languages_of

ENGLISH = "I really did not expect that they would call us back so soon."
FRENCH = "Je ne pensais vraiment pas qu'ils allaient nous rappeler aussi vite."


def corpus(*dialogues, **known):
    talks = tuple(
        Conversation(
            str(number),
            tuple(Utterance(f"{number}-{n}", text=text, **known) for n, text in enumerate(lines)),
        )
        for number, lines in enumerate(dialogues)
    )
    return Corpus("talk", Path(), talks)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (f"{FRENCH}\x07\ud83d", "fr"),
        ("Je suis très content de te voir.", "fr"),
        ("我真的很生气", "zh"),
        ("मुझे आज बहुत खुशी हो रही है", "hi"),
        ("אני ממש כועס עליך היום", "he"),
        ("Oh, well he's yummy. We did a little kissin'.", "en"),
        ("Нет!", "ru"),
        ("ಠ_ಠ", None),
        ("Okay.", None),
        ("Dum! Dum-dum-dum! Dum! Dum! Dum! Dum-dum-dum!", None),
        ("1 2 3 4 5 6 7 8 9", None),
    ],
)
def test_one_turn_is_judged_if_it_says_enough(text, language):
    assert identify_languages(corpus([text])) == [language]


def test_a_long_turn_is_judged_alone_and_a_short_one_by_its_conversation():
    found = identify_languages(
        corpus([ENGLISH, FRENCH, ENGLISH, "Merci.", None], [FRENCH, "Okay."])
    )
    assert found == ["en", "fr", "en", "en", None, "fr", "fr"]


@pytest.mark.parametrize(
    "text", ["Let's dry 'em again.", "Mon, I don't understand.", "Awww! Mel Torme died.", "No!"]
)
def test_short_english_is_not_taken_for_another_language(text):
    assert identify_languages(corpus([text]))[0] in {"en", None}


def test_short_english_stands_out_among_other_languages():
    found = identify_languages(corpus([FRENCH, FRENCH, "I hate this thing.", "Pas du tout."]))
    assert found == ["fr", "fr", "en", "fr"]


def test_a_language_that_was_heard_stands():
    assert identify_languages(corpus([ENGLISH], language="pl")) == ["pl"]


def test_a_stray_turn_teaches_no_language():
    assert languages_of(corpus(*[[ENGLISH]] * 99, [FRENCH])) == ("en",)
    assert languages_of(corpus([FRENCH], [FRENCH], [ENGLISH])) == ("fr", "en")
    assert languages_of(corpus([None])) == ()
