"""Finding the inputs among files and folders, and which of them belong together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from unifast.app.inference.inputs import RTTM, Input, Inputs, is_corpus
from unifast.data import tables, transcripts
from unifast.data.corpora import corpora_in, manifest, read_corpus
from unifast.data.corpora.files import RECORDING_SUFFIXES
from unifast.data.documents import read_document
from unifast.data.errors import InputError, some
from unifast.data.media.recording import Recording
from unifast.data.notes import collecting_notes, note
from unifast.data.transcripts.rttm import read_rttm, recording_key

_DOCUMENTS = (".docx", ".txt", ".md")  # the likeliest to lack times
_WORDS = (*(s for s in transcripts.SUFFIXES if s not in _DOCUMENTS), *tables.SUFFIXES, *_DOCUMENTS)
_SCORABLE = {*RECORDING_SUFFIXES, *_WORDS, RTTM}
_ABOUT_THE_FOLDER = {"readme", "license", "licence"}
# What tools add to a name: call.transcript.vtt, call.en-GB.srt, call.wav.json, call_1920x1080.mp4.
_TRANSCRIPT_TAG = re.compile(
    r"\.(transcript|captions|[a-z]{2,3}(-\w+)?|mp[34]|m4a|flac|opus|webm)$"
)
_VIEW = re.compile(r"(_(as|avo|gvo|gallery))?_\d{3,4}x\d{3,4}$")
_OWN_RTTM_LINE = re.compile(r"SPEAKER .* (Speaker_\d+|<NA>) <NA> <NA>")
_CODEC_PADDING = 0.25  # seconds by which two copies of a recording may differ

Namesakes = defaultdict[Path, list[Path]]  # by their path with no suffix


def gather(
    paths: Sequence[Path],
    transcript: Path | None = None,
    rttm: Path | None = None,
    features: Mapping[str, str | Path] | None = None,
) -> Inputs:
    """The files, and those in the folders, so that each turn is scored once."""
    given = {_place(file) for file in (transcript, rttm) if file}
    with collecting_notes() as notes:
        named = {_place(path): path for path in paths if not path.is_dir()}
        found = {_place(file): file for path in paths for file in _expanded(path)}
        files = [file for place, file in found.items() if place in named or place not in given]
        rttms = [file for file in files if file.suffix.lower() == RTTM]
        inputs = _paired([file for file in files if file not in rttms], {*named.values()})
        inputs = _with_speakers(inputs, rttms, rttm) or [Input(rttms[0] if rttms else paths[0])]
    if transcript and len(inputs) > 1:
        raise InputError(
            f"{transcript}: goes with one input, not {len(inputs)}; "
            "in a batch, name each transcript after its recording"
        )
    return Inputs(
        [replace(one, transcript=transcript, features=features or {}) for one in inputs], notes
    )


def _place(path: Path) -> Path:
    """The same however it is spelt. A link keeps its own name, which pairs it with others."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _title(path: Path) -> Path:
    return path.parent.resolve() / path.stem


def _expanded(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    corpora, files = corpora_in(path)
    others = {
        file
        for file in files
        if file.suffix.lower() not in _SCORABLE or file.stem.lower() in _ABOUT_THE_FOLDER
    }
    own = {file for file in files if file not in others and _is_own_output(file)}
    _note_skipped(others, "no recording, transcript or manifest")
    _note_skipped(own, "written by unifast")
    kept = [*corpora, *(file for file in files if file not in others and file not in own)]
    return kept or [path]


def _is_own_output(path: Path) -> bool:
    """RTTM has no room for a mark. Once a person has named its speakers, it is theirs."""
    if path.suffix.lower() != RTTM:
        return transcripts.is_own_output(path)
    with suppress(InputError):
        return all(map(_OWN_RTTM_LINE.fullmatch, read_document(path).splitlines()))
    return False


def _paired(files: Sequence[Path], named: set[Path]) -> list[Input]:
    """Each recording with its namesakes. What a manifest names is scored there, and not again."""
    media = {f: _media_named_by(f) for f in files if manifest.recognises(f)} if files[1:] else {}
    listed = set().union(*media.values())
    whole = {f for f in files if media.get(f) or (not _holds_words(f) and is_corpus(f))}
    recordings, words = _by_title([file for file in files if file not in whole])

    inputs = [Input(file) for file in whole]
    in_manifests, copies = [], []
    for title, namesakes in recordings.items():
        sidecars = words.pop(title, [])
        if named.isdisjoint(namesakes) and not listed.isdisjoint(map(_place, namesakes)):
            in_manifests += [*namesakes, *sidecars]
            continue
        kept = namesakes if named.issuperset(namesakes) else _distinct(namesakes)
        inputs += [Input(file, sidecars=sidecars) for file in kept]
        copies += [file for file in namesakes if file not in kept]
    for best, *others in words.values():
        # A table may hold anything, but Whisper's is one more format of its transcript.
        apart = [f for f in others if f in named or (f in media and f.suffix.lower() != ".tsv")]
        inputs += [Input(file) for file in (best, *apart)]
        copies += [file for file in others if file not in apart]
    _note_skipped(in_manifests, "scored through a manifest")
    _note_skipped(copies, "another format of a file that was scored")
    order = {file: number for number, file in enumerate(files)}
    return sorted(inputs, key=lambda one: order[one.path])


def _by_title(files: Sequence[Path]) -> tuple[Namesakes, Namesakes]:
    """The recordings and the transcripts, each with the best first."""
    recordings: Namesakes = defaultdict(list)
    words: Namesakes = defaultdict(list)
    for file in sorted(files, key=_rank):  # recordings come first
        folder = file.parent.resolve()
        if _holds_words(file):
            titles = (folder / stem for stem in _stems(file) if folder / stem in recordings)
            words[next(titles, folder / file.stem)].append(file)
        else:
            recordings[folder / _VIEW.sub("", file.stem)].append(file)
    return recordings, words


def _holds_words(file: Path) -> bool:
    return file.suffix.lower() in _WORDS and not file.is_dir()


def _rank(file: Path) -> tuple[bool, int, bool, int]:
    """Zoom's captions (.cc) have no speakers, and its transcript has."""
    suffix = file.suffix.lower()
    order = (*RECORDING_SUFFIXES, *_WORDS, suffix).index(suffix)
    return _holds_words(file), order, file.stem.endswith(".cc"), len(file.stem)


def _stems(transcript: Path) -> Iterator[str]:
    """The names that its recording may have."""
    stem, tags = transcript.stem, 1
    while tags:
        yield _VIEW.sub("", stem)
        stem, tags = _TRANSCRIPT_TAG.subn("", stem)


def _media_named_by(table: Path) -> set[Path]:
    with suppress(InputError), collecting_notes():  # scoring it will tell both
        turns = read_corpus(table).utterances
        return {*map(_place, {file for turn in turns for file in turn.media_files})}
    return set()


def _distinct(namesakes: list[Path]) -> list[Path]:
    """Namesakes whose sound is equally long are one recording. The copy with a picture is kept."""
    if not namesakes[1:]:
        return namesakes
    probed, kept = [], []
    for file in namesakes:
        try:
            with collecting_notes():
                probed.append(Recording.probe(file))
        except InputError:
            kept.append(file)
    ends: list[float] = []
    for one in sorted(probed, key=lambda one: not one.picture_end):
        if not one.sound_end or all(abs(one.sound_end - end) > _CODEC_PADDING for end in ends):
            kept.append(one.path)
            ends.append(one.sound_end)
    return kept


def _with_speakers(inputs: list[Input], rttms: Sequence[Path], given: Path | None) -> list[Input]:
    """An RTTM file goes with its namesake, or else with each recording that it describes."""
    if given and len(inputs) == 1:
        return [replace(inputs[0], rttm=given)]
    described = {*read_rttm(given)} if given else set()
    titles = {_title(one.path) for one in inputs}
    namesakes = {_title(file): file for file in rttms}
    shared: dict[tuple[Path, str], Path] = {}
    for title, file in namesakes.items():
        with suppress(InputError):  # it is then noted as unused
            names = read_rttm(file)
            if title not in titles or len(names) > 1:
                shared |= {(title.parent, name): file for name in names}

    def rttm_of(path: Path) -> Path | None:
        place, key = _place(path), recording_key(path.stem)
        if key in described:
            return given
        above = (shared.get((folder, key)) for folder in place.parents)
        return namesakes.get(_title(path)) or next(filter(None, above), None)

    if rttms or given:
        inputs = [
            one if is_corpus(one.path) else replace(one, rttm=rttm_of(one.path)) for one in inputs
        ]
    used = {one.rttm for one in inputs}
    if given and given not in used:
        raise InputError(f"{given}: describes {some(sorted(described))}, and none of the inputs")
    if given and (others := [one.path.name for one in inputs if not one.rttm]):
        note(f"It does not describe {some(others)}.", given)
    _note_skipped({*rttms} - used, "describes none of the recordings")
    return inputs


def _note_skipped(files: Iterable[Path], why: str) -> None:
    if names := sorted(file.name for file in files):
        count = f" ({len(names):,} files)" if names[10:] else ""
        note(f"Skipped ({why}): {some(names, 10)}{count}")
