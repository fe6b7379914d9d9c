"""Sound at 16 kHz, decoded once however many spans are cut from a file."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, zip_longest
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.conversation import Span
from unifast.data.media.container import (
    Part,
    UnreadableMedia,
    decode,
    open_media,
    origin,
    past_the_end,
    refuse_overlong,
    sound_streams,
)
from unifast.data.media.parts import find_parts
from unifast.data.notes import note

if TYPE_CHECKING:
    from av import AudioFrame
    from av.container import InputContainer

SAMPLE_RATE = 16_000
LONGEST_SPAN = 600  # seconds; no more of one utterance is heard
_BLOCK = SAMPLE_RATE // 4
_CLOCK_JITTER = 0.1  # seconds; a longer jump in the timestamps is a real gap
_OPPOSED = 4.0  # the power of left - right over that of left + right, in opposite phase
_DUPLICATE = 0.9  # the correlation of a track that only repeats the others
_ROWS = {None: slice(None), "left": slice(0, 1), "right": slice(1, 2)}


class NoSoundTrack(UnreadableMedia):
    pass


def read_sound(path: Path, spans: Sequence[Span]) -> Iterator[Floats]:
    """The mono samples of each span, in order of `start`. Empty if the file has no sound track.

    A span's `half` is one of the stereo channels.
    """
    blocks = sound_blocks(path, stereo=any(span.half for span in spans))
    try:
        held = deque([next(blocks)])
    except StopIteration:
        raise UnreadableMedia(f"{path}: its sound track is empty") from None
    except NoSoundTrack:
        yield from (np.empty(0, np.float32) for _ in spans)
        return
    held_from, held_to = 0, held[0].shape[1]
    for span in spans:
        first = round(span.start * SAMPLE_RATE)
        last = round(min(span.end or inf, span.start + LONGEST_SPAN) * SAMPLE_RATE)
        while True:
            while held and held_from + held[0].shape[1] <= first:
                held_from += held.popleft().shape[1]
            if held_to >= max(last, first + 1) or (block := next(blocks, None)) is None:
                break
            held.append(block)
            held_to += block.shape[1]
        if not held:
            raise past_the_end(path, span.start, held_to / SAMPLE_RATE)
        if held_to >= last and (span.end or inf) > span.start + LONGEST_SPAN:
            note(f"Only the first {LONGEST_SPAN} s of a longer utterance were heard.", path)
        channels = np.concatenate(held, axis=1)[:, first - held_from : last - held_from]
        yield channels[_ROWS[span.half]].mean(axis=0)


def sound_blocks(path: Path, *, stereo: bool) -> Iterator[Floats]:
    """All the sound from 0:00 as `(channels, samples)`, silent where it is late or has a gap."""
    samples = 0
    for part in find_parts(path):
        with open_media(path, part) as media:
            if not media.streams.audio and part is None:
                raise NoSoundTrack(f"{path}: has no sound")
            streams = [stream.index for stream in sound_streams(media)]
            tracks = [_track(path, media, index, stereo) for index in streams[:1]]
            tracks += [_other_track(path, part, index, stereo) for index in streams[1:]]
            for block in tracks[0] if len(tracks) == 1 else _mixed(tracks):
                samples += block.shape[1]
                refuse_overlong(path, samples / SAMPLE_RATE)
                yield block


def _other_track(path: Path, part: Part | None, index: int, stereo: bool) -> Iterator[Floats]:
    """Read by itself, so that no track waits in memory for another that is stored later."""
    with open_media(path, part) as media:
        yield from _track(path, media, index, stereo)


def _track(path: Path, media: InputContainer, index: int, stereo: bool) -> Iterator[Floats]:
    from av import AudioResampler

    zero = clock = origin(media)
    frames = decode(path, media.demux(media.streams[index]))
    # Broadcasts and joined files change their sample rate or layout on the way.
    for (*_, count), alike in groupby(frames, _kind):
        channels = 2 if stereo or count == 2 else 1
        # A mix down to integers averages the channels; one to floats would add 3 dB.
        resampler = AudioResampler("s16p", f"{channels}c", SAMPLE_RATE, frame_size=_BLOCK)
        for frame in chain(alike, [None]):
            if frame is not None:
                gap = 0.0 if frame.time is None else frame.time - clock
                refuse_overlong(path, clock + max(gap, 0) - zero)
                if gap > _CLOCK_JITTER:
                    yield from _silence(2 if stereo else 1, round(gap * SAMPLE_RATE))
                    clock += gap
                clock += frame.samples / frame.sample_rate
            for block in resampler.resample(frame):
                samples = np.divide(block.to_ndarray(), 32768, dtype=np.float32)
                yield samples if stereo or channels == 1 else _mono(samples)


def _kind(frame: AudioFrame) -> tuple[str, str, int, int]:
    layout = frame.layout
    return frame.format.name, layout.name, frame.sample_rate, layout.nb_channels


def _mono(channels: Floats) -> Floats:
    """The mean of two channels. One that is wired the wrong way round would cancel the other."""
    left, right = channels
    mid, side = left + right, left - right
    return np.asarray((side if side @ side > _OPPOSED * (mid @ mid) else mid)[None] / 2)


def _mixed(tracks: Sequence[Iterator[Floats]]) -> Iterator[Floats]:
    for blocks in zip_longest(*map(_in_even_blocks, tracks)):
        sounding = [block for block in blocks if block is not None]
        mix = np.zeros(max(block.shape for block in sounding), np.float32)
        for block in sounding:
            so_far = mix[:, : block.shape[1]]
            norms = np.linalg.norm(so_far) * np.linalg.norm(block)
            if np.vdot(so_far, block) <= _DUPLICATE * norms:
                so_far += block
        yield mix.clip(-1, 1)


def _in_even_blocks(blocks: Iterator[Floats]) -> Iterator[Floats]:
    if (held := next(blocks, None)) is None:
        return
    for block in blocks:
        held = np.concatenate([held, block], axis=1)
        while held.shape[1] > _BLOCK:
            yield held[:, :_BLOCK]
            held = held[:, _BLOCK:]
    yield held


def _silence(channels: int, samples: int) -> Iterator[Floats]:
    for done in range(0, samples, _BLOCK):
        yield np.zeros((channels, min(_BLOCK, samples - done)), np.float32)
