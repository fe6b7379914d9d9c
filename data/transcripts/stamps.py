"""Times as transcripts and chat logs write them."""

import re
from typing import NamedTuple, Self

from unifast.data.tables import seconds

_CLOCK = r"\d{1,4}:(?:\d\d?:\d\d?|\d\d)(?:[.,]\d{1,7})?(?!\d)"
_FRAMES = r"(?:(?<=\d\d:\d\d:\d\d)[:;]\d\d)?"  # of an editor's timecode; they are not counted
_NOON = r"(?:\s?[AaPp]\.? ?[Mm]\b\.?|Z\b|\+\d\d:?\d\d)"
_ZONE = r"(?: (?:UTC|GMT|[ECMP][SD]T|CES?T|BST|IST)\b(?:[+-]\d\d?)?)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6}"
DATE = (
    rf"(?:(?:{_WEEKDAY},? )?(?:\d{{1,4}}[./-] ?\d\d?[./-] ?\d{{1,4}}\.?|\d\d?/\d\d?"
    rf"|(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})(?:,? \d{{4}})?)|Today|Yesterday|{_WEEKDAY}(?= at))"
)
_TO = r"\s*(?:[-–—]{1,3}>|[-–—])\s*"
_SECONDS = r"\d{1,6}\.\d{1,3}s?"
# After a date, a word may stand for "at" or "afternoon", and a full stop for the colon.
_DATED = rf"{DATE}(?:,? (?:[^\W\d]{{1,5}} ?)?|T)(?:{_CLOCK}|\d\d?\.\d\d(?:\.\d\d)?\b)"
_TIMES = (
    rf"(?:{_DATED}{_NOON}?{_ZONE}|{_CLOCK}{_NOON}?, {DATE}|{_CLOCK}{_NOON}{_ZONE}"
    rf"|{_CLOCK}{_FRAMES}(?:{_TO}{_CLOCK}{_FRAMES})?)"
)
_IN_BRACKETS = rf"\s?(?:{_TIMES}|{_SECONDS}{_TO}{_SECONDS})\s?"
STAMP = rf"(?:\[{_IN_BRACKETS}\]|\({_IN_BRACKETS}\)|{_TIMES})"

_OF_DAY = re.compile(rf"{_DATED}|, {DATE}|{_NOON}")
_TIME = re.compile(rf"{_CLOCK}|\d+\.\d+")


class Stamp(NamedTuple):
    """A time of day says nothing of where a turn lies in its recording, so it has no `start`."""

    start: float | None
    end: float | None = None

    @classmethod
    def of(cls, text: str) -> Self:
        """`text` matches `STAMP`."""
        if _OF_DAY.search(text):
            return cls(None)
        return cls(*map(seconds, _TIME.findall(text)[:2]))
