"""Opening a media file, and decoding what can be decoded of it."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.video import VideoStream

from unifast.data.errors import InputError

log = logging.getLogger(__name__)

MOST_HOURS = 12
MOST_PIXELS = 8192 * 4320


class UnreadableMedia(InputError):
    """A file, or a stretch of one, that cannot be decoded."""


class OverlongMedia(UnreadableMedia):
    pass


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open `path` and nothing else: a playlist inside it may name neither files nor URLs."""
    try:
        with path.open("rb") as file:
            if not path.stat().st_size:
                raise UnreadableMedia(f"{path}: the file is empty")
            options = {"protocol_whitelist": "none"}
            with av.open(file, "r", container_options=options) as media:
                refuse_overlong(path, declared_length(media))
                yield media
    except (av.InvalidDataError, av.error.EOFError) as error:
        raise UnreadableMedia(f"{path}: not audio or video, or damaged or cut off") from error
    except (av.FFmpegError, OSError) as error:
        raise UnreadableMedia(f"{path}: {error.strerror or error}") from error


def picture_stream(media: InputContainer) -> VideoStream | None:
    """The first video stream that is not cover art."""
    cover = av.stream.Disposition.attached_pic
    return next((stream for stream in media.streams.video if not stream.disposition & cover), None)


def decode(path: Path, packets: Iterable["av.Packet[Any]"]) -> Iterator[Any]:
    """The packets' frames. A damaged packet costs its own moment, not the rest of the file."""
    is_damaged = False
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            if not is_damaged:
                kind = packet.stream.type if packet.stream else "media"
                log.warning("%s: skipping damaged %s data.", path, kind)
            is_damaged = True


def origin(media: InputContainer) -> float:
    """The timestamp that a player shows as 0:00."""
    return (media.start_time or 0) / av.time_base


def declared_length(media: InputContainer) -> float:
    """In seconds, or 0: browsers and screen recorders write no duration."""
    return (media.duration or 0) / av.time_base


def packet_times(packet: "av.Packet[Any]", zero: float) -> tuple[float, float] | None:
    """When the packet begins and ends, in seconds after the timestamp `zero`."""
    stamp = packet.dts if packet.pts is None else packet.pts
    if stamp is None or not packet.time_base:
        return None
    start = stamp * float(packet.time_base) - zero
    return start, start + (packet.duration or 1) * float(packet.time_base)


def refuse_overlong(path: Path, seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise OverlongMedia(f"{path}: runs for more than {MOST_HOURS} hours; split it")


def past_the_end(path: Path, start: float, length: float) -> UnreadableMedia:
    return UnreadableMedia(f"{path}: ends at {length:.1f} s, before the span at {start:.1f} s")
