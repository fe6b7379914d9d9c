"""A turn's header: a name, with or without a time, before the words or above them."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from unifast.data.transcripts.cue import one_line
from unifast.data.transcripts.stamps import STAMP, Stamp

# What parts a name from its words. "above" ends a line with a time that is set apart, and "spaced"
# has only one space before its time, as "See you at 10:30" does.
Mark = Literal["colon", "above", "spaced", "gap", "dash", "brackets"]
Layout = tuple[Mark | None, bool]  # with whether the header has a time of day

_INSET = r"(?<=.)(?:\[[^\]\d]{1,30}\]|[\"“][\w ]{1,20}[\"”])"  # an aside or a nickname
_NAME = rf"(?P<name>(?:[^\s:\uff1a!?\"“”<>\[\]]| (?=\S)|{_INSET}){{1,80}}?)"
_WHO = rf"(?:\[(?=[^\]]*\]))?{_NAME}\]?"
_COLON = r"\s*[:\uff1a](?!//|(?<=\d:)\d|[-']?[()DP](?!\w))\s*"  # of no address, time or smiley
_TIME = rf"(?P<time>{STAMP})"
_APART = r"(?:\s*[–—,|·•@]\s*|\s+-\s+|\s{2,}|\t|\s?(?=[\[(])|(?<=\]) )"
_CLOSED = r"(?:(?<=[\])])|(?=\t|  |$))\s*"  # so that "Ana: 10:30 suits me" keeps its words
_FORMS: tuple[tuple[Mark, re.Pattern[str]], ...] = (
    ("above", re.compile(rf"{_WHO}{_APART}{_TIME}:?$")),
    ("spaced", re.compile(rf"{_WHO} {_TIME}(?:$|(?<=:\d\d:\d\d) +(?![:\s]))")),
    ("colon", re.compile(rf"{_WHO}(?:{_APART}| ){_TIME}{_COLON}")),
    ("gap", re.compile(rf"{_WHO}{_APART}{_TIME}{_CLOSED}")),
    ("colon", re.compile(rf"{_WHO}{_COLON}(?![\d:.]+$){_TIME}{_CLOSED}")),
    ("colon", re.compile(rf"{_WHO}{_COLON}")),
    ("brackets", re.compile(rf"[\[<]{_NAME}[\]>]\s+(?=\S)")),
    ("gap", re.compile(rf"{_NAME} *\t\s*(?=\S)")),
    ("dash", re.compile(rf"{_NAME}(?:\s+(?:[-–—]|--)\s+|> |[,;](?!\d)|(?=「))(?=\S)")),
    ("dash", re.compile(r"(?P<name>[QA])\.\s+(?=\S)")),
)
_SENT = re.compile(rf"From +{_NAME}(?: +[Tt]o +[^:]+)?{_COLON}")  # Zoom's chat, by the clock
_LEADING_TIME = re.compile(rf"{_TIME}(?:\s*[-–—|:](?:\s+|$)|\s+|$|(?<=[\])]))")
_BARE_TIME = re.compile(r"\d\d?:\d\d(?![:.,]\d)")
_LINE_NUMBER = re.compile(r"\d{1,5}\s+(?=[^\W\d])")
_LONGEST_HEADER = 200


@dataclass(frozen=True, slots=True)
class Line:
    """`text` is what follows a time at the line's start; `words`, what follows the header."""

    number: int
    text: str
    words: str
    lead: Stamp | None = None  # a time before the name
    name: str | None = None
    mark: Mark | None = None
    trail: Stamp | None = None  # a time after the name

    @property
    def stamp(self) -> Stamp | None:
        return self.lead or self.trail

    @property
    def has_time_of_day(self) -> bool:
        return self.stamp is not None and self.stamp.start is None

    @property
    def layout(self) -> Layout:
        return self.mark, self.has_time_of_day

    def unnamed(self) -> "Line":
        return Line(self.number, self.text, self.text, self.lead)


def read_lines(texts: Mapping[int, str]) -> list[Line]:
    """Lines by their numbers. Where one has two readings, it gets that of the others."""
    lines = [read_line(number, text) for number, text in texts.items()]

    # "Ana - Listen: no" has a dash after its name, unless names are like "Ana - Sales".
    marks = Counter(line.mark for line in lines)
    dashed = {
        line.number: other
        for line in lines
        if line.mark == "colon" and marks["dash"]
        if (other := read_line(line.number, texts[line.number], only="dash")).name
        if len(other.words) > len(line.words)
    }
    if marks["dash"] > marks["colon"] - len(dashed) and 5 * marks["dash"] >= len(dashed):
        lines = [dashed.get(line.number, line) for line in lines]

    # "Ana: 10:30" is an answer, unless most names have a time after them.
    timed = {line.number for line in lines if line.name and re.fullmatch(STAMP, line.words)}
    if len(timed) > 1 and 2 * len(timed) > len(lines) - marks[None]:
        return [
            replace(n, words="", mark="above", trail=Stamp.of(n.words)) if n.number in timed else n
            for n in lines
        ]

    # And "10:30 suits me" is words, unless such times open most turns.
    led = [line for line in lines if line.lead]
    headed = sum(bool(line.name or not line.text) for line in led)
    if len(led) > 1 and (2 * len(led) >= len(lines) or 2 * headed > len(led)):
        return lines
    return [
        read_line(line.number, texts[line.number], with_lead=False)
        if not line.name and _BARE_TIME.match(texts[line.number])
        else line
        for line in lines
    ]


def read_line(number: int, text: str, *, with_lead: bool = True, only: Mark | None = None) -> Line:
    """The line with the header that it seems to have."""
    lead = None
    if with_lead and (match := _LEADING_TIME.match(text, 0, _LONGEST_HEADER)):
        lead, text = Stamp.of(match["time"]), text[match.end() :]
    if lead and (match := _SENT.match(text, 0, _LONGEST_HEADER)) and match["name"].strip():
        return Line(
            number, text, text[match.end() :], Stamp(None), one_line(match["name"]), "colon"
        )
    skipped = match.end() if (match := _LINE_NUMBER.match(text)) else 0
    head = text[skipped : skipped + _LONGEST_HEADER]
    for mark, form in _FORMS:
        if only in (None, mark) and (match := form.match(head)):
            trail = Stamp.of(time) if (time := match.groupdict().get("time")) else None
            name, words = one_line(match["name"]).lstrip("~ "), text[skipped + match.end() :]
            mark = "above" if mark == "colon" and trail and not words else mark
            return Line(number, text, words, lead, name, mark, trail)
    return Line(number, text, text, lead)
