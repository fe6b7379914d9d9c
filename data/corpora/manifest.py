"""Manifests: CSV or JSON Lines, a row an utterance, every column optional."""

from collections import defaultdict
from pathlib import Path

from unifast.data.conversation import (
    SPLIT_NAMES,
    SPLITS,
    Conversation,
    Corpus,
    Span,
    Split,
    Utterance,
)
from unifast.data.errors import InputError, some
from unifast.data.settings import DataSettings
from unifast.data.tables import Row, read_csv, read_json_lines

COLUMNS = (
    *("conversation", "id", "speaker", "start", "end"),
    *("text", "audio", "video", "label", "split"),
)
_FORMATS = {
    ".csv": read_csv,
    ".tsv": read_csv,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
}


def recognises(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in _FORMATS


def read(path: Path, settings: DataSettings) -> Corpus:
    rows = list(_FORMATS[path.suffix.lower()](path, COLUMNS))
    columns = {column for row in rows for column in row.cells if column}
    sound_column = "audio" if "audio" in columns else "video"
    has_splits = any(row.get("split") for row in rows)

    # A row with no conversation is keyed by its number, so that it joins no named one.
    groups: defaultdict[str | int, list[tuple[Row, Utterance]]] = defaultdict(list)
    for number, row in enumerate(rows, start=1):
        utterance = _utterance(row, str(number), path.parent, sound_column)
        groups[row.get("conversation") or number].append((row, utterance))

    conversations = tuple(
        Conversation(
            id=name if isinstance(name, str) else group[0][1].id,
            utterances=tuple(utterance for _, utterance in group),
            split=_split([row for row, _ in group]) if has_splits else None,
        )
        for name, group in groups.items()
    )
    ignored = sorted(columns - {*COLUMNS})
    notes = (f"{path.name}: ignored the columns {some(ignored, 10)}.",) if ignored else ()
    return Corpus("manifest", path, conversations, notes=notes)


def _utterance(row: Row, default_id: str, folder: Path, sound_column: str) -> Utterance:
    start, end = row.seconds("start"), row.seconds("end")
    if end is not None and end <= (start or 0.0):
        raise InputError(f"{row.place}: ends at {end:g} s, not after its start at {start or 0:g} s")

    def span(column: str) -> Span | None:
        name = row.get(column)
        return Span(folder / name.replace("\\", "/"), start or 0.0, end) if name else None

    return Utterance(
        id=row.get("id") or default_id,
        speaker=row.get("speaker"),
        start=start,
        end=end,
        text=row.get("text"),
        audio=span(sound_column),
        video=span("video"),
        label=(row.get("label") or "").lower() or None,
        place=row.place,
    )


def _split(rows: list[Row]) -> Split:
    """The one split that a conversation's rows name."""
    split: Split | None = None
    for row in rows:
        if (name := row.get("split")) is None:
            continue
        if (named := SPLIT_NAMES.get(name.lower())) is None:
            raise InputError(f"{row.place}: unknown split {name!r}; use {', '.join(SPLITS)}")
        if split not in (None, named):
            raise InputError(
                f"{row.place}: conversation {row.get('conversation')!r} is in two splits, "
                f"{split} and {named}"
            )
        split = named
    if split is None:
        raise InputError(f"{rows[0].place}: has no split, though other rows have one")
    return split
