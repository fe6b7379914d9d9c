"""Corpus readers, each recognising its own layout."""

from collections.abc import Callable, Mapping
from pathlib import Path

from unifast.data.conversation import Corpus
from unifast.data.corpora import community, goemotions, iemocap, manifest, meld
from unifast.data.corpora.cremad import CREMAD
from unifast.data.corpora.files import RECORDING_SUFFIXES, files_below, find
from unifast.data.corpora.ravdess import RAVDESS
from unifast.data.errors import InputError, some
from unifast.data.feature_files import with_feature_files
from unifast.data.notes import note
from unifast.data.settings import DataSettings

Reader = Callable[[Path, DataSettings], Corpus]

# In the order in which they are tried.
READERS: dict[str, tuple[Callable[[Path], bool], Reader]] = {
    "manifest": (manifest.recognises, manifest.read),
    "community": (community.recognises, community.read),
    "iemocap": (iemocap.recognises, iemocap.read),
    "meld": (meld.recognises, meld.read),
    "ravdess": (RAVDESS.recognises, RAVDESS.read),
    "cremad": (CREMAD.recognises, CREMAD.read),
    "goemotions": (goemotions.recognises, goemotions.read),
}
# Whether a file, by its path in a corpus's folder, is part of that corpus.
_OWNS: dict[str, Callable[[Path], bool]] = {
    "community": community.owns,
    "iemocap": iemocap.owns,
    "meld": meld.owns,
    "ravdess": RAVDESS.owns,
    "cremad": CREMAD.owns,
    "goemotions": goemotions.owns,
}


def readers_of(path: Path) -> list[str]:
    return [name for name, (recognises, _) in READERS.items() if recognises(path)]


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
        return [folder] if names else [], _not_of(names, folder)
    inner = [one for one in find(folder, "*") if one.is_dir()]
    found = [corpora_in(one) for one in inner]
    corpora = [corpus for corpora, _ in found for corpus in corpora]
    loose = [one for one in find(folder, "*") if not one.is_dir()]
    return corpora, sorted([*loose, *(file for _, files in found for file in files)])


def _not_of(readers: list[str], folder: Path) -> list[Path]:
    files = files_below(folder)
    return [f for f in files if not any(_OWNS[name](f.relative_to(folder)) for name in readers)]


def read_corpus(
    path: Path,
    settings: DataSettings | None = None,
    feature_files: Mapping[str, str | Path] | None = None,
) -> Corpus:
    _, read = READERS[recognise(path)]
    return with_feature_files(read(path, settings or DataSettings()), feature_files or {})


def note_left_out(path: Path) -> None:
    """For a caller that reads a folder's corpus and nothing else in it."""
    others = corpora_in(path)[1] if path.is_dir() else []
    if names := [file.name for file in others if file.suffix.lower() in RECORDING_SUFFIXES]:
        note(
            f"left out {len(names)} recordings that are no part of the corpus: {some(names, 3)}.",
            path,
        )
