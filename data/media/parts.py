"""Recordings that were joined end to end, as Ogg and MPEG streams allow."""

import io
import mmap
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

from unifast.data.errors import reading
from unifast.data.media.container import Part, UnreadableMedia, open_media
from unifast.data.notes import note

MOST_PARTS = 1000

_OGG_PAGE, _OGG_FIRST_PAGE = b"OggS\0", b"OggS\0\2"
_MPEG_PACK, _TS_SYNC = b"\0\0\1\xba", b"GGG"
_STEP_BACK, _LEAP = 0.5, 10.0  # seconds; past these the clock was reset, as FFmpeg also judges
_INTERLEAVING = 1.5  # seconds by which one track may lag another in the file


def find_parts(path: Path) -> list[Part | None]:
    """The bytes of each recording in the file, or just None for an ordinary, whole file.

    Each part must be opened alone, as its clock, its tracks and its codec may all be new.
    """
    try:
        with path.open("rb") as file:
            head, size = file.read(512), file.seek(0, io.SEEK_END)
    except OSError:
        return [None]  # opening it as media gives the cause
    if head.startswith(_OGG_PAGE):
        parts = _cut(path, range(size), _ogg_joins(path))
    elif head.startswith(_MPEG_PACK) or _TS_SYNC in {head[::188], head[4::192]}:
        parts = _cut(path, range(size), _clock_resets(path, range(size)))
        if len(parts) > 1:
            parts = [inner for part in parts for inner in _cut_again(path, part)]
    else:
        return [None]
    return [None] if parts in ([], [range(size)]) else [*parts]


def _cut(path: Path, whole: Part, joins: Iterator[int]) -> list[Part]:
    if len(found := list(islice(joins, MOST_PARTS))) == MOST_PARTS:
        raise UnreadableMedia(f"{path}: is more than {MOST_PARTS:,} recordings joined; split it")
    return [range(*ends) for ends in pairwise(sorted({whole.start, *found, whole.stop}))]


def _cut_again(path: Path, part: Part) -> list[Part]:
    """FFmpeg looks for tracks only near a file's ends, so a part may show some that were missed."""
    try:
        return _cut(path, part, _clock_resets(path, part))
    except UnreadableMedia:
        note("Some of it is damaged, and was skipped.", path)
        return []


def _ogg_joins(path: Path) -> Iterator[int]:
    """A recording begins with the first pages of all its tracks, one after another."""
    with (
        reading(path),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        page = 0
        while (page := content.find(_OGG_FIRST_PAGE, page + 1)) > 0:
            before = content.rfind(_OGG_PAGE, 0, page)
            if content[before : before + len(_OGG_FIRST_PAGE)] != _OGG_FIRST_PAGE:
                yield page


def _clock_resets(path: Path, part: Part) -> Iterator[int]:
    latest: dict[int, float] = {}  # by track
    with open_media(path, part, check_length=False) as media:
        for packet in media.demux(*media.streams.audio) if media.streams.audio else ():
            if packet.dts is None or packet.pos is None or not packet.time_base:
                continue
            time = float(packet.dts * packet.time_base)
            before = latest.get(
                packet.stream_index, max(latest.values(), default=time) - _INTERLEAVING
            )
            if not -_STEP_BACK <= time - before <= _LEAP:
                latest.clear()
                yield part.start + packet.pos
            latest[packet.stream_index] = time
