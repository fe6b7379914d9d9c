"""Scores as a terminal table or a file."""

from collections.abc import Callable
from pathlib import Path

from unifast.app.inference.outputs.records import as_csv, as_json
from unifast.app.inference.outputs.rttm import as_rttm
from unifast.app.inference.outputs.subtitles import as_vtt
from unifast.app.inference.results import Scores
from unifast.data.errors import InputError

Format = Callable[[Scores, Path | None], str]  # given the folder in which the text will lie


def _as_html(scores: Scores, folder: Path | None = None) -> str:
    from unifast.app.inference.outputs.review import as_html  # Jinja is slow to import

    return as_html(scores, folder)


FORMATS: dict[str, Format] = {
    ".json": as_json,
    ".csv": as_csv,
    ".vtt": as_vtt,
    ".rttm": as_rttm,
    ".html": _as_html,
}


def format_for(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]
