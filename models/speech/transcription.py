"""From stretches of speech to sentences with times.

Whisper costs the same for one second as for thirty, so stretches are packed into windows with no
silence between them, and each word goes back to its stretch by the time at which it was heard.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, tee

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.progress import progress
from unifast.models.speech.decoding import WINDOW
from unifast.models.speech.whisper import Transcriber, Transcript
from unifast.models.speech.words import Word

_PAUSE = np.zeros(SAMPLE_RATE // 4, np.float32)
_LONGEST_WORD = 0.4  # seconds; the time before that is a pause which the aligner gave to the word
_SLOWEST_WORD = 1.2  # seconds a word; a stretch that seems slower than that has lost some
_SHORTEST_SENTENCE, _LONGEST_SENTENCE, _LONGEST_BREATH = 0.4, 15.0, 0.7
_SENTENCE_END = re.compile(r"(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\b[A-Z])[.?!。？！।؟][\"”']?$")  # noqa: RUF001


@dataclass(frozen=True)
class Sentence:
    span: Span
    text: str | None  # None for a voice in which no words were made out
    language: str | None = None  # Whisper's code for the language of `text`
    words: tuple[Word, ...] = ()  # in the recording's time


def transcribe(
    speech: Sequence[Span], transcriber: Transcriber, language: str = "auto"
) -> list[Sentence]:
    """The sentences in one file's stretches of `speech`, by their start."""
    # A channel at a time, so that the two sides of a call do not interrupt each other's sentences.
    in_order = sorted(speech, key=lambda span: (span.half or "", span.start))
    sentences: list[Sentence] = []
    with progress("transcribing", len(speech)) as advance:
        for _, group in groupby(in_order, key=lambda span: span.half):
            heard = _hear(list(group), transcriber, language, advance)
            heard |= _hear_skipped(heard, transcriber)
            sentences += [one for span, said in heard.items() for one in _sentences(span, *said)]
    return sorted(_rejoined(sentences), key=lambda sentence: sentence.span.start)


def _hear(
    spans: Sequence[Span],
    transcriber: Transcriber,
    language: str,
    advance: Callable[[float], object] = lambda _: None,
) -> dict[Span, Transcript]:
    """Each stretch's words, in the recording's time."""
    windows, ahead = tee(_windows(zip(spans, read_sound(spans[0].path, spans), strict=True)))
    sounds = (np.concatenate([*window.values()]) for window in ahead)
    heard: dict[Span, Transcript] = {}
    for window, transcript in zip(windows, transcriber(sounds, language), strict=True):
        heard.update(_unpacked(window, transcript))
        advance(len(window))
    return heard


def _hear_skipped(
    heard: dict[Span, Transcript], transcriber: Transcriber
) -> dict[Span, Transcript]:
    """Whisper sometimes passes over a whole sentence, which it does hear in other company."""
    skipped: dict[str, list[Span]] = defaultdict(list)
    for span, (words, language) in heard.items():
        if len(heard) > 1 and (span.end or 0) - span.start > _SLOWEST_WORD * (len(words) + 1):
            skipped[language].append(span)
    return {
        span: again
        for language, spans in skipped.items()
        for span, again in _hear(spans, transcriber, language).items()
        if len(again.words) > len(heard[span].words)
    }


def _windows(stretches: Iterable[tuple[Span, Floats]]) -> Iterator[dict[Span, Floats]]:
    window: dict[Span, Floats] = {}
    for span, sound in stretches:
        sound = np.concatenate([sound, _PAUSE])
        if window and sum(map(len, window.values())) + len(sound) > WINDOW:
            yield window
            window = {}
        window[span] = sound
    yield window


def _unpacked(
    window: dict[Span, Floats], transcript: Transcript
) -> Iterator[tuple[Span, Transcript]]:
    offsets = np.cumsum([0, *map(len, window.values())])[:-1] / SAMPLE_RATE
    words = transcript.words
    middles = [(max(word.start, word.end - _LONGEST_WORD) + word.end) / 2 for word in words]
    owners = np.searchsorted(offsets, middles, side="right") - 1
    for index, span in enumerate(window):
        shift = span.start - float(offsets[index])
        own = [word for word, owner in zip(words, owners, strict=True) if owner == index]
        placed = [Word(word.text, word.start + shift, word.end + shift) for word in own]
        yield span, Transcript(placed, transcript.language)


def _sentences(span: Span, words: Sequence[Word], language: str) -> Iterator[Sentence]:
    """The stretch cut after each sentence, as the next one may be another person's."""
    assert span.end is not None
    start, first = span.start, 0
    for index, (word, following) in enumerate(pairwise(words), start=1):
        if ends_sentence(word.text):
            cut = round((word.end + following.start) / 2, 3)
            if start + _SHORTEST_SENTENCE <= cut <= span.end - _SHORTEST_SENTENCE:
                yield _sentence(replace(span, start=start, end=cut), words[first:index], language)
                start, first = cut, index
    yield _sentence(replace(span, start=start), words[first:], language)


def _sentence(span: Span, words: Sequence[Word], language: str | None) -> Sentence:
    text = "".join(word.text for word in words).strip()
    return Sentence(span, text, language, tuple(words)) if text else Sentence(span, None)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text))


def _rejoined(parts: Iterable[Sentence]) -> list[Sentence]:
    """A breath in the middle of a sentence does not end it."""
    whole: list[Sentence] = []
    for part in parts:
        if whole and _carries_on(whole[-1], part):
            before = whole.pop()
            span = replace(before.span, end=part.span.end)
            part = _sentence(span, before.words + part.words, part.language)
        whole.append(part)
    return whole


def _carries_on(before: Sentence, after: Sentence) -> bool:
    assert before.span.end is not None
    assert after.span.end is not None
    return (
        bool(before.text and after.text and not _SENTENCE_END.search(before.text))
        and before.language == after.language
        and before.span.half == after.span.half
        and after.span.start - before.span.end <= _LONGEST_BREATH
        and after.span.end - before.span.start <= _LONGEST_SENTENCE
    )
