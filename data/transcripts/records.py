"""Transcripts with a record for each turn: tables, and the JSON of speech recognisers and chats."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from unifast.data import tables
from unifast.data.errors import InputError, some
from unifast.data.notes import note
from unifast.data.tables import Row
from unifast.data.transcripts.cue import Cue, in_spoken_order

# What programs call each field, the surest first. A dot leads into a JSON object or list.
_FIELDS = {
    "text": (
        "text",
        "utterance",
        "message",
        "sentence",
        "transcript",
        "dialogue",
        "content",
        "line",
    ),
    "speaker": (
        *("speaker", "speaker name", "speaker_name", "user_profile.real_name", "name"),
        *("sender", "sender_name", "author", "from", "character", "user", "role"),
    ),
    "start": ("start", "start time", "start_time", "offsets.from", "timestamp.0"),
    "end": ("end", "end time", "end_time", "offsets.to", "timestamp.1"),
}
COLUMNS = (*(name for names in _FIELDS.values() for name in names), "conversation")
_OTHER_COLUMNS = ("id", "time", "timestamp", "date", "label", "emotion")
_LISTS = ("segments", "utterances", "transcription", "chunks", "messages", "turns")


def is_table(text: str) -> bool:
    """By a header with a column of words, which a line of a dialogue is unlikely to be."""
    header = tables.find_header(text, COLUMNS)
    if not header or not {*header.names} & {*_FIELDS["text"]} or not header.names[1:]:
        return False
    known = {*header.names} & {*COLUMNS, *_OTHER_COLUMNS}
    return len(known) > 1 or (header.delimiter in "\t|" and header.line == 0)


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*(?:\[\s*)?\{\s*"', text))


def parse_table(text: str, source: str) -> list[Cue]:
    return cues_of(tables.parse_table(text, source, COLUMNS), source)


def parse_json(text: str, source: str) -> list[Cue]:
    """A whole result, only its list of turns, or a turn a line."""
    if re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text):
        return cues_of(tables.parse_json_lines(text, source, COLUMNS), source)
    content = tables.parse_json(text, source)
    if isinstance(content, dict):
        lists = (content[key] for key in _LISTS if isinstance(content.get(key), list))
        content = next(lists, [content] if "text" in content else None)
    if not isinstance(content, list):
        raise InputError(f"{source}: not a transcript, which has a list of {some(_LISTS, 2)}")
    places = (f"{source}, segment {number}" for number in range(1, len(content) + 1))
    rows = (
        tables.json_row(_flat(record), place, _FIELDS)
        for record, place in zip(content, places, strict=True)
    )
    return cues_of(rows, source)


def cues_of(records: Iterable[Row], source: str) -> list[Cue]:
    rows = list(records)
    seen = {name for row in rows for name in row.cells}
    if rows and not seen & {*_FIELDS["text"]}:
        raise InputError(f"{source}: has {some(rows[0].header, 20) or 'no fields'}, and no text")
    chosen = {field: next((n for n in names if n in seen), "") for field, names in _FIELDS.items()}
    chosen["start"] = chosen["start"] or _column_of_times(rows)
    conversations = {row.get("conversation") for row in rows}
    rows = [replace(r, cells={f: r.get(n) or "" for f, n in chosen.items() if n}) for r in rows]
    unit = 0.001 if chosen["start"] == "offsets.from" else tables.time_unit(rows, source)
    cues = [
        Cue(
            row.place,
            text,
            row.get("speaker"),
            row.seconds("start", unit),
            row.seconds("end", unit),
        )
        for row in rows
        if (text := row.get("text"))
    ]
    if len(conversations) > 1:
        note(f"its {len(conversations)} conversations were read as one.", Path(source))
        return cues
    return in_spoken_order(cues)


def _column_of_times(rows: list[Row]) -> str:
    """One that may also hold dates or times of day, if it holds minutes into a recording."""
    pattern = re.compile(r"(?:0?[0-4]:)?\d\d?:\d\d(?:[.,]\d+)?")
    fit = (n for n in ("time", "timestamp") if all(pattern.fullmatch(r.get(n) or "") for r in rows))
    return next(fit, "")


def _flat(record: object) -> object:
    if not isinstance(record, dict):
        return record
    flat = dict(record)
    for key, value in record.items():
        if isinstance(value, dict | list):
            inner = value.items() if isinstance(value, Mapping) else enumerate(value[:2])
            flat |= {f"{key}.{name}": one for name, one in inner}
    if isinstance(pieces := flat.get("text"), list):  # Telegram sets links and emphasis apart
        flat["text"] = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in pieces)
    return flat
