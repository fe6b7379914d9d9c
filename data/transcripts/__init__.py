"""Transcripts, recognised by their content. No file that one names is ever opened."""

import re
from pathlib import Path

from unifast.data import tables
from unifast.data.conversation import Utterance
from unifast.data.corpora.corrections import is_scored
from unifast.data.documents import read_document
from unifast.data.errors import InputError
from unifast.data.notes import collecting_notes
from unifast.data.transcripts import records
from unifast.data.transcripts.captions import are_subtitles
from unifast.data.transcripts.cue import Cue
from unifast.data.transcripts.dialogue import parse_dialogue
from unifast.data.transcripts.subtitles import parse_subtitles

_SUBTITLES = (".vtt", ".srt", ".ass", ".ssa", ".sbv", ".ttml", ".smi")
# Those that say most about speakers and times come first.
SUFFIXES = (*_SUBTITLES, ".json", ".docx", ".txt", ".md")
OWN_MARK = "NOTE Scored by unifast"

# Subtitles from before that mark: every cue opens with its emotion.
_CUE_WORDS = re.compile(r"^[\d:.]+ --> [\d:.]+\n(?:<v [^<>]*>)?(\[[^\[\]A-Z\d]+\])?", re.MULTILINE)


def read_transcript(path: Path) -> list[Utterance]:
    """The utterances, numbered in spoken order."""
    suffix, source = path.suffix.lower(), str(path)
    if suffix in tables.SUFFIXES:
        return _numbered(records.cues_of(tables.read_table(path, records.COLUMNS), source), source)
    if suffix not in SUFFIXES:
        endings = ", ".join((*SUFFIXES, *tables.SUFFIXES))
        raise InputError(f"{path}: a transcript's name must end in one of {endings}")
    return _parse(read_document(path), source, suffix)


def is_own_output(path: Path) -> bool:
    """Whether `score` wrote this file."""
    suffix = path.suffix.lower()
    try:
        with collecting_notes():
            if suffix in tables.SUFFIXES:
                first = next(tables.read_table(path, ("emotion", "confidence")), None)
                return first is not None and is_scored(first.cells)
            text = read_document(path) if suffix in (".vtt", ".json") else ""
    except InputError:
        return False
    if suffix == ".json":
        return text.lstrip().startswith("{") and all(
            f'"{key}":' in text for key in ("labels", "utterances")
        )
    tags = _CUE_WORDS.findall(text)
    return OWN_MARK in text[:200] or (bool(tags) and all(tags))


def _parse(text: str, source: str, suffix: str) -> list[Utterance]:
    if not text.strip():
        raise InputError(f"{source}: the file is empty")
    if suffix == ".json" or records.is_json(text):
        cues = records.parse_json(text, source)
    elif suffix in _SUBTITLES or are_subtitles(text):
        cues = parse_subtitles(text, source)
    elif records.is_table(text):
        cues = records.parse_table(text, source)
    else:
        cues = parse_dialogue(text, source)
    return _numbered(cues, source)


def _numbered(cues: list[Cue], source: str) -> list[Utterance]:
    if not (spoken := [cue for cue in cues if cue.text.strip()]):
        raise InputError(f"{source}: holds no words")
    return [cue.utterance(str(number)) for number, cue in enumerate(spoken, start=1)]
