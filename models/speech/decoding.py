"""Whisper's greedy decoding of a batch of windows, whichever runtime has its networks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from unifast.data.arrays import Floats, Ints
from unifast.data.media.audio import SAMPLE_RATE
from unifast.data.settings import Section

WINDOW, FRAME = 30 * SAMPLE_RATE, 320  # samples

_POSITIONS = 448  # that the decoder has
_TOKENS_A_SECOND = 40  # Telugu, at three tokens a letter, takes about 30
_LOOP_TOKENS, _LOOP_REPEATS = 24, 4  # a loop has at least as many of both

Arrays = list[Any]  # a runtime's own, each with a row a window


class Decoding(Section):
    """What the decoder is told, as token ids. A multilingual `prompt` has a language second."""

    name: str
    prompt: tuple[int, ...]
    end: int
    banned: tuple[int, ...]
    banned_first: tuple[int, ...]
    detects_language: bool = False  # or else the prompt's is the default
    batch_size: int = 1


class Networks(Protocol):
    def encode(self, windows: Floats) -> tuple[Arrays, Arrays]:
        """The memory that cross-attention reads, and an empty KV cache."""

    def step(self, tokens: Ints, memory: Arrays, past: Arrays) -> tuple[Floats, Floats, Arrays]:
        """The next token's logits, the alignment heads' attention, and the longer KV cache."""


@dataclass
class Hypothesis:
    """One window's tokens. Unless it `ended`, it looped or ran out of room."""

    limit: int
    tokens: list[int] = field(default_factory=list)
    attention: list[Floats] = field(default_factory=list)  # (heads, frames) after each token
    ended: bool = False


class Decoder:
    """Holds the KV caches of the windows that are still being decoded."""

    def __init__(self, networks: Networks, decoding: Decoding, sounds: Sequence[Floats]) -> None:
        self.networks, self.decoding = networks, decoding
        room = _POSITIONS - len(decoding.prompt)
        limits = [round(8 + _TOKENS_A_SECOND * len(sound) / SAMPLE_RATE) for sound in sounds]
        self.hypotheses = [Hypothesis(min(limit, room)) for limit in limits]
        self._active = self.hypotheses[:]
        padded = np.stack([np.pad(sound, (0, WINDOW - len(sound))) for sound in sounds])
        self._memory, self._past = networks.encode(padded)

    def start(self) -> Floats:
        """The logits after the first token, which tell the language and whether there is speech."""
        return self._step([self.decoding.prompt[0]] * len(self._active))[0]

    def finish(self, prompts: Sequence[Sequence[int]]) -> list[Hypothesis]:
        """`prompts` are the rest of each window's."""
        for tokens in zip(*prompts, strict=True):
            logits, _ = self._step(tokens)
        banned, end = np.array(self.decoding.banned, int), self.decoding.end
        logits[:, list(self.decoding.banned_first)] = -np.inf
        while True:
            logits[:, banned] = -np.inf
            chosen = logits[:, : end + 1].argmax(1).tolist()
            for row, one in reversed(list(enumerate(self._active))):
                one.ended = chosen[row] == end
                if one.ended or len(one.tokens) == one.limit or _cut_loop(one):
                    self._drop(row)
                else:
                    one.tokens.append(chosen[row])
            if not self._active:
                return self.hypotheses
            logits, attention = self._step([one.tokens[-1] for one in self._active])
            for one, heads in zip(self._active, attention, strict=True):
                one.attention.append(heads)

    def _step(self, tokens: Sequence[int]) -> tuple[Floats, Floats]:
        logits, attention, self._past = self.networks.step(
            np.array(tokens), self._memory, self._past
        )
        return logits, attention

    def _drop(self, row: int) -> None:
        """The last row takes its place, so that the others are not copied."""
        for rows in (self._active, *self._memory, *self._past):
            rows[row] = rows[-1]
        self._active.pop()
        self._memory = [rows[:-1] for rows in self._memory]
        self._past = [rows[:-1] for rows in self._past]


def loop_start(tokens: Sequence[int]) -> int | None:
    """If the tokens end by repeating one phrase again and again, where its first repeat begins."""
    for period in range(1, len(tokens) // _LOOP_REPEATS + 1):
        length = max(_LOOP_TOKENS, _LOOP_REPEATS * period)
        if length <= len(tokens) and tokens[period - length :] == tokens[-length:-period]:
            return len(tokens) - length + period
    return None


def _cut_loop(hypothesis: Hypothesis) -> bool:
    if (start := loop_start(hypothesis.tokens)) is None:
        return False
    del hypothesis.tokens[start:], hypothesis.attention[start:]
    return True
