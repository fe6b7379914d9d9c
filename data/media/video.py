"""Evenly spaced frames of each span, decoding only what those frames depend on."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoFrame, VideoStream
from av.video.reformatter import VideoReformatter

from unifast.data.arrays import Pixels
from unifast.data.conversation import Span
from unifast.data.media.container import (
    MOST_PIXELS,
    UnreadableMedia,
    decode,
    open_media,
    origin,
    packet_times,
    past_the_end,
    picture_stream,
)

_LONGEST_SIDE = 1280  # larger frames cost memory and add nothing to a small crop
_PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".bmp"}


class _Entry(NamedTuple):
    """A packet of the stream; `number` counts them in the order in which they are decoded."""

    start: float
    end: float
    number: int
    is_keyframe: bool


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in _PICTURE_SUFFIXES


def read_picture(path: Path) -> Pixels:
    """A still picture, upright."""
    (frames,) = read_frames(path, [Span(path)], 1)
    if not frames:
        raise UnreadableMedia(f"{path}: is not a picture")
    return frames[0]


def read_frames(path: Path, spans: Sequence[Span], count: int) -> Iterator[list[Pixels]]:
    """`count` upright RGB frames of each span, in order of `start`. None where no picture shows."""
    with open_media(path) as media:
        stream = picture_stream(media)
        if stream is None:
            yield from ([] for _ in spans)
            return
        if not (decoder := stream.codec_context):
            raise UnreadableMedia(f"{path}: there is no decoder for its picture")
        if decoder.width * decoder.height > MOST_PIXELS:
            raise UnreadableMedia(
                f"{path}: its {decoder.width}×{decoder.height} picture is over 8K"
            )
        decoder.options = {"max_pixels": str(2 * MOST_PIXELS)}  # if later frames are larger
        decoder.thread_type = "AUTO"
        index = _index(path, stream.index)
        begin, end = index[0].start, index[-1].end
        times = [_midpoints(max(s.start, begin), min(s.end or end, end), count) for s in spans]
        wanted = sorted((time, number) for number, some in enumerate(times) for time in some)
        shown = _shown_at(path, media, stream, index, [time for time, _ in wanted])
        scaler = VideoReformatter()
        waiting = iter(wanted)
        gathered: defaultdict[int, list[Pixels]] = defaultdict(list)
        for number, span in enumerate(spans):
            if span.start >= end:
                raise past_the_end(path, span.start, end)
            # Overlapping spans gather their frames meanwhile.
            while len(gathered[number]) < len(times[number]):
                gathered[next(waiting)[1]].append(_upright(next(shown), stream, scaler))
            yield [_half(picture, span.half) for picture in gathered.pop(number)]


def _midpoints(start: float, end: float, count: int) -> list[float]:
    return [start + (end - start) * (step + 0.5) / count for step in range(count) if start < end]


def _index(path: Path, stream: int) -> list[_Entry]:
    """Every packet, by time. Reading them costs little, and no container's own index is needed."""
    with open_media(path) as media:
        zero = origin(media)
        index = sorted(
            _Entry(*times, number, packet.is_keyframe)
            for number, packet in enumerate(media.demux(media.streams[stream]))
            if (times := packet_times(packet, zero))
        )
    if not index:
        raise UnreadableMedia(f"{path}: its picture has no frames with a time")
    return index


def _latest(entries: Sequence[_Entry], time: float) -> _Entry | None:
    found = bisect_right(entries, time, key=lambda entry: entry.start)
    return entries[found - 1] if found else None


def _packets(
    media: InputContainer, stream: VideoStream, index: Sequence[_Entry], shown: Sequence[_Entry]
) -> Iterator["av.Packet[VideoStream]"]:
    """The runs of packets that lead from a keyframe to each of `shown`."""
    keyframes = [entry for entry in index if entry.is_keyframe]
    numbers = {entry.number for entry in shown}
    needed = np.zeros(max(numbers) + 2, bool)
    for entry in shown:
        keyframe = _latest(keyframes, entry.start)
        needed[min(keyframe.number, entry.number) if keyframe else 0 : entry.number + 1] = True

    drain: av.Packet[Any] = av.Packet()
    drain.stream, drain.time_base = stream, stream.time_base or drain.time_base
    for number, packet in zip(range(len(needed) - 1), media.demux(stream), strict=False):
        if needed[number]:
            stream.codec_context.skip_frame = "DEFAULT" if number in numbers else "NONREF"
            yield packet
            if not needed[number + 1]:
                yield drain
                stream.codec_context.flush_buffers()


def _shown_at(
    path: Path,
    media: InputContainer,
    stream: VideoStream,
    index: Sequence[_Entry],
    times: Sequence[float],
) -> Iterator[VideoFrame]:
    """The frame on screen at each of the rising `times`, at any frame rate."""
    shown = [_latest(index, time) or index[0] for time in times]
    decoded = decode(path, _packets(media, stream, index, shown))
    frames = (frame for frame in decoded if frame.time is not None)
    current, upcoming = next(frames, None), next(frames, None)
    if current is None:
        raise UnreadableMedia(f"{path}: none of its frames can be decoded")
    for entry in shown:
        # The nearest frame, as one may be damaged, and AVI's packets only roughly know their times.
        time = entry.start + origin(media)
        while upcoming is not None and (current.time + upcoming.time) / 2 <= time:
            current, upcoming = upcoming, next(frames, None)
        yield current


def _upright(frame: VideoFrame, stream: VideoStream, scaler: VideoReformatter) -> Pixels:
    width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = min(1.0, _LONGEST_SIDE / max(width, frame.height))
    rgb = scaler.reformat(frame, round(width * scale), round(frame.height * scale), "rgb24")
    return np.rot90(np.asarray(rgb.to_ndarray(), np.uint8), round(frame.rotation / 90))


def _half(picture: Pixels, half: str | None) -> Pixels:
    middle = picture.shape[1] // 2
    return {None: picture, "left": picture[:, :middle], "right": picture[:, middle:]}[half]
