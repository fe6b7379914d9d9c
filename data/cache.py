"""The feature cache: vectors by content and encoder, in one SQLite file that runs can share."""

import hashlib
import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from unifast.data.arrays import Floats
from unifast.data.errors import InputError

log = logging.getLogger(__name__)

_TABLES = """
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value);
    CREATE TABLE IF NOT EXISTS checksums (key TEXT PRIMARY KEY, crc) WITHOUT ROWID;
"""
_ENTRY = """
    SELECT key, value, crc FROM entries LEFT JOIN checksums USING (key)
    WHERE key = ? AND typeof(value) = 'blob'
"""
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    return Path(os.environ.get("UNIFAST_CACHE") or user_cache_path("unifast"))


class FeatureCache:
    """An empty vector records that the source held nothing usable, such as no face.

    A damaged entry reads as missing, so it is computed again.
    """

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or cache_folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = folder / "features.sqlite"

    def get(self, keys: Iterable[str]) -> dict[str, Floats]:
        """One encoder's vectors. Older entries have no checksum, so their shape is checked too."""
        blobs = {key: blob for key, blob in self._read(keys).items() if len(blob) % 4 == 0}
        vectors = {key: np.frombuffer(blob, np.float32) for key, blob in blobs.items()}
        width = max(map(len, vectors.values()), default=0)
        return {
            key: vector
            for key, vector in vectors.items()
            if len(vector) in (0, width) and np.isfinite(vector).all()
        }

    def put(self, vectors: Mapping[str, Floats]) -> None:
        self._write({key: vector.astype(np.float32).tobytes() for key, vector in vectors.items()})

    def file_digests(self, paths: Iterable[Path]) -> dict[Path, str]:
        """Content digests of the readable `paths`. A file is read again only once it changes."""
        keys = {
            path: digest(path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            for path in paths
            if path.is_file() and os.access(path, os.R_OK) and (stat := path.stat())
        }
        known = self._read(keys.values())
        new = {key: file_digest(path).encode() for path, key in keys.items() if key not in known}
        self._write(new)
        known |= new
        return {path: known[key].decode(errors="replace") for path, key in keys.items()}

    def _read(self, keys: Iterable[str]) -> dict[str, bytes]:
        wanted = list(keys)
        rows = self._transact(lambda db: [row for k in wanted for row in db.execute(_ENTRY, (k,))])
        return {key: value for key, value, crc in rows if crc in (None, zlib.crc32(value))}

    def _write(self, entries: Mapping[str, bytes]) -> None:
        def write(database: sqlite3.Connection) -> None:
            checksums = ((key, zlib.crc32(value)) for key, value in entries.items())
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())
            database.executemany("INSERT OR REPLACE INTO checksums VALUES (?, ?)", checksums)

        self._transact(write)

    def _transact(self, work: Callable[[sqlite3.Connection], Any], *, retry: bool = True) -> Any:
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
                database.executescript(_TABLES)
                database.execute("BEGIN")
                return work(database)
        except sqlite3.DatabaseError as error:
            if retry and getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                log.warning("%s was damaged, so its features are computed again.", self.path)
                self.path.unlink(missing_ok=True)
                return self._transact(work, retry=False)
            raise InputError(
                f"{self.path}: the feature cache failed ({error}); "
                "UNIFAST_CACHE names another folder for it"
            ) from error
