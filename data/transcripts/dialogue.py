"""Plain text: meeting transcripts, chat logs, scripts, or just a turn a line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise
from pathlib import Path

from unifast.data.errors import refuse_long_text
from unifast.data.notes import note
from unifast.data.transcripts.cue import Cue, in_spoken_order, is_sound, note_lines
from unifast.data.transcripts.headers import Line, read_lines
from unifast.data.transcripts.lone_names import with_lone_names
from unifast.data.transcripts.markup import (
    is_emphasised,
    is_heading,
    is_notice,
    is_rule,
    without_markup,
)
from unifast.data.transcripts.speakers import with_speakers
from unifast.data.transcripts.stamps import Stamp
from unifast.data.transcripts.titles import form_lines, title_lines

_TIME_IN_WORDS = re.compile(
    r"\s?(?:\[(?:[a-z]+ )?\d+(?::\d\d){1,2}(?:\.\d+)?\]|\(\d+:\d\d:\d\d\)|#\d+:\d\d:\d\d-\d#)"
)
_EARLIEST_TIME_OF_DAY = 5 * 3600  # a first turn so late is no place in a recording
_MOST_OVERLAP = 60  # seconds by which a turn may start before the one above it


@dataclass
class _Turn:
    number: int
    speaker: str | None
    stamp: Stamp | None
    words: list[str]


def parse_dialogue(text: str, source: str) -> list[Cue]:
    written = dict(enumerate(text.split("\n"), start=1))
    for number, line in written.items():
        refuse_long_text(line, f"{source}, line {number}")
    texts = without_markup(written)
    left_out = {n for n, line in texts.items() if len(texts) > 1 and is_notice(line)}
    lines = read_lines({n: line for n, line in texts.items() if n not in left_out})
    left_out |= form_lines(lines)

    lines = with_speakers([line for line in lines if line.number not in left_out], source)
    if not any(line.name for line in lines):
        lines = with_lone_names(lines, {n for n in texts if is_emphasised(written[n])}, source)
    is_named = any(line.name for line in lines)
    left_out |= title_lines(lines, is_named=is_named)
    if is_named:  # a footer stands below a rule
        last = max(line.number for line in lines if line.name)
        left_out.update(dropwhile(lambda n: n < last or not is_rule(texts[n]), texts))
    # Headings, and a chat program's own messages, which have a time of day and no sender.
    left_out |= {
        line.number
        for line in lines
        if line.text and not line.name
        if is_heading(written[line.number]) or (is_named and line.has_time_of_day)
    }
    note_lines("left out as a title or notice", [(n, texts[n]) for n in sorted(left_out)], source)
    return _timed(_turns([line for line in lines if line.number not in left_out], source), source)


def _turns(lines: Sequence[Line], source: str) -> list[_Turn]:
    """A header or a time begins a turn that other lines continue. With neither, each is one."""
    turns: list[_Turn] = []
    sounds, carried = [], []
    has_few_times = 4 * sum(bool(line.lead) for line in lines) < len(lines)
    for line in lines:
        last = turns[-1] if turns else _Turn(0, None, None, [""])
        is_repeat = (line.name and last.speaker) or (line.stamp and last.stamp)
        if not (last.words or is_repeat):  # one header's parts stand on several lines
            last.speaker, last.stamp = last.speaker or line.name, last.stamp or line.stamp
        elif line.name or line.stamp or not (last.speaker or (last.stamp and not has_few_times)):
            turns.append(_Turn(line.number, line.name, line.stamp, []))
        words = _TIME_IN_WORDS.sub("", line.words).strip()
        if is_sound(words):
            sounds.append((line.number, words))
        elif words:
            turns[-1].words.append(words)
    for before, turn in pairwise(turns):
        if before.speaker and turn.words and not turn.speaker:
            turn.speaker = before.speaker
            carried.append((turn.number, turn.words[0]))
    note_lines("left out as no words", sounds, source)
    note_lines("given to the speaker named before", carried, source)
    return turns


def _timed(turns: Sequence[_Turn], source: str) -> list[Cue]:
    """With their times if every turn has one, and those are places in a recording."""
    turns = [turn for turn in turns if turn.words or (turn.speaker and turn.stamp)]
    cues = [Cue(f"{source}, line {t.number}", " ".join(t.words), t.speaker) for t in turns]
    stamps = [turn.stamp for turn in turns if turn.stamp]
    starts = [stamp.start for stamp in stamps if stamp.start is not None]
    if not stamps:
        return cues
    if (
        len(starts) < len(stamps)
        or starts[0] >= _EARLIEST_TIME_OF_DAY
        or any(start < before - _MOST_OVERLAP for before, start in pairwise(starts))
    ):
        note("its times are times of day, so they were not used.", Path(source))
        return cues
    if untimed := [(turn.number, " ".join(turn.words)) for turn in turns if not turn.stamp]:
        note_lines("its times were not used, as some turns have none", untimed, source)
        return cues
    timed = [replace(c, start=s.start, end=s.end) for c, s in zip(cues, stamps, strict=True)]
    return in_spoken_order(timed)
