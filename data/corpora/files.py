"""Finding a corpus's files in copies as they really are."""

import os
from collections.abc import Iterator
from pathlib import Path

from unifast.data.notes import note

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a")  # best first
VIDEO_SUFFIXES = (".mp4", ".flv", ".avi", ".mkv", ".mov", ".webm")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp")
# Only a folder is searched by these. A file that is named may be anything that PyAV opens.
RECORDING_SUFFIXES = (
    *AUDIO_SUFFIXES,
    *VIDEO_SUFFIXES,
    *(".aac", ".ac3", ".aif", ".aiff", ".amr", ".au", ".caf", ".mka", ".oga", ".wma"),
    *(".3gp", ".m2ts", ".m4v", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".wmv"),
)


def find(root: Path, pattern: str, depth: int = 0) -> Iterator[Path]:
    """Matches of `pattern` up to `depth` folders down, without macOS's `._` twins."""
    for level in range(depth + 1):
        for path in sorted(root.glob("*/" * level + pattern)):
            if not path.name.startswith("."):
                yield path


def files_below(folder: Path) -> list[Path]:
    """Without hidden files and what lies in hidden folders."""

    def skip(error: OSError) -> None:
        note(f"cannot be read ({error.strerror}).", Path(error.filename))

    files = []
    for parent, folders, names in os.walk(folder, onerror=skip):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(files)


def best_of(paths: list[Path], suffixes: tuple[str, ...]) -> Path | None:
    """The first of `paths` with the earliest of `suffixes`."""
    matches = (path for suffix in suffixes for path in paths if path.suffix.lower() == suffix)
    return next(matches, None)
