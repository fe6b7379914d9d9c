"""Opening a media file, and decoding what can be decoded of it.

Here and in the modules beside it, PyAV is imported on first use, as scoring text has no need of it.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from unifast.data.errors import InputError
from unifast.data.notes import note

if TYPE_CHECKING:
    from av import Packet
    from av.audio import AudioStream
    from av.container import InputContainer
    from av.video import VideoStream

MOST_HOURS = 12
MOST_PIXELS = 8192 * 4320
MOST_TRACKS = 32

Part = range  # of a file's bytes

# Of Matroska and WebM, WAV and AVI, Ogg, FLAC, MP3, FLV and AIFF.
_SIGNATURES = (b"\x1aE\xdf\xa3", b"RIFF", b"OggS", b"fLaC", b"ID3", b"FLV", b"FORM")
_MICROSECONDS = 1e6  # in which a container counts its time
_NO_LANGUAGE = (None, "und")


class UnreadableMedia(InputError):
    """A file, or a stretch of one, that cannot be decoded."""


class OverlongMedia(UnreadableMedia):
    pass


class _Excerpt(io.RawIOBase):
    """Some of a file's bytes, as a file of their own."""

    def __init__(self, file: BinaryIO, part: Part) -> None:
        self._file, self._part = file, part
        file.seek(part.start)

    def read(self, size: int = -1) -> bytes:
        left = max(0, self._part.stop - self._file.tell())
        return self._file.read(left if size < 0 else min(size, left))

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        base = (self._part.start, self._file.tell(), self._part.stop)[whence]
        return self._file.seek(max(base + offset, self._part.start)) - self._part.start

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


@contextmanager
def open_media(
    path: Path, part: Part | None = None, *, check_length: bool = True
) -> Iterator[InputContainer]:
    """Open `path` and nothing else: a playlist inside it may name neither files nor URLs."""
    import av

    try:
        with path.open("rb") as file:
            if not (head := file.peek(8)):
                raise UnreadableMedia(f"{path}: the file is empty")
            source: Any = _Excerpt(file, part) if part else file
            try:
                media = av.open(source, "r", container_options={"protocol_whitelist": "none"})
            except av.FFmpegError as error:
                raise UnreadableMedia(f"{path}: {_why_unopened(head)}") from error
            with media:
                if check_length:
                    refuse_overlong(path, declared_length(media))
                yield media
    except (av.InvalidDataError, av.error.EOFError) as error:
        raise UnreadableMedia(f"{path}: is damaged") from error
    except (av.FFmpegError, OSError) as error:
        raise UnreadableMedia(f"{path}: {error.strerror or error}") from error


def _why_unopened(head: bytes) -> str:
    if head[4:8] == b"ftyp":
        return "is cut off before the end of its index, so it was not recorded or copied to its end"
    if head.startswith(_SIGNATURES):
        return "is cut off or damaged in its header, before any sound or picture"
    return "not audio or video"


def sound_streams(media: InputContainer) -> list[AudioStream]:
    """The tracks that make up the conversation, the default one first.

    Recorders give each microphone a track. A dub, a commentary or a description is left out.
    """
    from av.stream import Disposition

    alternative = Disposition.dub | Disposition.comment | Disposition.visual_impaired
    streams = sorted(
        (stream for stream in media.streams.audio if stream.codec_context),
        key=lambda stream: not stream.disposition & Disposition.default,
    )
    if not streams:
        return []
    main, *others = streams
    languages = {main.language, *_NO_LANGUAGE}
    others = [
        stream
        for stream in others
        if not stream.disposition & alternative
        and (stream.language in languages or main.language in _NO_LANGUAGE)
    ]
    return [main, *others][:MOST_TRACKS]


def picture_stream(media: InputContainer) -> VideoStream | None:
    """The first video stream that is not cover art."""
    from av.stream import Disposition

    cover = Disposition.attached_pic
    return next((stream for stream in media.streams.video if not stream.disposition & cover), None)


def decode(path: Path, packets: Iterable[Packet[Any]]) -> Iterator[Any]:
    """The packets' frames. A damaged packet costs its own moment, not the rest of the file."""
    import av

    is_damaged = False
    for packet in packets:
        try:
            yield from packet.decode()
        except av.FFmpegError:
            if not is_damaged:
                kind = packet.stream.type if packet.stream else "media"
                note(f"Some of its {kind} is damaged, and was skipped.", path)
            is_damaged = True


def origin(media: InputContainer) -> float:
    """The timestamp that a player shows as 0:00."""
    return (media.start_time or 0) / _MICROSECONDS


def declared_length(media: InputContainer) -> float:
    """In seconds, or 0: browsers and screen recorders write no duration."""
    return (media.duration or 0) / _MICROSECONDS


def packet_times(packet: Packet[Any], zero: float) -> tuple[float, float] | None:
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
