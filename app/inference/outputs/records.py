"""Scores for other programs: JSON, and a CSV that is also a manifest."""

import os
from pathlib import Path

from unifast.app.files import csv_text, json_text
from unifast.app.inference.results import Scores
from unifast.data.corpora.media_columns import media_cells


def as_json(scores: Scores, folder: Path | None = None) -> str:
    return json_text(scores.to_dict())


def as_csv(scores: Scores, folder: Path | None = None, *, by_modality: bool = False) -> str:
    """With its media named from `folder`, and a `label` column for a person to fill."""
    turns = scores.utterances
    columns = list(scores.to_columns(by_modality=by_modality).items())
    columns.insert([name for name, _ in columns].index("modalities"), ("label", [""] * len(turns)))
    media = [media_cells(turn, folder) for turn in turns]
    columns += [(name, [cells[name] for cells in media]) for name in ("audio", "video", "channel")]
    header, cells = zip(*columns, strict=True)
    return csv_text(header, zip(*cells, strict=True))


def media_path(path: Path, folder: Path | None) -> str:
    """How a file in `folder` names `path`. With no folder, they are taken to lie side by side."""
    return path.name if folder is None else Path(os.path.relpath(path, folder)).as_posix()
