"""Manifests: a table with a row an utterance, every column optional."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Literal, Protocol

from unifast.data import tables
from unifast.data.conversation import (
    SPLIT_NAMES,
    SPLITS,
    Conversation,
    Corpus,
    Span,
    Split,
    Utterance,
)
from unifast.data.corpora import corrections
from unifast.data.corpora.files import PICTURE_SUFFIXES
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
_NO_FILE = "none"
_HALVES: dict[str, Literal["left", "right"]] = {"left": "left", "right": "right"}
_OWN_SPAN = re.compile(r"#t=([\d.]+),([\d.]*)(?:&(left|right))?\Z")

Columns = dict[str, list[str]]  # for each of `COLUMNS` that is renamed, the file's own


class Placed(Protocol):
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float | None: ...
    @property
    def audio(self) -> Span | None: ...
    @property
    def video(self) -> Span | None: ...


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
    used = [name for column in COLUMNS for name in renamed.get(column, [column])]
    rows = list(tables.read_table(path, dict.fromkeys(used)))
    header = list(dict.fromkeys(name for row in rows for name in row.header if name))
    seen = {name for row in rows for name in row.cells if name}
    is_scored = corrections.is_scored(seen)
    rows = [_with_columns(row, renamed) for row in rows] if renamed else rows
    columns = seen | {c for c, names in renamed.items() if rows and seen >= {*names}}
    if lacking := [column for column in renamed if rows and not seen >= {*renamed[column]}]:
        raise InputError(
            f"{path}: data.columns.{lacking[0]} names {'+'.join(renamed[lacking[0]])}, "
            f"and its columns are {some(header, 20)}"
        )

    def lacks(*wanted: str) -> str:
        return (
            f"has the columns {some(header, 20)}, and none called {' or '.join(wanted)}; "
            f"rename one or, in training, set data.columns.{wanted[0]} to its name"
        )

    notes = []
    ignored = [name for name in sorted(seen - {*used}) if not is_scored]
    if ignored and not columns & {*_CONTENT}:
        if "id" not in columns:  # which ready-made features would go by
            raise InputError(f"{path}: {lacks(*_CONTENT)}")
        notes.append(f"{path.name}: {lacks(*_CONTENT)}.")
    elif ignored:
        notes.append(f"{path.name}: ignored the columns {some(ignored, 10)}.")

    unit = 1.0 if columns & {"audio", "video"} else tables.time_unit(rows, str(path))
    locate = cache(lambda name: _located(name, path))
    turns = [
        _utterance(row, str(number), unit, locate, is_scored=is_scored)
        for number, row in enumerate(rows, start=1)
    ]
    if is_scored or "id" in renamed:
        turns = _with_unique_ids(turns, rows)
    if turns and not columns & _NOT_IN_TRANSCRIPTS and all(t.start is not None for t in turns):
        conversations = [Conversation(path.stem, tuple(turns))]  # a transcript, as Whisper's TSV
    else:
        conversations = _conversations(turns, rows)

    why = "" if "label" in columns else f"{path.name} {lacks('label')}."
    if is_scored:
        marked = sum(turn.label is not None for turn in turns)
        note(f"{marked} of its {len(turns)} rows were marked, and only those are labels.", path)
        why = f"In {path.name}, fill in `label`, or change `emotion`, for the rows to learn from."
    return Corpus("manifest", path, tuple(conversations), notes=tuple(notes), why_unlabelled=why)


def media_cells(turn: Placed, folder: Path | None) -> dict[str, str | None]:
    """The cells by which a manifest in `folder` names a turn's media; with none, by bare names."""

    def cell(span: Span | None, half: str | None) -> str | None:
        if span is None:
            return None
        name = span.path.name if folder is None else _relative(span.path, folder)
        if (span.start, span.end, half) == (turn.start or 0.0, turn.end, None):
            return name
        return f"{name}#t={span.start:f},{f'{span.end:f}' if span.end else ''}" + (
            f"&{half}" if half else ""
        )

    return {
        "audio": cell(turn.audio, None),
        "video": cell(turn.video, turn.video.half if turn.video else None),
        "channel": turn.audio.half if turn.audio else None,
    }


def _relative(path: Path, folder: Path) -> str:
    # ".." leaves a folder by its real parent, so links are followed first.
    file = path.parent.resolve() / path.name
    if file.drive != folder.resolve().drive:
        return file.as_posix()
    return Path(os.path.relpath(file, folder.resolve())).as_posix()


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


def _located(name: str, manifest: Path) -> Path:
    """A manifest written on another machine finds its files beside it."""
    path = manifest.parent / name.replace("\\", "/")
    beside = manifest.parent / path.name
    if PureWindowsPath(name).root and not os.path.exists(path) and os.path.isfile(beside):  # noqa: PTH110, PTH113
        note("files that are not at their full paths were taken from beside it.", manifest)
        return beside
    return path


def _utterance(
    row: Row, default_id: str, unit: float, locate: Callable[[str], Path], *, is_scored: bool
) -> Utterance:
    start, end = row.seconds("start", unit), row.seconds("end", unit)

    def span(column: str) -> Span | None:
        name = row.get(column)
        if not name or name.lower() == _NO_FILE:
            return None
        if "\0" in name:
            raise InputError(f"{row.place}: {column} is not a file's name")
        if own := _OWN_SPAN.search(name):
            first, last = tables.seconds(own[1]), tables.seconds(own[2])
            return Span(locate(name[: own.start()]), first or 0.0, last, _HALVES.get(own[3]))
        return Span(locate(name), start or 0.0, end)

    audio, video = span("audio"), span("video")
    if end is not None and (end < (start or 0) or (end == (start or 0) and (audio or video))):
        raise InputError(f"{row.place}: ends at {end:g} s, not after its start at {start or 0:g} s")
    if video and video.path.suffix.lower() in PICTURE_SUFFIXES:
        video = Span(video.path)
    elif video and not (row.get("audio") or is_scored):  # `score` names all the sound there is
        audio = replace(video, half=None)
    if audio and (half := _HALVES.get((row.get("channel") or "").lower())):
        audio = replace(audio, half=half)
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
