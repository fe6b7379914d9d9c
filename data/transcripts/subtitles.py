"""WebVTT, with Teams' voice tags or Zoom's "Name: words", and SRT."""

import re
from collections.abc import Iterator
from html import unescape
from io import StringIO
from itertools import dropwhile, pairwise

import webvtt
from webvtt.errors import MalformedFileError

from unifast.data.errors import InputError
from unifast.data.transcripts.cue import Cue, one_line, with_named_speakers

TIMING = re.compile(r"\s*\d+:[\d:.,]+\s*[-–—]+>")
_POSITION = re.compile(r"\{\\an?\d+\}")  # SRT borrows this from SubStation
_LESS_THAN = re.compile(r"<(?![a-zA-Z/]|\d+:)")  # one that opens no tag


def parse_vtt(text: str, source: str) -> list[Cue]:
    if not text.lstrip().startswith("WEBVTT"):
        raise InputError(f"{source}: not WebVTT, which begins with the line WEBVTT")
    return with_named_speakers(_cues(text, source, "vtt", "WEBVTT\n"))


def parse_srt(text: str, source: str) -> list[Cue]:
    return with_named_speakers(_cues(text, source, "srt", "1"))


def _cues(text: str, source: str, kind: str, header: str) -> Iterator[Cue]:
    """The library gets one cue at a time: in a whole file it skips a broken one in silence."""
    lines = text.split("\n")
    timings = [number for number, line in enumerate(lines) if TIMING.match(line)]
    if not timings:
        raise InputError(f"{source}: holds no cues, which have their times as START --> END")
    for first, following in pairwise([*timings, len(lines)]):
        place = f"{source}, line {first + 1}"
        # YouTube begins a cue with a line of one space, which must not end it.
        block = [lines[first].strip(), *dropwhile(str.isspace, lines[first + 1 : following])]
        block = [_LESS_THAN.sub("&lt;", one_line(line)) for line in block]
        if following < len(lines) and block[-1].isdecimal():
            block.pop()  # the next cue's number
        if not any(block[1:]):
            if following == len(lines):
                raise InputError(f"{place}: the file is cut off in this cue")
            continue
        try:
            caption = webvtt.from_buffer(StringIO("\n".join([header, *block])), format=kind)[0]
        except (MalformedFileError, IndexError) as error:
            raise InputError(f"{place}: cannot read the times {block[0][:40]!r}") from error
        start, end = (t.in_milliseconds() / 1000 for t in (caption.start_time, caption.end_time))
        words = unescape(_POSITION.sub("", caption.text))
        yield Cue(place, words, caption.voice and unescape(caption.voice), start, end)
