"""Whisper: the language and the timed words of each window of sound."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, islice
from typing import NamedTuple, Protocol

import numpy as np
from tokenizers import Tokenizer

from unifast.data.arrays import Floats
from unifast.data.errors import InputError
from unifast.data.media.audio import SAMPLE_RATE
from unifast.models.calibration import softmax
from unifast.models.encoders.hub import pinned
from unifast.models.encoders.settings import EncoderSettings
from unifast.models.speech.alignment import token_frames
from unifast.models.speech.decoding import FRAME, Decoder, Decoding, Hypothesis, Networks
from unifast.models.speech.words import Word, timed_words

DEFAULT_WHISPER = "openai/whisper-base"
_DEFAULT_REVISION = "e37978b90ca9030d5170a5c07aadb050351a65bb"

_SHORTEST_HALVED = 8 * SAMPLE_RATE
# Where Whisper doubts that there is speech, a few tokens are its stock phrase for a noise.
_NO_SPEECH, _STOCK_PHRASE = 0.6, 6

# A window's own language counts if it is this sure, and otherwise that of the windows so far.
_SURE = 0.9
_ENGLISH_ODDS = 4  # a few words, or an accent, often make another language seem a little likelier


class Transcript(NamedTuple):
    words: list[Word]
    language: str


class Transcriber(Protocol):
    def __call__(self, sounds: Iterable[Floats], language: str = "auto") -> Iterator[Transcript]:
        """One for each of a recording's windows, which are at most 30 s long."""


class WhisperParts(NamedTuple):
    networks: Networks
    tokenizer: Tokenizer
    decoding: Decoding


def whisper_settings(name: str | None) -> EncoderSettings:
    """From a hub name or a folder."""
    name = name or DEFAULT_WHISPER
    revision = _DEFAULT_REVISION if name == DEFAULT_WHISPER else None
    return pinned(EncoderSettings(name=name, revision=revision))


class Whisper:
    """`load` is called once there is speech. `language` is for calls that name none."""

    def __init__(self, load: Callable[[], WhisperParts], language: str = "auto") -> None:
        self._load, self._language = load, language

    @cached_property
    def parts(self) -> WhisperParts:
        return self._load()

    def __call__(self, sounds: Iterable[Floats], language: str = "auto") -> Iterator[Transcript]:
        choice = LanguageChoice(self.parts, self._language if language == "auto" else language)
        sounds = iter(sounds)
        while batch := list(islice(sounds, self.parts.decoding.batch_size)):
            yield from self._transcribe(batch, choice)

    def _transcribe(self, sounds: Sequence[Floats], choice: "LanguageChoice") -> list[Transcript]:
        networks, _, decoding = self.parts
        decoder = Decoder(networks, decoding, sounds)
        first = decoder.start()
        no_speech = decoding.prompt[-1] - 1
        doubted = softmax(first)[:, no_speech] > _NO_SPEECH
        languages = [
            choice.choose(logits, 1 if is_doubted else len(sound))
            for logits, sound, is_doubted in zip(first, sounds, doubted, strict=True)
        ]
        hypotheses = decoder.finish([choice.prompt(language)[1:] for language in languages])
        del decoder  # and its memory, before any window is decoded again
        for one in compress(hypotheses, doubted):
            if len(one.tokens) <= _STOCK_PHRASE:
                one.tokens.clear()
        return [
            Transcript(self._words(one, sound, language), language)
            for one, sound, language in zip(hypotheses, sounds, languages, strict=True)
        ]

    def _words(self, hypothesis: Hypothesis, sound: Floats, language: str) -> list[Word]:
        if not hypothesis.ended and len(sound) > _SHORTEST_HALVED:
            return self._words_by_halves(sound, language)
        if not hypothesis.tokens:
            return []
        attention = np.stack(hypothesis.attention, axis=1)[..., : max(1, len(sound) // FRAME)]
        ends = token_frames(attention) * FRAME / SAMPLE_RATE
        return timed_words(self.parts.tokenizer, hypothesis.tokens, ends.tolist())

    def _words_by_halves(self, sound: Floats, language: str) -> list[Word]:
        """What follows a loop, or the decoder's last position, would otherwise be lost."""
        step, third = SAMPLE_RATE // 5, len(sound) // 3
        cut = min(range(third, 2 * third, step // 2), key=lambda at: sound[at:][:step].std())
        cut += step // 2
        before, after = (half.words for half in self([sound[:cut], sound[cut:]], language))
        shift = cut / SAMPLE_RATE
        return before + [Word(text, start + shift, end + shift) for text, start, end in after]


class LanguageChoice:
    """The language of one recording's windows, in turn."""

    def __init__(self, parts: WhisperParts, asked: str) -> None:
        self._decoding = parts.decoding
        self._prompt = prompt = parts.decoding.prompt
        # The languages' tokens lie between the first of the prompt and the two tasks'.
        self._tokens = list(range(prompt[0] + 1, prompt[2] - 1)) if prompt[2:] else []
        self._codes = [(parts.tokenizer.id_to_token(t) or "").strip("<|>") for t in self._tokens]
        self._votes = np.zeros(len(self._tokens))
        if asked not in ("auto", "en", *self._codes):
            raise InputError(
                f"{parts.decoding.name}: knows no language {asked!r}; give a code such as en"
            )
        if not self._tokens:
            asked = "en"
        elif asked == "auto" and not parts.decoding.detects_language:
            asked = self._codes[self._tokens.index(prompt[1])]
        self._asked = asked

    def choose(self, logits: Floats, samples: int) -> str:
        """From the logits after the prompt's first token."""
        if self._asked != "auto":
            return self._asked
        odds = logits[self._tokens] + np.log(_ENGLISH_ODDS) * (np.array(self._codes) == "en")
        (chances,) = softmax(odds[None])
        self._votes += chances * samples
        return self._codes[(chances if chances.max() >= _SURE else self._votes).argmax()]

    def prompt(self, language: str) -> tuple[int, ...]:
        if not self._tokens:
            return self._prompt
        return self._prompt[0], self._tokens[self._codes.index(language)], *self._prompt[2:]

    def as_default(self) -> Decoding:
        """The decoding in which calls that name no language get the one that was asked for."""
        if self._asked == "auto":
            return self._decoding
        changes = {"prompt": self.prompt(self._asked), "detects_language": False}
        return self._decoding.model_copy(update=changes)
