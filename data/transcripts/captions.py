"""Subtitle files as captions: lines of text, and when they show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path

from unifast.data.errors import InputError, refuse_long_text
from unifast.data.notes import note
from unifast.data.tables import seconds
from unifast.data.transcripts.cue import note_lines, one_line

_CLOCK = r"-?(?:\d{1,9}:){1,2}\d{1,9}(?:[.,]\d{1,9})?"
_TIMING = re.compile(rf"({_CLOCK})(?:\s*[-–—]+\s?>\s*|,(?=\d+:\d\d:))({_CLOCK})(?:\s+\S+:\S+)*")
_BROKEN_TIMING = re.compile(r"-?\d+:[\d:.,]+\s*[-–—]+\s?>|\d+:\d\d:\d\d[.,]\d\d\d\b")
_LIBRARY_FORMATS = {"[script info]": "ass", "<sami": "sami", "<tt ": "ttml", "<tt:": "ttml"}
TAG = re.compile(r"</?[a-zA-Z][^<>]*>|<\d+:[\d:.]+>|\{\\[^{}]*\}")


@dataclass(frozen=True)
class Caption:
    number: int  # of its line
    start: float
    end: float
    lines: list[str]


def are_subtitles(text: str) -> bool:
    """By a first cue near the top, as a dialogue may hold an arrow too."""
    top = [line.strip() for line in text[:2000].split("\n") if line.strip()]
    first = top[0] if top else ""
    has_cue = any(_TIMING.fullmatch(line) for line in top[:8])
    is_mostly_cues = sum(bool(_TIMING.fullmatch(line)) for line in top) > 1
    starts_with_cue = any(_TIMING.fullmatch(line) for line in top[: 2 if first.isdecimal() else 1])
    is_declared = first.startswith("WEBVTT") or _library_format(text) is not None
    return is_declared or starts_with_cue or (has_cue and is_mostly_cues)


def read_captions(text: str, source: str) -> list[Caption]:
    for number, line in enumerate(text.split("\n"), start=1):
        refuse_long_text(line, f"{source}, line {number}")
    kind = _library_format(text)
    captions = _from_library(text, kind, source) if kind else _by_timings(text, source)
    return _unrolled(list(captions), source)


def _library_format(text: str) -> str | None:
    top = text[:1000].lstrip().lower()
    found = (kind for mark, kind in _LIBRARY_FORMATS.items() if mark in top)
    return next(found, None) if top.startswith(("[script", "<")) else None


def _from_library(text: str, kind: str, source: str) -> Iterator[Caption]:
    import pysubs2

    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind).get_text_events()
        for number, event in enumerate(events, start=1):
            voice = f"<v {event.name}>" if event.name else ""
            start, end = (max(time, 0) / 1000 for time in (event.start, event.end))
            yield Caption(number, start, end, (voice + event.plaintext).split("\n"))
    except Exception as error:  # it passes on whatever its parsers raise
        raise InputError(f"{source}: not readable as {kind.upper()} ({error!s:.80})") from error


def _by_timings(text: str, source: str) -> Iterator[Caption]:
    """WebVTT, SRT and SBV, whose libraries skip a cue with odd times and cannot say where."""
    lines = [line.strip() for line in text.split("\n")]
    timings = []
    for index, line in enumerate(lines):
        if timing := _TIMING.fullmatch(line):
            timings.append((index, timing))
        elif _BROKEN_TIMING.match(line):
            raise InputError(f"{source}, line {index + 1}: cannot read the times {line[:40]!r}")
    if not timings:
        raise InputError(f"{source}: holds no cues, which have their times as START --> END")
    top = [(n, line) for n, line in enumerate(lines[: timings[0][0]], start=1) if line]
    is_numbered = bool(top) and top[-1][1].isdecimal()
    is_vtt = bool(top) and top[0][1].startswith("WEBVTT")
    if not is_vtt:
        note_lines("left out as a title", top[: -1 if is_numbered else None], source)

    followings = [*(index for index, _ in timings[1:]), len(lines)]
    for (first, timing), following in zip(timings, followings, strict=True):
        block, is_last = lines[first + 1 : following], following == len(lines)
        has_id = bool(block) and block[-1] and (block[-1].isdecimal() or block[-2:-1] == [""])
        if not is_last and has_id:
            block.pop()
        words = _without_comments(block) if is_vtt else [line for line in block if line]
        if is_numbered and not (is_last or has_id) and words and words[-1].isdecimal():
            words.pop()
        if is_last and not words:
            note_lines("may be cut off, as its last cue is empty", [(first + 1, timing[0])], source)
            continue
        start, end = (0.0 if t[0] == "-" else seconds(t) or 0.0 for t in timing.groups())
        yield Caption(first + 1, start, end, words)


def _without_comments(block: Sequence[str]) -> list[str]:
    paragraphs = [list(lines) for _, lines in groupby(block, key=bool)]
    return [
        line
        for index, lines in enumerate(paragraphs)
        if not (index and re.match(r"(NOTE|STYLE|REGION)\b", lines[0]))
        for line in filter(None, lines)
    ]


def _unrolled(captions: Sequence[Caption], source: str) -> list[Caption]:
    """Live captions scroll: each repeats the last lines of the one before."""
    plain = [[one_line(TAG.sub("", line)) for line in caption.lines] for caption in captions]
    repeats = [
        max((n for n in (1, 2, 3) if n <= len(lines) and before[-n:] == lines[:n]), default=0)
        for before, lines in pairwise(plain)
    ]
    scrolls = any(0 < n < len(lines) for n, lines in zip(repeats, plain[1:], strict=True))
    if not scrolls or 2 * sum(map(bool, repeats)) <= len(repeats):
        return list(captions)
    note("its captions roll, so each line was read once.", Path(source))
    rest = zip(captions[1:], repeats, strict=True)
    return [captions[0], *(replace(caption, lines=caption.lines[n:]) for caption, n in rest)]
