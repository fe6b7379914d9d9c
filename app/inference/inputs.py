"""What the paths given to `score` are, and which of them belong together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from unifast.data.conversation import Utterance
from unifast.data.corpora import READERS, manifest, read_corpus
from unifast.data.corpora.files import AUDIO_SUFFIXES, VIDEO_SUFFIXES, best_of
from unifast.data.errors import InputError
from unifast.data.transcripts import SUFFIXES, read_transcript

# Only a folder is searched by these. A file that is named may be anything that PyAV opens.
_RECORDINGS = {
    *AUDIO_SUFFIXES,
    *VIDEO_SUFFIXES,
    *(".aac", ".ac3", ".aif", ".aiff", ".amr", ".au", ".caf", ".mka", ".oga", ".wma"),
    *(".3gp", ".m2ts", ".m4v", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".wmv"),
}
_RTTM = ".rttm"


@dataclass(frozen=True)
class Input:
    """One thing to score, with the files that go with it.

    An upload comes from someone else, so no file that it names is opened.
    """

    path: Path
    transcript: Path | None = None
    rttm: Path | None = None
    features: Mapping[str, str | Path] = field(default_factory=dict)  # by modality
    is_upload: bool = False

    @property
    def files(self) -> list[Path]:
        return [file for file in (self.path, self.transcript, self.rttm) if file]


@dataclass(frozen=True)
class Inputs:
    """`notes` say which of the files that were found are not among them."""

    each: Sequence[Input]
    notes: Sequence[str] = ()


def is_transcript(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def is_corpus(path: Path) -> bool:
    """A manifest, a feature file, or a folder in a layout that training knows."""
    return any(recognises(path) for recognises, _ in READERS.values())


def read_utterances(transcript: Path) -> list[Utterance]:
    if manifest.recognises(transcript):
        return list(read_corpus(transcript).utterances)
    return read_transcript(transcript)


def gather(
    paths: Iterable[Path],
    transcript: str | Path | None = None,
    rttm: str | Path | None = None,
    features: Mapping[str, str | Path] | None = None,
) -> Inputs:
    """The files, and those in the folders. A recording gets the transcript of the same name."""
    namesakes: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in dict.fromkeys(file for path in paths for file in _expanded(path)):
        namesakes[file.parent / file.stem].append(file)
    inputs = [one for files in namesakes.values() for one in _paired(files)]
    if (transcript or rttm) and len(inputs) > 1:
        raise InputError(
            f"{transcript or rttm}: goes with one input, not {len(inputs)}; "
            "in a batch, name each transcript or RTTM file after its recording"
        )
    words, speakers = (Path(file) if file else None for file in (transcript, rttm))
    return Inputs(
        [
            Input(one.path, words or one.transcript, speakers or one.rttm, features or {})
            for one in inputs
        ]
    )


def _expanded(path: Path) -> list[Path]:
    if not path.is_dir() or is_corpus(path):
        return [path]
    wanted = {*_RECORDINGS, *SUFFIXES, _RTTM}
    files = [
        file
        for file in sorted(path.rglob("*"))
        if (file.suffix.lower() in wanted or manifest.recognises(file))
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]
    return files or [path]


def _paired(namesakes: list[Path]) -> list[Input]:
    """Whisper writes one transcript in several formats; the one that says most is taken."""
    transcripts = [file for file in namesakes if is_transcript(file)]
    transcript, rttm = best_of(transcripts, SUFFIXES), best_of(namesakes, (_RTTM,))
    corpora = [file for file in namesakes if is_corpus(file)]
    recordings = [file for file in namesakes if file not in (*transcripts, *corpora, rttm)]
    inputs = [Input(recording, transcript, rttm) for recording in recordings]
    if transcript and not recordings:
        inputs.append(Input(transcript, rttm=rttm))
    inputs += [Input(corpus) for corpus in corpora if not (transcript and corpus.suffix == ".tsv")]
    return inputs or [Input(file) for file in namesakes]


def refuse_unscorable(path: Path) -> None:
    """What is neither a corpus nor a transcript, and cannot be a recording either."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder with no recording, transcript or manifest to score")
    if path.suffix.lower() == _RTTM:
        raise InputError(f"{path}: names only speakers; give its recording too")
