"""From stretches of speech to sentences with times.

Whisper costs the same for one second as for thirty, so stretches are packed into windows with no
silence between them, and each word goes back to its stretch by the time at which it was heard.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
from tqdm import tqdm

from unifast.data.arrays import Floats
from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound

DEFAULT_WHISPER = "openai/whisper-base"

_WINDOW = 30 * SAMPLE_RATE
_PAUSE = np.zeros(SAMPLE_RATE // 4, np.float32)
_LONGEST_WORD = 0.4  # seconds; the time before that is a pause which the aligner gave to the word
_SHORTEST_SENTENCE, _LONGEST_SENTENCE, _LONGEST_BREATH = 0.4, 15.0, 0.7
_SENTENCE_END = re.compile(r"(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\b[A-Z])[.?!。？！][\"”']?$")  # noqa: RUF001


class Word(NamedTuple):
    text: str  # with the space before it and the punctuation after it
    start: float
    end: float


@dataclass(frozen=True)
class Sentence:
    span: Span
    text: str | None  # None for a voice in which no words were made out
    language: str | None = None  # Whisper's code for the language of `text`
    words: tuple[Word, ...] = ()  # in the recording's time

    def __iter__(self) -> Iterator[Any]:
        return iter((self.span, self.text))


class Transcriber(Protocol):
    def __call__(self, sound: Floats) -> list[Word]:
        """The words in at most 30 s of sound."""


class Whisper:
    """`name` is a hub name or a folder. Nothing is imported or loaded until there is speech."""

    def __init__(self, name: str | None = None, language: str = "en", device: str = "auto"):
        self._arguments = name or DEFAULT_WHISPER, language, device

    @cached_property
    def _transcriber(self) -> Transcriber:
        from unifast.models.speech.whisper import TorchWhisper

        return TorchWhisper(*self._arguments)

    def __call__(self, sound: Floats) -> list[Word]:
        return self._transcriber(sound)


def transcribe(speech: Sequence[Span], transcriber: Transcriber) -> list[Sentence]:
    """The sentences in one file's stretches of `speech`, by their start."""
    # A channel at a time, so that the two sides of a call do not interrupt each other's sentences.
    in_order = sorted(speech, key=lambda span: (span.half or "", span.start))
    sentences: list[Sentence] = []
    with tqdm(
        desc="transcript", total=len(speech), unit="turn", delay=1, mininterval=5
    ) as progress:
        for _, group in groupby(in_order, key=lambda span: span.half):
            spans = list(group)
            for window in _windows(zip(spans, read_sound(spans[0].path, spans), strict=True)):
                sentences += _transcribe_window(window, transcriber)
                progress.update(len(window))
    return sorted(_rejoined(sentences), key=lambda sentence: sentence.span.start)


def _windows(stretches: Iterable[tuple[Span, Floats]]) -> Iterator[dict[Span, Floats]]:
    window: dict[Span, Floats] = {}
    for span, sound in stretches:
        if sum(len(held) + len(_PAUSE) for held in [*window.values(), sound]) > _WINDOW:
            yield window
            window = {}
        window[span] = sound
    yield window


def _transcribe_window(window: dict[Span, Floats], transcriber: Transcriber) -> Iterator[Sentence]:
    parts = [np.concatenate([sound, _PAUSE]) for sound in window.values()]
    offsets = np.cumsum([0, *map(len, parts[:-1])]) / SAMPLE_RATE
    words = transcriber(np.concatenate(parts))
    middles = [(max(word.start, word.end - _LONGEST_WORD) + word.end) / 2 for word in words]
    owners = np.searchsorted(offsets, middles, side="right") - 1
    for index, span in enumerate(window):
        shift = span.start - float(offsets[index])
        own = [word for word, owner in zip(words, owners, strict=True) if owner == index]
        yield from _sentences(span, [Word(w.text, w.start + shift, w.end + shift) for w in own])


def _sentences(span: Span, words: Sequence[Word]) -> Iterator[Sentence]:
    """The stretch cut after each sentence, as the next one may be another person's."""
    assert span.end is not None
    start, first = span.start, 0
    for index, (word, following) in enumerate(pairwise(words), start=1):
        if ends_sentence(word.text):
            cut = round((word.end + following.start) / 2, 3)
            if start + _SHORTEST_SENTENCE <= cut <= span.end - _SHORTEST_SENTENCE:
                yield _sentence(replace(span, start=start, end=cut), words[first:index])
                start, first = cut, index
    yield _sentence(replace(span, start=start), words[first:])


def _sentence(span: Span, words: Sequence[Word]) -> Sentence:
    return Sentence(span, "".join(word.text for word in words).strip() or None, None, tuple(words))


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def _rejoined(parts: Iterable[Sentence]) -> list[Sentence]:
    """A breath in the middle of a sentence does not end it."""
    whole: list[Sentence] = []
    for part in parts:
        if whole and _carries_on(whole[-1], part):
            before = whole.pop()
            part = _sentence(replace(before.span, end=part.span.end), before.words + part.words)
        whole.append(part)
    return whole


def _carries_on(before: Sentence, after: Sentence) -> bool:
    assert before.span.end is not None
    assert after.span.end is not None
    return (
        bool(before.text and after.text and not _SENTENCE_END.search(before.text))
        and before.span.half == after.span.half
        and after.span.start - before.span.end <= _LONGEST_BREATH
        and after.span.end - before.span.start <= _LONGEST_SENTENCE
    )
