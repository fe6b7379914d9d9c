"""The lines above a transcript that are about it, and no part of it."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from unifast.data.transcripts.headers import Line, read_line
from unifast.data.transcripts.speakers import ends_sentence, is_field, is_name

_TITLE = re.compile(r"\b(?:transcript|interview|recorded|(?:19|20)\d\d\b)", re.IGNORECASE)
_PERSONAL = re.compile(r"\b(?:I|me|you|we)\b[ ']")


def form_lines(lines: Sequence[Line]) -> set[int]:
    """A first paragraph of fields, in which "Interviewer: Ana Ruiz" is no turn."""
    ends = (n for n, (a, b) in enumerate(pairwise(lines), start=1) if b.number > a.number + 1)
    first = lines[: next(ends, 0)]
    fields = [line for line in first if line.name]
    is_form = fields and is_field(fields[0].name)
    return {n.number for n in fields if is_form and (is_field(n.name) or is_name(n.words))}


def title_lines(lines: Sequence[Line], *, is_named: bool) -> set[int]:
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
