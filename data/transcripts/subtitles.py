"""Subtitles and captions, with the speakers that their tags or words name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import unescape
from itertools import accumulate, groupby, pairwise
from pathlib import Path

from unifast.data.errors import InputError, refuse_long_text
from unifast.data.notes import note
from unifast.data.tables import seconds
from unifast.data.transcripts.cue import Cue, in_spoken_order, is_sound, note_lines, one_line
from unifast.data.transcripts.headers import ends_sentence, is_name, read_line, with_speakers
from unifast.data.transcripts.stamps import Stamp

_CLOCK = r"-?(?:\d{1,9}:){1,2}\d{1,9}(?:[.,]\d{1,9})?"
_TIMING = re.compile(rf"({_CLOCK})(?:\s*[-–—]+\s?>\s*|,(?=\d+:\d\d:))({_CLOCK})(?:\s+\S+:\S+)*")
_BROKEN_TIMING = re.compile(r"-?\d+:[\d:.,]+\s*[-–—]+\s?>|\d+:\d\d:\d\d[.,]\d\d\d\b")
_LIBRARY_FORMATS = {"[script info]": "ass", "<sami": "sami", "<tt ": "ttml", "<tt:": "ttml"}
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>|<\d+:[\d:.]+>|\{\\[^{}]*\}")
_SOUND = re.compile(r"\[[^\[\]]*\]|\([A-Z][A-Z ,]{4,}\)")
_NEW_SPEAKER = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_SECOND_DASH = re.compile(r"(?<=[.!?…\])]) (?=[-–—] ?[^\W\d])| (?=>>)")


@dataclass(frozen=True)
class _Caption:
    number: int  # of its line
    start: float
    end: float
    lines: list[str]


@dataclass
class _Part:
    """One line of a caption, or the piece of it that one voice says."""

    caption: _Caption
    text: str
    speaker: str | None
    is_new_speaker: bool


def are_subtitles(text: str) -> bool:
    """By a first cue near the top, as a dialogue may hold an arrow too."""
    top = [line.strip() for line in text[:2000].split("\n") if line.strip()]
    first = top[0] if top else ""
    has_cue = any(_TIMING.fullmatch(line) for line in top[:8])
    is_mostly_cues = sum(bool(_TIMING.fullmatch(line)) for line in top) > 1
    starts_with_cue = any(_TIMING.fullmatch(line) for line in top[: 2 if first.isdecimal() else 1])
    is_declared = first.startswith("WEBVTT") or _library_format(text) is not None
    return is_declared or starts_with_cue or (has_cue and is_mostly_cues)


def parse_subtitles(text: str, source: str) -> list[Cue]:
    kind = _library_format(text)
    captions = list(_from_library(text, kind, source) if kind else _captions(text, source))
    parts = [part for caption in _unrolled(captions, source) for part in _parts(caption)]
    if not any(part.speaker for part in parts):
        _name_speakers(parts, source)

    cues, sounds = [], []
    for _, same in groupby(parts, key=lambda part: id(part.caption)):
        turns = _joined(list(same))
        spoken = []
        for turn in turns:
            words = one_line(_SOUND.sub(" ", turn.text))
            if words and not is_sound(words):
                spoken.append(replace(turn, text=words))
            elif turn.text:
                sounds.append((turn.caption.number, turn.text))
        cues += _shared_out(spoken, source)
    note_lines("left out as no words", sounds, source)
    return in_spoken_order(cues)


def _library_format(text: str) -> str | None:
    top = text[:1000].lstrip().lower()
    found = (kind for mark, kind in _LIBRARY_FORMATS.items() if mark in top)
    return next(found, None) if top.startswith(("[script", "<")) else None


def _from_library(text: str, kind: str, source: str) -> Iterator[_Caption]:
    import pysubs2

    for number, line in enumerate(text.split("\n"), start=1):
        refuse_long_text(line, f"{source}, line {number}")
    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind).get_text_events()
        for number, event in enumerate(events, start=1):
            voice = f"<v {event.name}>" if event.name else ""
            times = (max(time, 0) / 1000 for time in (event.start, event.end))
            yield _Caption(number, *times, lines=(voice + event.plaintext).split("\n"))
    except Exception as error:  # it passes on whatever its parsers raise
        raise InputError(f"{source}: not readable as {kind.upper()} ({error!s:.80})") from error


def _captions(text: str, source: str) -> Iterator[_Caption]:
    """WebVTT, SRT and SBV, whose libraries skip a cue with odd times and cannot say where."""
    lines = [line.strip() for line in text.split("\n")]
    timings = []
    for index, line in enumerate(lines):
        refuse_long_text(line, f"{source}, line {index + 1}")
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
        yield _Caption(first + 1, start, end, words)


def _without_comments(block: Sequence[str]) -> list[str]:
    paragraphs = [list(lines) for _, lines in groupby(block, key=bool)]
    return [
        line
        for index, lines in enumerate(paragraphs)
        if not (index and re.match(r"(NOTE|STYLE|REGION)\b", lines[0]))
        for line in filter(None, lines)
    ]


def _unrolled(captions: Sequence[_Caption], source: str) -> list[_Caption]:
    """Live captions scroll: each repeats the last lines of the one before."""
    plain = [[one_line(_TAG.sub("", line)) for line in caption.lines] for caption in captions]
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


def _parts(caption: _Caption) -> Iterator[_Part]:
    voices = _VOICE.split("\n".join(caption.lines))
    for voice, said in zip([None, *voices[1::2]], voices[::2], strict=True):
        for line in unescape(_TAG.sub("", said)).split("\n"):
            line = one_line(line)
            for piece in _SECOND_DASH.split(line) if _NEW_SPEAKER.match(line) else [line]:
                dash = _NEW_SPEAKER.match(piece)
                if text := piece[dash.end() :] if dash else piece:
                    speaker = one_line(unescape(voice)) if voice else None
                    yield _Part(caption, text, speaker, bool(dash))


def _name_speakers(parts: Sequence[_Part], source: str) -> None:
    """From headers in the words. A speaker goes on until a dash or another name."""
    openers = [
        index
        for index, part in enumerate(parts)
        if not index or part.caption is not parts[index - 1].caption
    ]
    tops = [parts[index] for index in openers]
    if len(tops) > 1 and all(_is_above_words(parts, index) for index in openers):
        for part in tops:
            part.text += ":"
    timed = {*openers}
    lines = [
        replace(
            read_line(index, part.text, with_lead=False),
            lead=Stamp(part.caption.start) if index in timed or part.is_new_speaker else None,
        )
        for index, part in enumerate(parts)
    ]
    lines = with_speakers(lines, source, numbers=[part.caption.number for part in parts])
    # Films name a speaker only now and then, and a name then holds for one sentence.
    names_every_change = 4 * sum(bool(line.name) for line in lines) >= len(openers)
    carried, last = [], None
    for part, line in zip(parts, lines, strict=True):
        if line.name:
            part.text, part.speaker, part.is_new_speaker = line.words, line.name, True
        elif last and last.speaker and not part.is_new_speaker:
            if part.caption is last.caption:
                part.speaker = last.speaker
            elif names_every_change or not ends_sentence(last.text):
                part.speaker = last.speaker
                carried.append((part.caption.number, part.text))
        last = part
    note_lines("given to the speaker named before", carried, source)


def _is_above_words(parts: Sequence[_Part], index: int) -> bool:
    name, below = parts[index], parts[index + 1 : index + 2]
    return (
        bool(below and below[0].caption is name.caption)
        and len(name.text.split()) <= 4
        and is_name(name.text)
        and not (ends_sentence(name.text) or ":" in name.text or is_sound(name.text))
    )


def _joined(parts: Sequence[_Part]) -> list[_Part]:
    """One caption's lines as a part for each speaker."""
    turns: list[list[_Part]] = []
    for part in parts:
        is_same = turns and part.speaker == turns[-1][0].speaker
        if not is_same or (part.is_new_speaker and not part.speaker):
            turns.append([])
        turns[-1].append(part)
    return [replace(turn[0], text=" ".join(part.text for part in turn).strip()) for turn in turns]


def _shared_out(turns: Sequence[_Part], source: str) -> Iterator[Cue]:
    """The speakers of one caption share its time by the length of their words."""
    letters = [0, *accumulate(len(turn.text) for turn in turns)]
    for turn, edges in zip(turns, pairwise(letters), strict=True):
        caption = turn.caption
        length = caption.end - caption.start
        start, end = (round(caption.start + length * n / letters[-1], 3) for n in edges)
        yield Cue(f"{source}, line {caption.number}", turn.text, turn.speaker, start, end)
    if turns[1:]:
        note("where a cue has several speakers, the time of each is an estimate.", Path(source))
