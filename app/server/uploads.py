"""Uploads as files with names, of which nothing outlasts the server, however it ends."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Self

from fastapi import UploadFile

_OPEN_FILES = Path("/proc/self/fd")
_MOST_NAME_BYTES = 200
_SWEEP = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


class UploadFolder:
    """A private folder. A small process removes it when its pipe from this one closes."""

    def __enter__(self) -> Self:
        self._path = mkdtemp(prefix="unifast-")
        command = [sys.executable, "-I", "-S", "-c", _SWEEP, self._path]
        self._sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._sweeper.communicate()

    def for_request(self) -> TemporaryDirectory[str]:
        Path(self._path).mkdir(0o700, exist_ok=True)  # a system may clear out idle folders
        return TemporaryDirectory(dir=self._path)


def as_file(upload: UploadFile, folder: Path) -> Path:
    """The upload under its own name, which tells its format and is its title.

    It arrived in a file with no name, which the system frees even after a power cut. On Linux
    its bytes stay there, and the name is only a link.
    """
    folder.mkdir()
    path = folder / (_harmless(upload.filename or "") or folder.name)
    if _OPEN_FILES.is_dir():
        path.symlink_to(_OPEN_FILES.resolve() / str(upload.file.fileno()))
        upload.file.flush()
    else:
        with path.open("wb") as file:
            shutil.copyfileobj(upload.file, file)
    return path


def _harmless(name: str) -> str:
    """Changed as little as may be, since a manifest will name the recording by it."""
    name = re.sub(r"[\0-\x1f]", "_", re.split(r"[/\\]", name)[-1])
    if sys.platform == "win32":
        name = re.sub(r'[<>:"|?*]', "_", name)
    return name.encode(errors="replace")[-_MOST_NAME_BYTES:].decode(errors="ignore").strip(". ")
