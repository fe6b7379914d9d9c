"""Which lines name a speaker. Any line may look like a header, so the whole text decides."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from unifast.data.transcripts.cue import note_lines, one_line
from unifast.data.transcripts.headers import Layout, Line

_ASIDE = re.compile(r"\([^()]*\)|(?<=.)\[[^\[\]]*\]|, [a-z ]+$")
# That of sentences. A full stop after a short word with a capital is a title's or an initial's.
_PUNCTUATION = re.compile(
    r"[!?…。、\uff01\uff0c\uff1f]|(?:[^\W\d]{5}|\b[a-z]+|Okay|Yeah|Yes|No|[\d)])\. "
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PARTICLES = _words("al and bin da de del der di dos du e la le of the van von y")
# What stands before a colon and is no one: the last word of a form's field, or a sentence's first.
_FIELDS = _words(
    """act address agenda attendees chapter date duration email episode file interview keywords
    language link location meeting note notes part participants phone place present recorded
    recording scene session source speakers step subject summary time title topic transcript"""
)
_OPENERS = _words(
    """also and but edit example finally first honestly listen look no ok okay oh p.s.
    please problem ps reason remember reminder result second seriously so solution sorry tip
    update wait warning well yeah yes"""
)
_PHRASE_ENDS = _words("is news point said says thing this was")


def with_speakers(lines: Sequence[Line], source: str, *, numbers: Sequence[int] = ()) -> list[Line]:
    """`lines`, which are not blank, with a name left only on those that begin a speaker's turn.

    A subtitle's lines are numbered in order, and `numbers` has their cues' lines in the file.
    """
    in_cues = bool(numbers)
    uses = Counter(line.name for line in lines)
    seeming = [line for line in lines if _may_be_header(line, uses[line.name])]
    for mark, is_chat in _layouts(lines, seeming):
        usual = [line for line in seeming if line.mark == mark and (line.stamp or not is_chat)]
        headers = _named(usual, lines, in_cues=in_cues)
        if _names_speakers(headers, lines):
            break
    else:
        mark, is_chat = "colon", False
        usual = headers = [line for line in seeming if in_cues and _is_capitals_only(line)]
    if headers and mark == "colon" and not in_cues:
        # A slip of the hand, if every other line is a turn.
        slips = [n for n in seeming if n.mark == "dash" and ends_sentence(n.words) and not is_chat]
        usual += slips
        headers += slips if all(line.name for line in lines) else []
    speakers = speakers_of([line.name or "" for line in headers])
    known = {name.casefold(): name for name in speakers.values()}
    candidates = {line.number for line in usual}

    found: list[Line] = []
    doubtful = []
    for line in lines:
        speaker = speakers.get(line.name or "")
        if line.name and not speaker:
            speaker = known.get(_without_aside(line.name).casefold())
        # Below a name, "Ben - are you there?" is said to Ben, and a chat dates every message.
        is_awaited = bool(found and found[-1].name and not found[-1].words)
        is_words = not line.trail and ((is_awaited and line.mark != mark) or is_chat)
        if speaker and ((line.number in candidates and line.mark == mark) or not is_words):
            found.append(replace(line, name=speaker))
        else:
            found.append(line.unnamed())
            if speakers and not is_awaited and line.number in candidates:
                doubtful.append((numbers[line.number] if in_cues else line.number, line.name or ""))
    note_lines("read as words, not as a speaker's name", doubtful, source)
    return found


def is_name(text: str) -> bool:
    """Written as names are: a few words, and capitals where the script has them."""
    words = _without_aside(text).split()
    return (
        0 < len(words) <= 8
        and not any(word.islower() and word not in _PARTICLES for word in words)
        and not words[-1].islower()
        and not _PUNCTUATION.search(text)
        and text[-1] not in ",;"
        and any(letter.isalpha() or letter == "+" for letter in text)
    )


def is_field(name: str | None) -> bool:
    """Such as "Date", "Start time" or "Episode 3", above a transcript."""
    return (name or "").lower().rstrip("0123456789 #").rpartition(" ")[2] in _FIELDS


def _may_be_header(line: Line, uses: int) -> bool:
    if not line.name or line.name.lower() in _OPENERS:
        return False
    *others, last = line.name.split()
    is_sure = line.has_time_of_day and line.lead
    # As "Ana's Phone", in a call.
    is_device = others and (is_sure or (is_name(line.name) and (line.stamp or uses > 1)))
    if (is_field(line.name) and not is_device) or last in _PHRASE_ENDS:
        return False
    if _PUNCTUATION.search(line.name) and not (line.trail or is_sure):
        return False
    if line.name.count("(") > line.name.count(")"):
        return False
    if line.mark == "colon":
        return any(map(str.isalnum, line.name))
    is_set_off = line.mark in ("above", "gap") or line.text.startswith("<")
    return is_name(line.name) or (is_set_off and len(others) < 3 and last[-1] not in ".,")


def _layouts(lines: Sequence[Line], seeming: Sequence[Line]) -> list[Layout]:
    """First the one under whose headers most lines stand, unless it has just one: a title."""
    numbers = {line.number for line in seeming}
    covered: Counter[Layout] = Counter()
    layout: Layout | None = None
    is_awaited = False
    for line in lines:
        is_header = line.number in numbers and (line.stamp is not None or not is_awaited)
        is_awaited = is_header and line.stamp is not None and not line.words
        if layout := line.layout if is_header else layout:
            covered[layout] += 1
    headers = Counter(line.layout for line in seeming)
    return sorted(covered, key=lambda one: (headers[one] < 2, -covered[one], one[0] != "colon"))


def _named(usual: Sequence[Line], lines: Sequence[Line], *, in_cues: bool) -> list[Line]:
    """Those whose name is no phrase, as in "Here is the thing: we are late"."""
    uses = Counter(line.name for line in usual)
    plain = {name for name in uses if is_name(name or "")}
    is_mostly_plain = 2 * sum(uses[name] for name in plain) > len(usual)
    first = usual[0].number if usual else 0
    places = [line for line in lines if line.number >= first]
    if is_timed := in_cues or any(line.lead for line in usual):
        places = [line for line in places if line.lead]
    is_everywhere = len(usual) >= (0.8 if is_timed else 1) * len(places)

    def is_speaker(line: Line) -> bool:
        length = len(_without_aside(line.name or "").split())
        return bool(
            line.name in plain
            or line.trail
            or line.has_time_of_day
            or (is_timed and is_everywhere and len(usual) > 1)
            or (uses[line.name] > 1 and length <= 5 and (length <= 3 or not is_mostly_plain))
            or (length <= 2 and (is_everywhere or not is_mostly_plain))
        )

    return list(filter(is_speaker, usual))


def _names_speakers(headers: Sequence[Line], lines: Sequence[Line]) -> bool:
    """Whether the text names its speakers at all, or has only a stray colon, dash or time."""
    if not headers:
        return False
    first, names = headers[0], {line.name for line in headers}
    opens = not any(ends_sentence(line.text) for line in lines if line.number < first.number)
    alternate = 1 < len(names) < len(headers)
    if first.trail and (first.words or first is not lines[-1]):
        return len(names) > 1 or (opens and (first.mark != "spaced" or len(headers) > 1))
    places = sum(bool(line.lead) for line in lines) if first.lead else len(lines)
    if first.mark != "colon":
        return (
            len(names) > 1
            and (alternate or len(headers) >= places - 1)
            and 2 * len(headers) >= places
        )
    is_wrapped = all(line.text[:1].islower() for line in lines[1:])
    return 2 * len(headers) >= places or alternate or (opens and (len(headers) > 1 or is_wrapped))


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
        person = _without_aside(name)
        if person.casefold() not in written:
            person = _without_manner(name) or name
        speakers[name] = spellings.setdefault(person.casefold(), person)
    return speakers


def _without_manner(name: str) -> str:
    """An aside such as (laughing) or (V.O.) goes, but (Sales) or (she/her) is part of a name."""

    def kept(match: re.Match[str]) -> str:
        aside = match[0].strip("()[], ")
        is_direction = aside.isupper() and _without_aside(name).isupper()
        is_manner = (aside.islower() and "/" not in aside) or aside.endswith("ing")
        return " " if is_manner or is_direction else match[0]

    return one_line(_ASIDE.sub(kept, name))


def _without_aside(name: str) -> str:
    return one_line(_ASIDE.sub(" ", name))
