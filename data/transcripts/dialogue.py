"""Plain text: meeting transcripts, chat logs, scripts, or just a turn a line."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path

from unifast.data.errors import refuse_long_text
from unifast.data.notes import note
from unifast.data.transcripts.cue import Cue, in_spoken_order, is_sound, note_lines
from unifast.data.transcripts.headers import Line, read_line, read_lines
from unifast.data.transcripts.markup import (
    is_emphasised,
    is_heading,
    is_notice,
    is_rule,
    without_markup,
)
from unifast.data.transcripts.speakers import (
    ends_sentence,
    is_field,
    is_name,
    speakers_of,
    with_speakers,
)
from unifast.data.transcripts.stamps import Stamp

_TIME_IN_WORDS = re.compile(
    r"\s?(?:\[(?:[a-z]+ )?\d+(?::\d\d){1,2}(?:\.\d+)?\]|\(\d+:\d\d:\d\d\)|#\d+:\d\d:\d\d-\d#)"
)
_TITLE = re.compile(r"\b(?:transcript|interview|recorded|(?:19|20)\d\d\b)", re.IGNORECASE)
_PERSONAL = re.compile(r"\b(?:I|me|you|we)\b[ ']")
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
    left_out |= _form(lines)

    lines = with_speakers([line for line in lines if line.number not in left_out], source)
    if not any(line.name for line in lines):
        lines = _with_lone_names(lines, {n for n in texts if is_emphasised(written[n])}, source)
    is_named = any(line.name for line in lines)
    left_out |= _title(lines, is_named=is_named)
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


def _form(lines: Sequence[Line]) -> set[int]:
    """A first paragraph of fields, in which "Interviewer: Ana Ruiz" is no turn."""
    ends = (n for n, (a, b) in enumerate(pairwise(lines), start=1) if b.number > a.number + 1)
    first = lines[: next(ends, 0)]
    fields = [line for line in first if line.name]
    is_form = fields and is_field(fields[0].name)
    return {n.number for n in fields if is_form and (is_field(n.name) or is_name(n.words))}


def _with_lone_names(lines: Sequence[Line], emphasised: set[int], source: str) -> list[Line]:
    """Names on lines of their own, which only their regular places tell from short turns."""
    spoken = [line for line in lines if line.text]
    likely = {
        line.number
        for line in spoken[:-1]
        if len(line.text.split()) <= 4 and is_name(line.text) and not is_field(line.text)
        if not ends_sentence(line.text) and not is_sound(line.text)
    }
    uses = Counter(line.text for line in spoken if line.number in likely)
    recurring = [line for line in spoken if uses[line.text] > 1]
    numbers = {line.number for line in lines}
    places = (
        [line for line in spoken if line.lead],
        [below for line, below in pairwise(lines) if not line.text],
        [above for above, line in pairwise(lines) if not line.text],
        [line for line in spoken if line.number in emphasised and line.number in likely],
        [n for n in lines if n.number - 1 not in numbers and n.number + 1 in numbers],
        _around(recurring, spoken, likely) if 5 * len(recurring) >= len(spoken) else [],
    )
    for index, place in enumerate(places):
        chosen = {line.number for line in place}
        has_words = not any({a.number, b.number} <= chosen for a, b in pairwise(spoken))
        # Beside times, one name that comes again is proof enough.
        evidence = len(place) if index < 3 else len({line.text for line in place})
        if chosen <= likely and has_words and evidence > 1:
            speakers = speakers_of([line.text for line in place])
            note_lines("read as a speaker's name", [(n.number, n.text) for n in place], source)
            return [
                replace(n, name=speakers[n.text], mark="above", words="")
                if n.number in chosen
                else n
                for n in lines
            ]
    return list(lines)


def _around(recurring: Sequence[Line], spoken: Sequence[Line], likely: set[int]) -> list[Line]:
    """Recurring names, and others that stand between turns as they do."""
    names = {line.text for line in recurring}
    chosen: list[Line] = []
    is_awaited = False
    for line, below in pairwise(spoken):
        is_other = line.number in likely and below.text not in names
        is_awaited = not is_awaited and (line.text in names or is_other)
        chosen += [line] if is_awaited else []
    return chosen


def _title(lines: Sequence[Line], *, is_named: bool) -> set[int]:
    """The lines above the first header, but for sentences that lead straight into it."""

    def is_header(line: Line) -> bool:
        is_date = line.has_time_of_day or not line.text
        return bool(line.name or (line.lead and not (is_named and is_date)))

    above = list(takewhile(lambda line: not is_header(line), lines))
    if not is_named and sum(bool(line.lead) for line in lines) < 2:
        return set()
    while above and (not above[-1].text or _is_said(above[-1].text)):
        above.pop()
    return {line.number for line in above}


def _is_said(text: str) -> bool:
    is_sentence = ends_sentence(text) and not _TITLE.search(text)
    return (is_sentence or bool(_PERSONAL.search(text))) and not is_field(read_line(0, text).name)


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
