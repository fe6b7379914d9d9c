"""Manifests: a table with a row an utterance, every column optional."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from unifast.data import tables
from unifast.data.conversation import (
    SPLIT_NAMES,
    SPLITS,
    Conversation,
    Corpus,
    Split,
    Utterance,
)
from unifast.data.corpora import corrections
from unifast.data.corpora.media_columns import media_of
from unifast.data.documents import read_document
from unifast.data.errors import InputError, some
from unifast.data.notes import collecting_notes, note
from unifast.data.settings import DataSettings
from unifast.data.tables import Row

COLUMNS = (
    *("conversation", "id", "speaker", "start", "end"),
    *("text", "audio", "video", "channel", "label", "split"),
)
_CONTENT = ("text", "audio", "video")
_NOT_IN_TRANSCRIPTS = {"conversation", "audio", "video", "label", "split"}

Columns = dict[str, list[str]]  # for each of `COLUMNS` that is renamed, the file's own


def recognises(path: Path) -> bool:
    """Excel saves its "Unicode text" as .txt, which is a transcript unless its columns say more."""
    if not path.is_file() or path.suffix.lower() != ".txt":
        return path.is_file() and path.suffix.lower() in tables.SUFFIXES
    try:
        with collecting_notes():
            header = tables.find_header(read_document(path), COLUMNS)
    except InputError:
        return False
    return bool(header and header.delimiter == "\t" and {*header.names} & _NOT_IN_TRANSCRIPTS)


def read(path: Path, settings: DataSettings) -> Corpus:
    renamed = _renamed_columns(settings.columns)
    used = dict.fromkeys(name for column in COLUMNS for name in renamed.get(column, [column]))
    if not (rows := list(tables.read_table(path, used))):
        raise InputError(f"{path}: holds no utterances")
    header = some(dict.fromkeys(name for row in rows for name in row.header if name), 20)
    seen = {name for row in rows for name in row.cells if name}
    for column, names in renamed.items():
        if not seen >= {*names}:
            raise InputError(
                f"{path}: data.columns.{column} names {'+'.join(names)}, "
                f"and its columns are {header}"
            )
    rows = [_with_columns(row, renamed) for row in rows] if renamed else rows
    columns, is_scored = seen | {*renamed}, corrections.is_scored(seen)

    ignored = [] if is_scored else sorted(seen - {*used})
    notes = [f"{path.name}: ignored the columns {some(ignored, 10)}."] if ignored else []
    if not columns & {*_CONTENT}:
        # Ready-made features may yet come, by id or by row.
        if ignored and "id" not in columns:
            raise InputError(f"{path}: {_lacks(_CONTENT, header)}")
        notes = [f"{path.name}: {_lacks(_CONTENT, header)}."] if ignored else []

    unit = 1.0 if columns & {"audio", "video"} else tables.time_unit(rows, str(path))
    turns = [
        _utterance(row, str(number), path, unit, is_scored=is_scored)
        for number, row in enumerate(rows, start=1)
    ]
    if is_scored or "id" in renamed:
        turns = _with_unique_ids(turns, rows)
    if not columns & _NOT_IN_TRANSCRIPTS and all(turn.start is not None for turn in turns):
        conversations = [Conversation(path.stem, tuple(turns))]  # a transcript, as Whisper's TSV
    else:
        conversations = _conversations(turns, rows)

    why = "" if "label" in columns else f"{path.name} {_lacks(['label'], header)}."
    if is_scored:
        marked = sum(turn.label is not None for turn in turns)
        note(f"{marked} of its {len(turns)} rows were marked, and only those are labels.", path)
        why = f"In {path.name}, fill in `label`, or change `emotion`, for the rows to learn from."
    return Corpus("manifest", path, tuple(conversations), notes=tuple(notes), why_unlabelled=why)


def _lacks(wanted: Sequence[str], header: str) -> str:
    return (
        f"has the columns {header}, and none called {' or '.join(wanted)}; "
        f"rename one or, in training, set data.columns.{wanted[0]} to its name"
    )


def _renamed_columns(given: Mapping[str, str | Sequence[str]]) -> Columns:
    if unknown := [name for name in given if name.lower() not in COLUMNS]:
        raise InputError(
            f"data.columns: a manifest has no column {unknown[0]!r}; "
            f"its columns are {', '.join(COLUMNS)}, as in {{text: Utterance}}"
        )
    return {
        column.lower(): [
            " ".join(name.lower().split())
            for name in (names.split("+") if isinstance(names, str) else names)
        ]
        for column, names in given.items()
    }


def _with_columns(row: Row, renamed: Columns) -> Row:
    """Several columns are joined, as a season, an episode and a scene name a conversation."""
    parts = {column: [row.get(name) or "" for name in names] for column, names in renamed.items()}
    cells = {column: "-".join(values) if any(values) else "" for column, values in parts.items()}
    return replace(row, cells=row.cells | cells)


def _utterance(
    row: Row, default_id: str, manifest: Path, unit: float, *, is_scored: bool
) -> Utterance:
    start, end = row.seconds("start", unit), row.seconds("end", unit)
    # `score` names all the sound that there is.
    audio, video = media_of(row, manifest, start or 0.0, end, sound_from_video=not is_scored)
    if end is not None and (end < (start or 0) or (end == (start or 0) and (audio or video))):
        raise InputError(f"{row.place}: ends at {end:g} s, not after its start at {start or 0:g} s")
    label = row.get("label") or (corrections.corrected_emotion(row) if is_scored else None)
    return Utterance(
        id=row.get("id") or default_id,
        speaker=row.get("speaker"),
        start=start,
        end=end,
        text=row.get("text"),
        audio=audio,
        video=video,
        label=label and label.lower(),
        place=row.place,
    )


def _with_unique_ids(turns: list[Utterance], rows: Sequence[Row]) -> list[Utterance]:
    """Ids that start again in each conversation get its name."""
    if len({turn.id for turn in turns}) == len(turns):
        return turns
    return [
        replace(turn, id=f"{row.get('conversation') or ''}/{turn.id}")
        for turn, row in zip(turns, rows, strict=True)
    ]


def _conversations(turns: Sequence[Utterance], rows: Sequence[Row]) -> list[Conversation]:
    has_splits = any(row.get("split") for row in rows)
    # A row with no conversation is keyed by its number, so that it joins no named one.
    groups: defaultdict[str | int, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        groups[row.get("conversation") or index].append(index)
    return [
        Conversation(
            id=name if isinstance(name, str) else turns[name].id,
            utterances=tuple(turns[index] for index in group),
            split=_split([rows[index] for index in group]) if has_splits else None,
        )
        for name, group in groups.items()
    ]


def _split(rows: Sequence[Row]) -> Split:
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
