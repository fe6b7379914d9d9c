"""Finding turns' headers: a name, with or without a time, before the words or above them.

Any line may look like a header, so each is first read alone, and the whole text then decides.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from unifast.data.transcripts.cue import note_lines, one_line
from unifast.data.transcripts.stamps import STAMP, Stamp

Mark = Literal["colon", "above", "gap", "dash", "brackets"]  # what parts a name from its words

_NAME = r"(?P<name>(?:[^\s:\uff1a!?\"“”<>\[]|(?<=\S)[\[\"“”]| (?=\S)){1,80}?)"
_COLON = r"\s*[:\uff1a](?!//|(?<=\d:)\d|[-']?[()DP](?!\w))\s*"  # of no address, time or smiley
_TIME = rf"(?:\s*[-–—,|·•@]\s*|\s+|(?=[\[(]))(?P<time>{STAMP})"
_CLOSED = r"(?:(?<=[\])])|(?=\t|  |$))\s*"  # so that "Ana: 10:30 suits me" keeps its words
_FORMS: tuple[tuple[Mark, re.Pattern[str]], ...] = tuple(
    (mark, re.compile(pattern))
    for mark, pattern in (
        ("above", rf"\[?{_NAME}\]?{_TIME}$"),
        ("colon", rf"\[?{_NAME}\]?{_TIME}{_COLON}"),
        ("gap", rf"\[?{_NAME}\]?{_TIME}{_CLOSED}"),
        ("colon", rf"\[?{_NAME}\]?{_COLON}(?P<time>(?=[\[(]|\d+:\d\d:){STAMP}){_CLOSED}"),
        ("colon", rf"(?:\[(?=[^\]]*\]{_COLON}))?{_NAME}(?:(?<!\[)\])??{_COLON}"),
        ("brackets", rf"[\[<]{_NAME}[\]>]\s+(?=\S)"),
        ("gap", rf"{_NAME} *\t\s*(?=\S)"),
        ("dash", rf"{_NAME}(?:\s+(?:[-–—]|--)\s+|> )(?=\S)"),
    )
)
_LEADING_TIME = re.compile(rf"(?P<time>{STAMP})(?:\s*[-–—|:](?:\s+|$)|\s+|$|(?<=[\])]))")
_LINE_NUMBER = re.compile(r"\d{1,5}\s+(?=[^\W\d])")
_SENT = re.compile(rf"From +{_NAME}(?: +[Tt]o +[^:]+)?{_COLON}")  # Zoom's chat
_ASIDE = re.compile(r"(.+?) ?[(\[]([^()\[\]]+)[)\]]")
_PARTICLES = {"al", "bin", "da", "de", "del", "der", "di", "dos", "du", "la", "le", "van", "von"}
# Words that end a form's field or a phrase before a colon, and no one's name.
_LABELS = frozenset(
    """address agenda attendees date duration edit email example file keywords language link
    location meeting news note notes participants phone place point present ps p.s. recorded
    recording reminder source speakers subject summary thing time title topic transcript update
    warning""".split()  # noqa: SIM905
)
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
    def layout(self) -> tuple[Mark | None, bool]:
        return self.mark, self.stamp is not None

    def unnamed(self) -> "Line":
        return Line(self.number, self.text, self.text, self.lead)


def read_line(number: int, text: str, *, with_lead: bool = True) -> Line:
    """The line with the header that it seems to have."""
    lead = None
    if with_lead and (match := _LEADING_TIME.match(text)):
        lead, text = Stamp.of(match["time"]), text[match.end() :]
    skipped = match.end() if (match := _LINE_NUMBER.match(text)) else 0
    if lead and (sent := _SENT.match(text[:_LONGEST_HEADER])):
        return Line(number, text, text[sent.end() :], lead, sent["name"], "colon")
    head = text[skipped : skipped + _LONGEST_HEADER]
    for mark, form in _FORMS:
        if match := form.match(head):
            time = match.groupdict().get("time")
            name = one_line(match["name"]).lstrip("~ ")
            words = text[skipped + match.end() :]
            if mark == "colon" and time and not words:
                mark = "above"
            return Line(number, text, words, lead, name, mark, Stamp.of(time) if time else None)
    return Line(number, text, text, lead)


def with_speakers(lines: Sequence[Line], source: str, *, numbers: Sequence[int] = ()) -> list[Line]:
    """`lines`, which are not blank, with a name left only on those that begin a speaker's turn.

    A subtitle's lines are numbered in order, and `numbers` has their cues' lines in the file.
    """
    in_cues = bool(numbers)
    seeming = [line for line in lines if _may_be_header(line)]
    mark, is_timed = _main_layout(lines, seeming)
    usual = [line for line in seeming if line.mark == mark and (line.stamp or not is_timed)]
    headers = _named(usual, lines, in_cues=in_cues)
    if not _is_custom(headers, lines):
        headers = [line for line in headers if in_cues and _is_capitals_only(line)]
    speakers = speakers_of([line.name or "" for line in headers])
    known = {name.casefold(): name for name in speakers.values()}

    found, doubtful, is_awaited = [], [], False
    for line in lines:
        speaker = speakers.get(line.name or "")
        if line.name and not speaker:
            speaker = known.get(_without_aside(line.name).casefold())
        # Below a name, "Ben - are you there?" is said to Ben.
        is_stray = line.mark != mark and (is_awaited or (is_timed and not line.stamp))
        if speaker and not is_stray:
            found.append(replace(line, name=speaker))
        else:
            found.append(line.unnamed())
            if speakers and not is_awaited and line.mark == mark and _may_be_header(line):
                doubtful.append((numbers[line.number] if in_cues else line.number, line.name or ""))
        is_awaited = bool(found[-1].name) and not found[-1].words
    note_lines("read as words, not as a speaker's name", doubtful, source)
    return found


def is_name(text: str) -> bool:
    """Written as names are: a few words, and capitals where the script has them."""
    words = _without_aside(text).split()
    return (
        0 < len(words) <= 8
        and not any(word.islower() and word not in _PARTICLES for word in words)
        and not re.search(r"[!?…。、\uff01\uff0c\uff1f]|[^\W\d]{5}\. ", text)
        and text[-1] not in ",;"
        and any(letter.isalpha() or letter == "+" for letter in text)
    )


def is_label(name: str) -> bool:
    return name.lower().rpartition(" ")[2] in _LABELS


def _may_be_header(line: Line) -> bool:
    if not line.name or is_label(line.name):
        return False
    if line.mark == "colon":
        return line.name[0].isalpha() or any(map(str.isalnum, line.name))
    is_set_off = line.mark != "dash" and re.search(r"^<|\t|  |[\[(]\d", line.text[:_LONGEST_HEADER])
    is_short = len(line.name.split()) <= 3 and line.name[-1] not in ".,"
    return is_name(line.name) or bool(is_set_off and is_short)


def _main_layout(lines: Sequence[Line], seeming: Sequence[Line]) -> tuple[Mark | None, bool]:
    """The layout under whose headers most lines stand."""
    layouts = {line.number: line.layout for line in seeming}
    covered: Counter[tuple[Mark | None, bool]] = Counter()
    layout, is_awaited = None, False
    for line in lines:
        own = layouts.get(line.number)
        is_header = own is not None and not (is_awaited and layout and layout[1] and not own[1])
        layout = own if is_header else layout
        is_awaited = is_header and not line.words
        if layout:
            covered[layout] += 1
    if not covered:
        return None, False
    return max(covered, key=lambda one: (covered[one], one[0] == "colon", not one[1]))


def _named(usual: Sequence[Line], lines: Sequence[Line], *, in_cues: bool) -> list[Line]:
    """Those whose name is no phrase, as in "Here is the thing: we are late"."""
    uses = Counter(line.name for line in usual)
    plain = {name for name in uses if is_name(name or "")}
    is_mostly_plain = 2 * sum(uses[name] for name in plain) > len(usual)
    first = usual[0].number if usual else 0
    places = [line for line in lines if line.number >= first]
    if is_timed := in_cues or any(line.lead for line in usual):
        places = [line for line in places if line.lead]
    is_everywhere = len(places) <= len(usual)

    def is_speaker(line: Line) -> bool:
        length = len(_without_aside(line.name or "").split())
        return bool(
            line.name in plain
            or line.trail
            or (line.lead and line.lead.is_time_of_day)
            or (is_timed and is_everywhere and len(usual) > 1)
            or (uses[line.name] > 1 and length <= 5 and (length <= 3 or not is_mostly_plain))
            or (length <= 2 and (is_everywhere or not is_mostly_plain))
        )

    return list(filter(is_speaker, usual))


def _is_custom(headers: Sequence[Line], lines: Sequence[Line]) -> bool:
    """Whether the text names its speakers at all, or has only a stray colon or dash."""
    if not headers:
        return False
    first, names = headers[0], {line.name for line in headers}
    if first.trail and first.mark != "gap":
        return bool(first.words or first is not lines[-1])
    places = sum(bool(line.lead) for line in lines) if first.lead else len(lines)
    if first.mark != "colon":
        return len(names) > 1 and 2 * len(headers) >= places
    opens = not any(ends_sentence(line.text) for line in lines if line.number < first.number)
    alternate = 1 < len(names) < len(headers)
    return 2 * len(headers) >= places or alternate or (opens and len(headers) > 1)


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"'”’)").endswith((*".!?…。\uff01\uff1f।؟",))


def _is_capitals_only(line: Line) -> bool:
    """Subtitles for the deaf name a speaker so, and only where the picture does not."""
    return line.mark == "colon" and _without_aside(line.name or "").isupper()


def speakers_of(names: Sequence[str]) -> dict[str, str]:
    """Each name as written, and whom it means: "ANA" and "Ana (laughing)" are both Ana."""
    written = {name.casefold() for name in names}
    spellings: dict[str, str] = {}
    speakers = {}
    for name in dict.fromkeys(names):
        person = name
        if aside := _ASIDE.fullmatch(name):
            is_manner = (aside[2].islower() and "/" not in aside[2]) or name.isupper()
            is_manner = is_manner and not aside[2].isdecimal()
            if is_manner or aside[2].endswith("ing") or aside[1].casefold() in written:
                person = aside[1]
        speakers[name] = spellings.setdefault(person.casefold(), person)
    return speakers


def _without_aside(name: str) -> str:
    return one_line(re.sub(r"\([^()]*\)|(?<=.)\[[^\[\]]*\]", " ", name))
