"""Plain text: a turn a line, as "Name: words"."""

import logging
import re
from dataclasses import replace

from unifast.data.errors import InputError
from unifast.data.transcripts.cue import Cue, with_named_speakers
from unifast.data.transcripts.subtitles import TIMING

log = logging.getLogger(__name__)

_CELLS = re.compile(r"\w+(?: *[\t;] *\w+)+")


def parse_dialogue(text: str, source: str) -> list[Cue]:
    """A line with no name carries on the turn above it. Those above every name are a title."""
    lines = [Cue(f"{source}, line {n}", line) for n, line in enumerate(text.split("\n"), start=1)]
    if timing := next((line for line in lines if TIMING.match(line.text)), None):
        raise InputError(f"{timing.place}: has a subtitle's times; rename the file to .srt or .vtt")
    if header := next((line for line in lines if _is_table_header(line.text)), None):
        raise InputError(f"{header.place}: has a table's header; rename the file to .csv")
    turns: list[list[Cue]] = []
    for line in with_named_speakers(lines):
        if line.speaker or not (turns and turns[-1][0].speaker):
            turns.append([])
        turns[-1].append(line)
    named = [turn for turn in turns if turn[0].speaker]
    if 2 <= len(named) < len(turns):
        log.info("%s: took the lines above the first speaker for a title.", source)
        turns = named
    return [replace(turn[0], text=" ".join(line.text for line in turn)) for turn in turns]


def _is_table_header(line: str) -> bool:
    return bool(_CELLS.fullmatch(line)) and "text" in re.findall(r"\w+", line.lower())[1:]
