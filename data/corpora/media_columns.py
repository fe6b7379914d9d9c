"""How a manifest's `audio`, `video` and `channel` cells name stretches of files."""

import os
import re
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Literal, Protocol

from unifast.data.conversation import Span
from unifast.data.corpora.files import PICTURE_SUFFIXES
from unifast.data.errors import InputError
from unifast.data.notes import note
from unifast.data.tables import Row, seconds

_NO_FILE = "none"
_HALVES: dict[str, Literal["left", "right"]] = {"left": "left", "right": "right"}
_OWN_SPAN = re.compile(r"#t=([\d.]+),([\d.]*)(?:&(left|right))?\Z")


class Placed(Protocol):
    @property
    def start(self) -> float | None: ...
    @property
    def end(self) -> float | None: ...
    @property
    def audio(self) -> Span | None: ...
    @property
    def video(self) -> Span | None: ...


def media_cells(turn: Placed, folder: Path | None) -> dict[str, str | None]:
    """The cells by which a manifest in `folder` names a turn's media; with none, by bare names."""

    def cell(span: Span, half: str | None = None) -> str:
        name = span.path.name if folder is None else _relative(span.path, folder)
        if (span.start, span.end, half) == (turn.start or 0.0, turn.end, None):
            return name
        end, side = f"{span.end:f}" if span.end else "", f"&{half}" if half else ""
        return f"{name}#t={span.start:f},{end}{side}"

    return {
        "audio": cell(turn.audio) if turn.audio else None,
        "video": cell(turn.video, turn.video.half) if turn.video else None,
        "channel": turn.audio.half if turn.audio else None,
    }


def media_of(
    row: Row, manifest: Path, start: float, end: float | None, *, sound_from_video: bool
) -> tuple[Span | None, Span | None]:
    """The row's sound and picture."""

    def span(column: str) -> Span | None:
        name = row.get(column)
        if not name or name.lower() == _NO_FILE:
            return None
        if "\0" in name:
            raise InputError(f"{row.place}: {column} is not a file's name")
        if own := _OWN_SPAN.search(name):
            path = _located(name[: own.start()], manifest)
            return Span(path, seconds(own[1]) or 0.0, seconds(own[2]), _HALVES.get(own[3]))
        return Span(_located(name, manifest), start, end)

    audio, video = span("audio"), span("video")
    if video and video.path.suffix.lower() in PICTURE_SUFFIXES:
        video = Span(video.path)
    elif video and sound_from_video and not row.get("audio"):
        audio = replace(video, half=None)
    if audio and (half := _HALVES.get((row.get("channel") or "").lower())):
        audio = replace(audio, half=half)
    return audio, video


def _relative(path: Path, folder: Path) -> str:
    # ".." leaves a folder by its real parent, so links are followed first.
    file = path.parent.resolve() / path.name
    if file.drive != folder.resolve().drive:
        return file.as_posix()
    return Path(os.path.relpath(file, folder.resolve())).as_posix()


def _located(name: str, manifest: Path) -> Path:
    """A manifest written on another machine finds its files beside it."""
    path = manifest.parent / name.replace("\\", "/")
    # os.path, as it also answers for a name that is too long.
    if not PureWindowsPath(name).root or os.path.exists(path):  # noqa: PTH110
        return path
    if not os.path.isfile(beside := manifest.parent / path.name):  # noqa: PTH113
        return path
    note("files that are not at their full paths were taken from beside it.", manifest)
    return beside
