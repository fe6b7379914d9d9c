"""What every transcript is made of, and how to say what was done with its lines."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from unifast.data.conversation import Utterance
from unifast.data.errors import InputError, refuse_long_text, some
from unifast.data.notes import note

_SOUNDS = re.compile(
    r"""(?:(?:
        \[[^\]]*+\] | <[^<>]*+> | \*[^*]++\* | [♪♫]++(?:[^♪♫]*+[♪♫]++)?
        | \((?:[^\s()!?]++\s?){1,5}\)(?!\.)
        | (?:image|video|audio|sticker|GIF|document)\ omitted
    )[\s.]*+)++""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Cue:
    place: str
    text: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None

    def utterance(self, name: str) -> Utterance:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise InputError(
                f"{self.place}: ends at {self.end:g} s, before its start at {self.start:g} s"
            )
        refuse_long_text(self.text, self.place)
        speaker = one_line(self.speaker or "") or None
        return Utterance(name, speaker, self.start, self.end, one_line(self.text), place=self.place)


def one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_sound(text: str) -> bool:
    """Nothing but tags, such as [door slams], (laughs) or <Media omitted>."""
    return bool(_SOUNDS.fullmatch(text))


def in_spoken_order(cues: Sequence[Cue]) -> list[Cue]:
    """If all have a start: sorted by it, and each with no end lasts until the next starts."""
    if any(cue.start is None for cue in cues):
        return list(cues)
    ordered = sorted(cues, key=lambda cue: cue.start or 0.0)
    following = None
    for index in range(len(ordered) - 2, -1, -1):
        cue, after = ordered[index : index + 2]
        following = following if after.start == cue.start else after.start
        if cue.end is None:
            ordered[index] = replace(cue, end=following)
    return ordered


def note_lines(what: str, lines: Sequence[tuple[int, str]], source: str) -> None:
    """Says `what` of these lines, each a number and its text, if there are any."""
    if lines:
        shown = some((f"{number} ({text[:40]!r})" for number, text in lines), 3)
        which = f"{len(lines)} lines, as {shown}" if lines[3:] else f"line {shown}"
        note(f"{what}: {which.removesuffix(', ...')}.", Path(source))
