"""Evenly spaced frames of each span, decoding only what those frames depend on."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoFrame, VideoStream
from av.video.reformatter import ColorRange, VideoReformatter

from unifast.data.arrays import Pixels
from unifast.data.conversation import Span
from unifast.data.corpora.files import PICTURE_SUFFIXES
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
_PASSAGE_STEP, _PASSAGE_LEEWAY = 0.06, 0.07  # seconds, so that a quick syllable has two frames

Item = TypeVar("Item")


@dataclass
class Footage:
    """A span's evenly spaced RGB `frames`, and a `passage` of close grey ones around the middle."""

    frames: list[Pixels] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    passage: list[Pixels] = field(default_factory=list)
    passage_times: list[float] = field(default_factory=list)


class _Entry(NamedTuple):
    """A packet of the stream; `number` counts them in the order in which they are decoded."""

    start: float
    end: float
    number: int
    is_keyframe: bool


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def read_picture(path: Path) -> Pixels:
    """A still picture, upright."""
    (frames,) = read_frames(path, [Span(path)], 1)
    if not frames:
        raise UnreadableMedia(f"{path}: is not a picture")
    return frames[0]


def read_frames(path: Path, spans: Sequence[Span], count: int) -> Iterator[list[Pixels]]:
    """`count` upright RGB frames of each span, in order of `start`. None where no picture shows."""
    return (footage.frames for footage in in_order(read_footage(path, spans, count)))


def in_order(numbered: Iterable[tuple[int, Item]]) -> Iterator[Item]:
    early: dict[int, Item] = {}
    due = 0
    for number, item in numbered:
        early[number] = item
        while due in early:
            yield early.pop(due)
            due += 1


def read_footage(
    path: Path, spans: Sequence[Span], count: int, passage: float = 0
) -> Iterator[tuple[int, Footage]]:
    """Each span's number and footage, with a `passage` of at most so many seconds.

    A span comes as soon as it is whole, so that those inside a long one do not wait in memory.
    One half of a split screen needs no passage.
    """
    with open_media(path) as media:
        stream = picture_stream(media)
        if stream is None:
            yield from enumerate(Footage() for _ in spans)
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
        cheap = _depended_on(index)
        wanted: list[tuple[_Entry, int, bool]] = []  # with its span, and whether of the passage
        for number, span in enumerate(spans):
            first, last = max(span.start, begin), min(span.end or end, end)
            if times := _midpoints(first, last, count):
                even = [_latest(index, time) or index[0] for time in times]
                wanted += [(entry, number, False) for entry in even]
                if passage and not span.half:
                    first = max(first, min(times[count // 2] - passage / 2, last - passage))
                    close = list(_passage(index, cheap, first, min(last, first + passage)))
                    wanted += [(entry, number, True) for entry in close or even[:1]]
            elif span.start < end:
                yield number, Footage()
        wanted.sort()
        final = {number: step for step, (_, number, _) in enumerate(wanted)}
        shown = _shown(path, media, stream, index, [entry for entry, *_ in wanted])
        colour, grey = VideoReformatter(), VideoReformatter()
        gathered: defaultdict[int, Footage] = defaultdict(Footage)
        for step, (entry, number, is_passage) in enumerate(wanted):
            footage = gathered[number]
            if is_passage:
                footage.passage.append(_upright(next(shown), stream, grey, is_grey=True))
                footage.passage_times.append(entry.start)
            else:
                picture = _upright(next(shown), stream, colour)
                footage.frames.append(_half(picture, spans[number].half))
                footage.times.append(entry.start)
            if step == final[number]:
                yield number, gathered.pop(number)
        if late := [span.start for span in spans if span.start >= end]:
            raise past_the_end(path, late[0], end)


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


def _depended_on(index: Sequence[_Entry]) -> list[_Entry]:
    """The frames that later ones are built from, which have to be decoded in any case.

    The others are decoded after every frame that shows before them, and after the next one too.
    """
    numbers = np.array([entry.number for entry in index])
    is_leaf = (numbers == np.maximum.accumulate(numbers)) & (np.diff(numbers, append=np.inf) < 0)
    return [entry for entry, leaf in zip(index, is_leaf, strict=True) if not leaf]


def _passage(
    index: Sequence[_Entry], cheap: Sequence[_Entry], start: float, end: float
) -> Iterator[_Entry]:
    """Frames that lie close together, with `cheap` ones wherever those come soon enough."""
    while entry := _earliest(index, start):
        if (better := _earliest(cheap, start)) and better.start < start + _PASSAGE_LEEWAY:
            entry = better
        if entry.start >= end:
            return
        yield entry
        start = entry.start + _PASSAGE_STEP


def _earliest(entries: Sequence[_Entry], time: float) -> _Entry | None:
    found = bisect_left(entries, time, key=lambda entry: entry.start)
    return entries[found] if found < len(entries) else None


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


def _shown(
    path: Path,
    media: InputContainer,
    stream: VideoStream,
    index: Sequence[_Entry],
    shown: Sequence[_Entry],
) -> Iterator[VideoFrame]:
    """The frame of each of `shown`, which are in order of time."""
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


def _upright(
    frame: VideoFrame, stream: VideoStream, scaler: VideoReformatter, *, is_grey: bool = False
) -> Pixels:
    width = frame.width * float(stream.sample_aspect_ratio or 1)
    scale = min(1.0, _LONGEST_SIDE / max(width, frame.height))
    size = round(width * scale), round(frame.height * scale)
    rotation = frame.rotation
    if is_grey:  # a mere copy of the luma, if its range is left as it is
        same = ColorRange.JPEG
        frame = scaler.reformat(frame, *size, "gray", src_color_range=same, dst_color_range=same)
    else:
        frame = scaler.reformat(frame, *size, "rgb24")
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(), round(rotation / 90)), np.uint8)


def _half(picture: Pixels, half: str | None) -> Pixels:
    middle = picture.shape[1] // 2
    return {None: picture, "left": picture[:, :middle], "right": picture[:, middle:]}[half]
