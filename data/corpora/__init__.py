"""Corpus readers, each recognising its own layout."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from unifast.data.conversation import Corpus
from unifast.data.corpora import community, goemotions, iemocap, manifest, meld
from unifast.data.corpora.cremad import CREMAD
from unifast.data.corpora.files import RECORDING_SUFFIXES, files_below, find
from unifast.data.corpora.ravdess import RAVDESS
from unifast.data.errors import InputError, some
from unifast.data.feature_files import with_feature_files
from unifast.data.notes import note
from unifast.data.settings import DataSettings


class Reader(NamedTuple):
    recognises: Callable[[Path], bool]
    read: Callable[[Path, DataSettings], Corpus]
    owns: Callable[[Path], bool]  # a file, by its path within the corpus's folder


READERS = {
    "manifest": Reader(manifest.recognises, manifest.read, lambda _: False),
    "community": Reader(community.recognises, community.read, community.owns),
    "iemocap": Reader(iemocap.recognises, iemocap.read, iemocap.owns),
    "meld": Reader(meld.recognises, meld.read, meld.owns),
    "ravdess": Reader(RAVDESS.recognises, RAVDESS.read, RAVDESS.owns),
    "cremad": Reader(CREMAD.recognises, CREMAD.read, CREMAD.owns),
    "goemotions": Reader(goemotions.recognises, goemotions.read, goemotions.owns),
}


def readers_of(path: Path) -> list[str]:
    return [name for name, reader in READERS.items() if reader.recognises(path)]


def recognise(path: Path) -> str:
    """The name of the reader for `path`."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if not (names := readers_of(path)):
        raise InputError(
            f"{path}: not a manifest (.csv, .tsv, .xlsx, .jsonl), a community feature file (.pkl), "
            "or a folder laid out as IEMOCAP, MELD, RAVDESS, CREMA-D or GoEmotions"
        )
    if names[1:]:
        raise InputError(f"{path}: holds several corpora ({some(names)}); name the folder of each")
    return names[0]


def corpora_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The folders of the published corpora in `folder`, and every other file below it."""
    if len(names := readers_of(folder)) < 2:
        return [folder] if names else [], _unowned_files(names, folder)
    inner = [one for one in find(folder, "*") if one.is_dir()]
    found = [corpora_in(one) for one in inner]
    corpora = [corpus for corpora, _ in found for corpus in corpora]
    loose = [one for one in find(folder, "*") if not one.is_dir()]
    return corpora, sorted([*loose, *(file for _, files in found for file in files)])


def _unowned_files(readers: list[str], folder: Path) -> list[Path]:
    owners = [READERS[name].owns for name in readers]
    files = files_below(folder)
    return [f for f in files if not any(owns(f.relative_to(folder)) for owns in owners)]


def read_corpus(
    path: Path,
    settings: DataSettings | None = None,
    feature_files: Mapping[str, str | Path] | None = None,
) -> Corpus:
    read = READERS[recognise(path)].read
    return with_feature_files(read(path, settings or DataSettings()), feature_files or {})


def note_left_out(path: Path) -> None:
    """For a caller that reads a folder's corpus and nothing else in it."""
    others = corpora_in(path)[1] if path.is_dir() else []
    if names := [file.name for file in others if file.suffix.lower() in RECORDING_SUFFIXES]:
        note(
            f"left out {len(names)} recordings that are no part of the corpus: {some(names, 3)}.",
            path,
        )
