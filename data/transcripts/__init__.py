"""Transcript readers, chosen by the file's suffix."""

from collections.abc import Callable
from pathlib import Path

from unifast.data.conversation import Utterance
from unifast.data.errors import InputError, read_limited_text
from unifast.data.transcripts.cue import Cue
from unifast.data.transcripts.dialogue import parse_dialogue
from unifast.data.transcripts.subtitles import parse_srt, parse_vtt
from unifast.data.transcripts.whisper_json import parse_whisper_json

# Those that say most about speakers and times come first.
PARSERS: dict[str, Callable[[str, str], list[Cue]]] = {
    ".vtt": parse_vtt,
    ".srt": parse_srt,
    ".json": parse_whisper_json,
    ".txt": parse_dialogue,
}


def read_transcript(path: Path) -> list[Utterance]:
    if path.suffix.lower() not in PARSERS:
        raise InputError(f"{path}: a transcript's name must end in one of {', '.join(PARSERS)}")
    return parse_transcript(read_limited_text(path), path.suffix.lower(), str(path))


def parse_transcript(text: str, suffix: str, source: str) -> list[Utterance]:
    """The utterances, numbered in spoken order. `source` names the text in messages."""
    if not text.strip():
        raise InputError(f"{source}: the file is empty")
    if "\0" in text:
        raise InputError(f"{source}: not UTF-8 text; save it as UTF-8")
    cues = [cue for cue in PARSERS[suffix](text, source) if cue.text.strip()]
    if not cues:
        raise InputError(f"{source}: holds no words")
    cues.sort(key=lambda cue: cue.start or 0.0)
    return [cue.utterance(str(number)) for number, cue in enumerate(cues, start=1)]
