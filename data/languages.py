"""The language of written words, by CLD2. Codes are ISO 639-1 where there is one, as Whisper's."""

import re
from collections import Counter
from collections.abc import Sequence

import pycld2

from unifast.data.conversation import Corpus, Utterance

# Distinct words. From the first count a guess is taken; from the second, only a sure verdict.
_LONG, _SHORT = 8, 4
_MOST_CHARACTERS = 20_000  # that are read for one verdict
_LEAST_SHARE, _PLENTY = 0.02, 200  # of a corpus's utterances, for a language to count as taught

# Thai, Lao, Burmese, Khmer, kana and Han have no spaces, so each letter stands for a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}]|[^\W\d_][^\s{UNSPACED}!-&(-/:-@]*")
_LATIN = re.compile(r"[A-Za-z]")
_CODES = {"iw": "he", "zh-Hant": "zh", "sr-ME": "sr", "sco": "en"}  # slang passes for Scots


def identify_languages(corpus: Corpus) -> list[str | None]:
    """Each utterance's language, or None with no words or too few to tell.

    A language that is known already stands. A turn is judged by itself if it can be, and else by
    its conversation or, if that is short too, by the whole corpus. Doubt goes to English.
    """
    languages: list[str | None] = []
    overall = _language_of(corpus.utterances)
    for talk in corpus.conversations:
        turns = talk.utterances
        own = [(turn.language or _language_of([turn])) if turn.text else None for turn in turns]
        usual = (_language_of(turns) if turns[1:] else None) or overall
        is_mixed = "en" in (own if turns[1:] else [overall])
        for turn, language in zip(turns, own, strict=True):
            if turn.text and not language:
                is_exception = usual not in {None, "en"} and _detect(turn.text, is_mixed) == "en"
                language = "en" if is_exception else usual
            languages.append(language)
    return languages


def languages_of(corpus: Corpus) -> tuple[str, ...]:
    """Those that a model would learn from its words, the commonest first."""
    counts = Counter(filter(None, identify_languages(corpus)))
    least = min(_LEAST_SHARE * counts.total(), _PLENTY)
    return tuple(language for language, count in counts.most_common() if count >= least)


def language_name(code: str) -> str:
    names = (name for name, own in pycld2.LANGUAGES if _CODES.get(own, own) == code)
    return str(next(names, code)).title().replace("_", " ")


def _language_of(turns: Sequence[Utterance]) -> str | None:
    text = " ".join(str(t.source("text")) for t in turns if t.text)[:_MOST_CHARACTERS]
    words = {*_WORD.findall(text.lower())}
    if not _LATIN.search(text):  # so it is not English; a single letter may be an emoticon's eye
        return _detect(text, may_guess=True) if len({*filter(str.isalpha, text)}) > 1 else None
    if len(words) < _SHORT:
        return None
    is_long = len(words) >= _LONG
    language = _detect(text, is_long)
    if language in {None, "en"} or (is_long and len(turns) == 1):
        return language
    # Names and interjections pass for anything, so the verdict must withstand a hint at English.
    return None if _detect(text, is_long, hint="en") in {None, "en"} else language


def _detect(text: str, may_guess: bool, hint: str = "") -> str | None:
    # CLD2 refuses control characters.
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    hints = {"hintLanguage": hint} if hint else {}
    is_sure, _, ((_, code, *_), *_) = pycld2.detect(
        text, isPlainText=True, bestEffort=may_guess, **hints
    )
    return _CODES.get(code, code) if is_sure and not code.startswith(("un", "xx")) else None
