"""Where someone speaks, by Silero VAD, in constant memory."""

from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.conversation import Span
from unifast.data.errors import InputError
from unifast.data.media.audio import SAMPLE_RATE, sound_blocks
from unifast.data.media.recording import CHANNELS, Recording
from unifast.data.progress import progress
from unifast.models.onnx_session import Session

_FRAME, _CONTEXT = 512, 64  # samples
_FRAME_SECONDS = _FRAME / SAMPLE_RATE
_BLOCKS_A_CALL, _FRAMES_A_LOOK = 64, 32
_FIRST_STATE = [np.zeros((1, 1, 128), np.float32)] * 2

_ONSET, _OFFSET = 0.5, 0.35  # speech rises above the first probability and stays above the second
_SHORTEST_PAUSE, _SHORTEST_SPEECH, _LONGEST_SPEECH, _MARGIN = 10, 6, 450, 4  # frames of 32 ms

_CROSSTALK = 10.0  # a channel with less than this fraction of the other's power only echoes it
_POWER_FRAMES = 7


def find_speech(
    path: Path, *, by_channel: bool = False, detector: Path | None = None
) -> list[Span]:
    """Stretches of speech of at most 15 s, by their start, in the mix or in each channel."""
    with progress("finding speech", round(Recording.probe(path).sound_end), unit="s") as advance:
        chance, power = _listen(path, detector, advance, stereo=by_channel)
    if by_channel:
        if np.allclose(power[0], power[1], rtol=0.1, atol=1e-9) and power.any():
            raise InputError(f"{path}: its channels sound the same, so they tell no speakers apart")
        window = np.ones(_POWER_FRAMES)
        smooth = np.array(
            [np.convolve(row, window)[len(window) // 2 :][: len(row)] for row in power]
        )
        chance = np.where(_CROSSTALK * smooth < smooth[::-1], 0, chance)
    spans = [
        Span(path, round(first * _FRAME_SECONDS, 3), round(last * _FRAME_SECONDS, 3), channel)
        for channel, row in zip(CHANNELS if by_channel else [None], chance, strict=True)
        for first, last in stretches(row)
    ]
    return sorted(spans, key=lambda span: span.start)


def speech_probability(sound: Floats, detector: Path | None = None, enough: float = 1.0) -> float:
    """That of the likeliest frame. Listening stops once it has reached `enough`."""
    frames = _frames(np.pad(sound.astype(np.float32), (_CONTEXT, _FRAME)))
    state, highest = _FIRST_STATE, 0.0
    for start in range(0, len(frames), _FRAMES_A_LOOK):
        chance, *state = _network(detector)(frames[start : start + _FRAMES_A_LOOK], *state)
        if (highest := max(highest, float(chance.max()))) >= enough:
            break
    return highest


def stretches(chance: Floats) -> Iterator[tuple[int, int]]:
    """The first frame and the end of each stretch, from each frame's probability of speech."""
    frames = np.flatnonzero(chance >= _OFFSET)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > _SHORTEST_PAUSE) + 1):
        if len(run) < _SHORTEST_SPEECH or chance[run].max() < _ONSET:
            continue
        first, last = max(0, int(run[0]) - _MARGIN), min(len(chance), int(run[-1]) + 1 + _MARGIN)
        while last - first > _LONGEST_SPEECH:
            # Cut where speech is least likely, and leave no scrap on either side.
            earliest = first + _LONGEST_SPEECH // 4
            latest = min(first + _LONGEST_SPEECH, last - _LONGEST_SPEECH // 4)
            cut = earliest + int(chance[earliest:latest].argmin())
            yield first, cut
            first = cut
        yield first, last


def _listen(
    path: Path, detector: Path | None, advance: Callable[[float], object], *, stereo: bool
) -> tuple[Floats, Floats]:
    """The probability of speech and the power of each frame, both `(channels, frames)`."""
    channels = 2 if stereo else 1
    states = [_FIRST_STATE] * channels
    held = np.zeros((channels, _CONTEXT), np.float32)
    chances, powers = [held[:, :0]], [held[:, :0]]
    blocks = sound_blocks(path, stereo=stereo)
    while fresh := list(islice(blocks, _BLOCKS_A_CALL)):
        held = np.concatenate([held, *fresh], axis=1)
        if held.shape[1] < _CONTEXT + _FRAME:
            continue
        frames = _frames(held)
        held = held[:, frames.shape[1] * _FRAME :]
        outputs = [
            _network(detector)(rows, h, c) for rows, (h, c) in zip(frames, states, strict=True)
        ]
        states = [state for _, *state in outputs]
        chances.append(np.stack([chance.ravel() for chance, *_ in outputs]))
        powers.append(np.square(frames).mean(axis=2))
        advance(int(frames.shape[1] * _FRAME_SECONDS))
    return np.concatenate(chances, axis=1), np.concatenate(powers, axis=1)


def _frames(sound: Floats) -> Floats:
    """Each whole frame along the last axis, after the end of the one before it."""
    windows = np.lib.stride_tricks.sliding_window_view(sound, _CONTEXT + _FRAME, axis=-1)
    return np.ascontiguousarray(windows[..., ::_FRAME, :])


def silero_file() -> Path:
    # Importing silero_vad would load torch, and set it to one thread for the whole process.
    file = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    return Path(str(file))


@cache
def _network(file: Path | None) -> Session:
    return Session(file or silero_file(), threads=1)
