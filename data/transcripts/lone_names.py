"""Names on lines of their own, which only their regular places tell from short turns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from unifast.data.transcripts.cue import is_sound, note_lines
from unifast.data.transcripts.headers import Line
from unifast.data.transcripts.speakers import ends_sentence, is_field, is_name, speakers_of


def with_lone_names(lines: Sequence[Line], emphasised: set[int], source: str) -> list[Line]:
    """`lines`, named if every line in one kind of place is like a name and has words below."""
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
    beside_times = [
        [line for line in spoken if line.lead],
        [below for line, below in pairwise(lines) if not line.text],
        [above for above, line in pairwise(lines) if not line.text],
    ]
    elsewhere = [
        [line for line in spoken if line.number in emphasised and line.number in likely],
        [n for n in lines if n.number - 1 not in numbers and n.number + 1 in numbers],
        _around(recurring, spoken, likely) if 5 * len(recurring) >= len(spoken) else [],
    ]
    # Away from times, one line that comes again may be just "Okay".
    places = [place for place in beside_times if len(place) > 1]
    places += [place for place in elsewhere if len({line.text for line in place}) > 1]
    for place in places:
        chosen = {line.number for line in place}
        has_words = not any({a.number, b.number} <= chosen for a, b in pairwise(spoken))
        if chosen <= likely and has_words:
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
