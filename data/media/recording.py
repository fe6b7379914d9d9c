"""What a recording holds, found before any network is loaded to score it."""

from __future__ import annotations

import io
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from unifast.data.conversation import Span
from unifast.data.media.container import (
    Part,
    UnreadableMedia,
    declared_length,
    open_media,
    origin,
    packet_times,
    picture_stream,
    refuse_overlong,
    sound_streams,
)
from unifast.data.media.parts import find_parts
from unifast.data.notes import note

if TYPE_CHECKING:
    from av.container import InputContainer

Channel = Literal["left", "right"]
CHANNELS: tuple[Channel, ...] = ("left", "right")

# FFmpeg guesses the length of other formats from the bit rate, so it proves nothing.
_DECLARE_THEIR_LENGTH = {"mov", "matroska", "flv", "flac", "asf"}
_SLACK, _CODEC_PADDING = 1.0, 0.1  # seconds
_UNKNOWN_SIZE = 2**31 - 2**16  # a RIFF file that was streamed declares at least this
_HEADER_BYTES = 1024  # some writers count the header among the samples
_JOINED_PICTURE = "It is several recordings joined, so its sound was used and its picture was not."


@dataclass(frozen=True)
class Recording:
    """The ends are in seconds, and 0 for a track that is not there."""

    path: Path
    sound_end: float
    picture_end: float
    channels: int

    @classmethod
    def probe(cls, path: Path) -> Self:
        first, *others = (cls._probe_part(path, part) for part in find_parts(path))
        recording = first
        if others:
            if first.picture_end:
                note(_JOINED_PICTURE, path)
            length = sum(part.sound_end for part in (first, *others))
            recording = replace(first, sound_end=length, picture_end=0)
        if not recording.length:
            raise UnreadableMedia(f"{path}: holds neither sound nor video")
        refuse_overlong(path, recording.length)
        return recording

    @classmethod
    def _probe_part(cls, path: Path, part: Part | None) -> Self:
        with open_media(path, part) as media:
            sounds, picture = sound_streams(media), picture_stream(media)
            if media.streams.audio and not sounds:
                raise UnreadableMedia(f"{path}: there is no decoder for its sound")
            ends, packets = _stream_ends(media)
            if picture and not sounds and packets[picture.index] == 1:
                raise UnreadableMedia(f"{path}: is a picture, not a recording")
            _refuse_cut_off(path, media, max(ends.values(), default=0.0))
            heard = [ends[sound.index] for sound in sounds if sound.index in ends]
            _note_tracks(path, len(heard), sum(s.index in ends for s in media.streams.audio))
            return cls(
                path,
                sound_end=max(heard, default=0.0),
                picture_end=ends.get(picture.index, 0.0) if picture else 0.0,
                channels=sounds[0].codec_context.channels if sounds else 0,
            )

    @property
    def length(self) -> float:
        return max(self.sound_end, self.picture_end)

    def sounds_in(self, span: Span) -> bool:
        return span.start != span.end and span.start < self.sound_end - _CODEC_PADDING

    def shows_in(self, span: Span) -> bool:
        return span.start != span.end and span.start < self.picture_end


def _stream_ends(media: InputContainer) -> tuple[dict[int, float], Counter[int]]:
    """Each stream's end and its number of packets. Sound goes on where its clock starts anew."""
    ends: dict[int, float] = {}
    packets: Counter[int] = Counter()
    zeros = dict.fromkeys(range(len(media.streams)), origin(media))
    sounds = {stream.index for stream in media.streams.audio}
    for packet in media.demux():
        if times := packet_times(packet, zeros[index := packet.stream_index]):
            (start, end), so_far = times, ends.get(index, 0.0)
            if index in sounds and index in ends and (step_back := so_far - start) > _SLACK:
                zeros[index] -= step_back
                end += step_back
            ends[index] = max(end, so_far)
            packets[index] += 1
    return ends, packets


def _note_tracks(path: Path, heard: int, total: int) -> None:
    if heard < total:
        why = "the rest are dubs or commentaries, or cannot be decoded"
        note(f"Heard {heard} of its {total} sound tracks; {why}.", path)
    elif heard > 1:
        note(f"Its {heard} sound tracks were mixed.", path)


def _refuse_cut_off(path: Path, media: InputContainer, end: float) -> None:
    # Some formats count their length from the timestamp 0, and not from their first packet.
    declared = declared_length(media) - max(0, origin(media))
    name = media.format.name.split(",")[0]
    # The header that gives an MP3 its start time gives it a true length too.
    is_declared = name in _DECLARE_THEIR_LENGTH or (name == "mp3" and media.start_time)
    if is_declared and end < declared - _SLACK:
        raise UnreadableMedia(f"{path}: is cut off after {end:.1f} s of {declared:.1f} s")
    # For WAV and AVI, FFmpeg reports the length of what is left.
    if (held := path.stat().st_size) + _HEADER_BYTES < (size := _riff_end(path)) < _UNKNOWN_SIZE:
        raise UnreadableMedia(f"{path}: is cut off after {held:,} of {size:,} bytes")


def _riff_end(path: Path) -> int:
    """Where the chunk of samples or frames says it ends. The size of the whole is often wrong."""
    with path.open("rb") as file:
        if file.read(12).startswith(b"RIFF"):
            while len(header := file.read(12)) == 12:
                size = int.from_bytes(header[4:8], "little")
                end = file.seek(size + size % 2 - 4, io.SEEK_CUR)
                if header[:4] == b"data" or header[8:] == b"movi":
                    return end
    return 0
