"""From Whisper's tokens to words with times."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer

from unifast.data.languages import UNSPACED

# After a space and, in a script that has none, at a letter but not at a mark that belongs to one.
_WORD_START = re.compile(rf"\s|(?=\w)[{UNSPACED}]")
_BROKEN = "\ufffd"  # what half of a letter decodes to
_MOST_TOKENS_A_LETTER = 4


class Word(NamedTuple):
    text: str  # with the space before it and the punctuation after it
    start: float
    end: float


def timed_words(tokenizer: Tokenizer, tokens: Sequence[int], ends: Sequence[float]) -> list[Word]:
    """`ends` are in seconds."""
    words: list[Word] = []
    for text, start, end in _syllables(tokenizer, tokens, ends):
        if not words or _WORD_START.match(text):
            words.append(Word(text, start, end))
        else:
            last = words.pop()
            # The pause after a word is given to its punctuation, and is no part of the word.
            words.append(Word(last.text + text, last.start, end if _is_said(text) else last.end))
    return words


def _syllables(
    tokenizer: Tokenizer, tokens: Sequence[int], ends: Sequence[float]
) -> Iterator[Word]:
    """The shortest runs of tokens that hold whole letters."""
    first, start = 0, 0.0
    for last, end in enumerate(ends, start=1):
        text = tokenizer.decode(tokens[first:last])
        if not text.endswith(_BROKEN) or last - first >= 2 * _MOST_TOKENS_A_LETTER:
            yield Word(text.replace(_BROKEN, ""), start, end)
            first, start = last, end


def _is_said(text: str) -> bool:
    return any(letter.isalnum() for letter in text)
