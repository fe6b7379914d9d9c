"""Plain text: meeting transcripts, chat logs, scripts, or just a turn a line."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from pathlib import Path

from unifast.data.errors import refuse_long_text
from unifast.data.notes import note
from unifast.data.transcripts.cue import Cue, in_spoken_order, is_sound, note_lines
from unifast.data.transcripts.headers import (
    Line,
    ends_sentence,
    is_label,
    is_name,
    read_line,
    speakers_of,
    with_speakers,
)
from unifast.data.transcripts.stamps import DATE, Stamp

_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0xFEFF], "")
_SPACES = dict.fromkeys([0xA0, 0x2007, 0x2009, 0x202F], " ")
_PLAIN = str.maketrans(_INVISIBLE | _SPACES)
_LIST_MARK = re.compile(r"(?:(?:[-–—*•>#]+|\d{1,5}[.)]|[\[(]\d{1,5}[\])])\s+){1,3}")
_MARKDOWN = re.compile(
    r"""!\[[^\]\[]*+\](?:\([^()]*+\)|\[\w+\]) | \{\#[^{}]*+\}  # a picture or an anchor
    | \[([^\]\[]*+)\]\((?:http|mailto|\#)[^()]*+\)  # a link
    | (?<![\w*])\*\*([^*]++)\*\*(?!\*) | \b__([^_]++)__(?!_)  # bold
    | ^[*_]([^*_]++)[*_](?:(?=\s*:)|(?<=:[*_]))  # a name in italics
    | \\([-.!\[\]()*_\#+])""",
    re.VERBOSE,
)
_TIME_IN_WORDS = re.compile(
    r"\s?(?:\[(?:[a-z]+ )?\d+(?::\d\d){1,2}(?:\.\d+)?\]|\(\d+:\d\d:\d\d\)|#\d+:\d\d:\d\d-\d#)"
)
# What programs write around the talk: rules, dates, and notices.
_FURNITURE = re.compile(
    rf"""[-=_*~#\s]{{3,}} | (?=.*\d)(?-x:{DATE}) | Page\ \d+(?:\ of\ \d+)? | \d+\ repl(?:y|ies)
    | \W*(?:Transcribed\ by|(?:Meeting|Transcription)\ ended\ after|This\ editable\ transcript)\b.*
    | [^:]*\ (?:(?:started|stopped)\ transcription|(?:joined|left)\ the\ meeting)
    | \W*(?i:end\ of\ (?:transcript|recording|interview))\W*""",
    re.VERBOSE,
)
_OF_A_TITLE = re.compile(r"\b(?:transcript|interview|recorded)", re.IGNORECASE)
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
    cleaned = {n: plain for n, line in written.items() if (plain := _cleaned(line))}
    left_out = {n: line for n, line in cleaned.items() if _is_furniture(line)}
    lines = _read_lines({n: line for n, line in cleaned.items() if n not in left_out})

    named = with_speakers(lines, source)
    if not any(line.name for line in named):
        named = _with_lone_names(named, source)
    headings = {n for n in cleaned if re.match(r"#+ ", written[n])}
    skipped = _not_talk(named, headings)
    left_out |= {line.number: cleaned[line.number] for line in skipped}
    note_lines("left out as a title or notice", sorted(left_out.items()), source)

    turns = _turns([line for line in named if line.number not in left_out], source)
    return _timed(turns, source)


def _cleaned(line: str) -> str:
    line = _MARKDOWN.sub(lambda m: m[m.lastindex] if m.lastindex else "", line.translate(_PLAIN))
    return line.strip()


def _is_furniture(line: str) -> bool:
    return len(line) < 200 and bool(_FURNITURE.fullmatch(_unlisted(line) or line))


def _unlisted(line: str) -> str:
    return line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line


def _read_lines(texts: dict[int, str]) -> list[Line]:
    """A time that opens a line is words, as in "10:30 suits me", unless that is the custom."""
    lines = [read_line(number, _unlisted(_cleaned(_unlisted(t)))) for number, t in texts.items()]
    led = [line for line in lines if line.lead and line.text]
    if len(led) > 1 and (
        2 * len(led) >= len(lines) or 2 * sum(bool(n.name) for n in led) > len(led)
    ):
        return lines
    return [
        read_line(line.number, texts[line.number], with_lead=False)
        if line.lead and line.text and not line.name and texts[line.number][0].isdecimal()
        else line
        for line in lines
    ]


def _with_lone_names(lines: Sequence[Line], source: str) -> list[Line]:
    """Names on lines of their own, which only their regular places tell from short turns."""
    spoken = [line for line in lines if line.text]
    likely = {
        line.number
        for line in spoken[:-1]
        if len(line.text.split()) <= 4 and is_name(line.text) and not is_label(line.text)
        if not ends_sentence(line.text) and not is_sound(line.text)
    }
    uses = Counter(line.text for line in spoken if line.number in likely)
    recurring = [line for line in spoken if uses[line.text] > 1]
    numbers = {line.number for line in lines}
    places = (
        [line for line in spoken if line.lead],
        [below for line, below in pairwise(lines) if not line.text],
        [above for above, line in pairwise(lines) if not line.text],
        [n for n in lines if n.number - 1 not in numbers and n.number + 1 in numbers],
        _around(recurring, spoken, likely) if 5 * len(recurring) >= len(spoken) else [],
    )
    for place in places:
        chosen = {line.number for line in place}
        has_words = not any({a.number, b.number} <= chosen for a, b in pairwise(spoken))
        if chosen <= likely and has_words and len({line.text for line in place}) > 1:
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


def _not_talk(lines: Sequence[Line], headings: set[int]) -> list[Line]:
    """The title above the first header, headings, and a chat program's own messages."""
    if not any(line.name for line in lines):
        is_timed = sum(bool(line.lead) for line in lines) > 1
        title = list(takewhile(lambda line: not line.lead, lines)) if is_timed else []
        title = [line for line in title if not ends_sentence(line.text)]
        return title + [line for line in lines if line.number in headings and line.text]

    def is_first_turn(line: Line) -> bool:
        is_field = (name := read_line(0, line.text).name) and is_label(name)
        return not line.text or (
            ends_sentence(line.text) and not (is_field or _OF_A_TITLE.search(line.text))
        )

    above = list(takewhile(lambda line: not line.name, lines))
    talk = {line.number for line in takewhile(is_first_turn, reversed(above))}
    return [line for line in above if line.number not in talk and not _is_placed(line)] + [
        line
        for line in lines
        if line.text and not line.name
        if line.number in headings or (line.lead and line.lead.is_time_of_day)
    ]


def _is_placed(line: Line) -> bool:
    return bool(line.lead and line.lead.start is not None and line.text)


def _turns(lines: Sequence[Line], source: str) -> list[_Turn]:
    """A header or a time begins a turn that other lines continue. With neither, each is one."""
    turns: list[_Turn] = []
    sounds = []
    has_marks = sum(not line.text for line in lines) * 4 >= len(lines)
    for line in lines:
        last = turns[-1] if turns else None
        if last and not last.words and not (line.name and last.speaker):
            # The parts of one header stand on several lines.
            if not (line.stamp and last.stamp):
                last.speaker, last.stamp = last.speaker or line.name, last.stamp or line.stamp
            else:
                turns.append(_Turn(line.number, line.name or last.speaker, line.stamp, []))
        elif line.name or line.stamp or not last:
            turns.append(_Turn(line.number, line.name, line.stamp, []))
        elif not (
            last.speaker or (last.stamp and (has_marks or not ends_sentence(last.words[-1])))
        ):
            turns.append(_Turn(line.number, None, None, []))
        words = _TIME_IN_WORDS.sub("", line.words).strip()
        if is_sound(words):
            sounds.append((line.number, words))
        elif words:
            turns[-1].words.append(words)
    note_lines("left out as no words", sounds, source)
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
