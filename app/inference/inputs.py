"""What is to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from unifast.data import transcripts
from unifast.data.corpora import readers_of

RTTM = ".rttm"


@dataclass(frozen=True)
class Input:
    """One thing to score, with the files that go with it.

    `transcript` was named by the user and must fit. Of the `sidecars`, which only share its name,
    the first that fits is taken. An upload comes from someone else, so no file that it names is
    opened.
    """

    path: Path
    transcript: Path | None = None
    rttm: Path | None = None
    features: Mapping[str, str | Path] = field(default_factory=dict)  # by modality
    is_upload: bool = False
    sidecars: Sequence[Path] = ()

    @property
    def files(self) -> list[Path]:
        files = (self.path, self.transcript, *self.sidecars, self.rttm, *self.features.values())
        return [Path(file) for file in files if file]


@dataclass(frozen=True)
class Inputs:
    """`notes` say which of the files that were found are not among them."""

    each: Sequence[Input]
    notes: Sequence[str] = ()


def is_transcript(path: Path) -> bool:
    return path.suffix.lower() in transcripts.SUFFIXES and not path.is_dir()


def is_corpus(path: Path) -> bool:
    """A manifest, a feature file, or a folder in a layout that training knows."""
    return bool(readers_of(path))
