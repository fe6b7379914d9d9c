"""What a recording holds, found before any network is loaded to score it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from av.container import InputContainer

from unifast.data.conversation import Span
from unifast.data.media.container import (
    UnreadableMedia,
    declared_length,
    open_media,
    origin,
    packet_times,
    picture_stream,
    refuse_overlong,
)

Channel = Literal["left", "right"]
CHANNELS: tuple[Channel, ...] = ("left", "right")

# FFmpeg guesses the length of other formats from the bit rate, so it proves nothing.
_DECLARE_THEIR_LENGTH = {"mov", "matroska", "flv", "flac", "asf"}
_SLACK, _CODEC_PADDING = 1.0, 0.1  # seconds
_UNKNOWN_SIZE = 2**31 - 2**16  # a RIFF file that was streamed declares at least this


@dataclass(frozen=True)
class Recording:
    """The ends are in seconds, and 0 for a track that is not there."""

    path: Path
    sound_end: float
    picture_end: float
    channels: int

    @classmethod
    def probe(cls, path: Path) -> Self:
        with open_media(path) as media:
            sound, picture = next(iter(media.streams.audio), None), picture_stream(media)
            if sound and not sound.codec_context:
                raise UnreadableMedia(f"{path}: there is no decoder for its sound")
            ends = _stream_ends(media)
            _refuse_cut_off(path, media, max(ends.values(), default=0.0))
            sound_end, picture_end = (ends.get(s.index, 0.0) if s else 0 for s in (sound, picture))
            recording = cls(
                path, sound_end, picture_end, sound.codec_context.channels if sound else 0
            )
        if not recording.length:
            raise UnreadableMedia(f"{path}: holds neither sound nor video")
        refuse_overlong(path, recording.length)
        return recording

    @property
    def length(self) -> float:
        return max(self.sound_end, self.picture_end)

    def sounds_in(self, span: Span) -> bool:
        return span.start != span.end and span.start < self.sound_end - _CODEC_PADDING

    def shows_in(self, span: Span) -> bool:
        return span.start != span.end and span.start < self.picture_end


def _stream_ends(media: InputContainer) -> dict[int, float]:
    ends: dict[int, float] = {}
    zero = origin(media)
    for packet in media.demux():
        if times := packet_times(packet, zero):
            ends[packet.stream_index] = max(times[1], ends.get(packet.stream_index, 0.0))
    return ends


def _refuse_cut_off(path: Path, media: InputContainer, end: float) -> None:
    # Some formats count their length from the timestamp 0, and not from their first packet.
    declared = declared_length(media) - max(0, origin(media))
    name = media.format.name.split(",")[0]
    # The header that gives an MP3 its start time gives it a true length too.
    is_declared = name in _DECLARE_THEIR_LENGTH or (name == "mp3" and media.start_time)
    if is_declared and end < declared - _SLACK:
        raise UnreadableMedia(f"{path}: is cut off after {end:.1f} s of {declared:.1f} s")
    with path.open("rb") as file:
        kind, size = file.read(4), int.from_bytes(file.read(4), "little")
    # For WAV and AVI, FFmpeg reports the length of what is left.
    if kind == b"RIFF" and (held := path.stat().st_size) < size < _UNKNOWN_SIZE:
        raise UnreadableMedia(f"{path}: is cut off after {held:,} of {size + 8:,} bytes")
