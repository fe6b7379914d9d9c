"""Uploads as files with names, of which nothing outlasts the server, however it ends."""

import re
import shutil
import subprocess
import sys
import weakref
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from uuid import uuid4

from fastapi import UploadFile

_OPEN_FILES = Path("/proc/self/fd")
_MOST_NAME_BYTES = 200
_SWEEP = """
import glob, shutil, sys
sys.stdin.read()
for folder in glob.glob(glob.escape(sys.argv[1]) + "*"):
    shutil.rmtree(folder, ignore_errors=True)
"""


class UploadFolders:
    """A small process removes those that are left when its pipe from this one closes."""

    def __init__(self) -> None:
        self._start = Path(gettempdir(), f"unifast-{uuid4().hex}-")
        command = [sys.executable, "-I", "-S", "-c", _SWEEP, str(self._start)]
        sweeper = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
        weakref.finalize(self, sweeper.communicate)

    def new(self) -> TemporaryDirectory[str]:
        return TemporaryDirectory(prefix=self._start.name, dir=self._start.parent)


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
