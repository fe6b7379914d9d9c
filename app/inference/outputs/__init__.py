"""Scores as a terminal table or a file."""

from collections.abc import Callable
from pathlib import Path

from unifast.app.inference.outputs.records import as_csv, as_json
from unifast.app.inference.outputs.subtitles import as_vtt
from unifast.app.inference.outputs.timeline import as_html
from unifast.app.inference.results import Scores
from unifast.data.errors import InputError

FORMATS: dict[str, Callable[[Scores], str]] = {
    ".json": as_json,
    ".csv": as_csv,
    ".vtt": as_vtt,
    ".html": as_html,
}


def format_for(path: Path) -> Callable[[Scores], str]:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]
