"""From a file that a user names to the conversations in it, ready to be scored."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from unifast.app.inference.inputs import RTTM, Input, is_corpus, is_transcript
from unifast.app.inference.memory import as_utterances
from unifast.app.inference.options import Options
from unifast.app.inference.segmentation import add_speakers, refuse_overrun, segment
from unifast.data import tables
from unifast.data.conversation import Conversation, Corpus, Modality, Utterance
from unifast.data.corpora import manifest, read_corpus
from unifast.data.errors import InputError
from unifast.data.feature_files import with_feature_files
from unifast.data.media.recording import Recording
from unifast.data.notes import collecting_notes, note, without_folders
from unifast.data.settings import DataSettings
from unifast.data.transcripts import read_transcript
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speakers.diarization import Diarizer
from unifast.models.speech.whisper import Transcriber

_EVERY_TURN = DataSettings(iemocap_context="all")
_LONGEST_CLIP = 30.0  # seconds that one turn with no times is taken to fill
_MAY_HOLD_ANYTHING = {".json", *tables.SUFFIXES}  # such as a call's metadata


@dataclass(frozen=True)
class Reading:
    """An input as far as it has been read.

    `of_input` is quick and runs no network. It leaves the `recording` and `speakers` for
    `Reader.finish`. `corpus` is None while there is no utterance.
    """

    path: Path
    corpus: Corpus | None
    notes: Sequence[str] = ()
    recording: Recording | None = None
    speakers: SpeakerTurns | None = None
    features: Mapping[str, str | Path] = field(default_factory=dict)

    @classmethod
    def of_input(cls, one: Input) -> Self:
        with collecting_notes() as notes:
            corpus, recording = _open(one)
            speakers = SpeakerTurns.read(one.rttm, one.path.stem) if one.rttm else None
        notes += corpus.notes if corpus else ()
        return cls(one.path, corpus, notes, recording, speakers, one.features)

    @classmethod
    def of_turns(cls, turns: object, name: str = "request") -> Self:
        """One conversation in spoken order, each turn a dict with its `text`."""
        with collecting_notes() as notes:
            spoken = as_utterances(turns)
        return cls(Path(name), _conversation(Path(name), spoken), notes)

    @property
    def utterances(self) -> Sequence[Utterance]:
        return self.corpus.utterances if self.corpus else ()

    @property
    def files(self) -> Iterator[Path]:
        """Those that a message about it may name."""
        yield self.path
        yield from map(Path, self.features.values())
        yield from (file for turn in self.utterances for file in turn.media_files)

    def check(self, options: Options, modalities: Collection[Modality]) -> None:
        """Refuses what `Reader.finish` could not do."""
        if not (recording := self.recording):
            if options.channels:
                raise InputError(f"{self.path}: is not a recording, so it has no channels")
            return
        if options.channels and recording.channels != 2:
            raise InputError(
                f"{self.path}: telling speakers by channel needs two channels, "
                f"and it has {recording.channels}"
            )
        if not (self.utterances or recording.sound_end or "visual" in modalities):
            raise InputError(
                f"{self.path}: has no sound, and no face is being read; give its transcript too"
            )
        refuse_overrun(recording, self.utterances)


def _open(one: Input) -> tuple[Corpus | None, Recording | None]:
    path = one.path
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    is_whole = is_corpus(path)
    if not (is_whole or is_transcript(path)):
        if path.is_dir():
            raise InputError(
                f"{path}: is a folder with no recording, transcript or manifest to score"
            )
        if path.suffix.lower() == RTTM:
            raise InputError(f"{path}: names only speakers; give its recording too")
        recording = Recording.probe(path)
        if one.transcript:
            return _conversation(path, read_transcript(one.transcript)), recording
        return _conversation(path, _sidecar_turns(recording, one.sidecars)), recording
    if one.transcript:
        raise InputError(f"{path}: is not a recording, so it takes no transcript")
    if not is_whole:
        return _conversation(path, read_transcript(path)), None
    if one.rttm:
        raise InputError(f"{path}: names its own speakers, so it takes no RTTM file")
    if not one.is_upload:
        return read_corpus(path, _EVERY_TURN), None
    if not manifest.recognises(path):
        raise InputError(f"{path}: is neither a recording nor a transcript")
    return _without_media(read_corpus(path)), None


def _sidecar_turns(recording: Recording, sidecars: Sequence[Path]) -> list[Utterance]:
    """The turns of the first that can be placed in the recording."""
    causes = []
    for file in sidecars:
        try:
            with collecting_notes() as remarks:
                turns = read_transcript(file)
        except InputError as error:
            if file.suffix.lower() not in _MAY_HOLD_ANYTHING:
                raise
            causes.append(f"Not used as its transcript: {without_folders(str(error), [file])}")
            continue
        is_clip = len(turns) == 1 and recording.length <= _LONGEST_CLIP
        if is_clip or all(turn.start is not None for turn in turns):
            kind = file.name.removeprefix(recording.path.stem)
            others = [f"Of its transcripts, only the {kind} was used."] if sidecars[1:] else []
            for text in (*others, *remarks):
                note(text)
            return turns
        causes.append(f"Its {file.suffix} transcript has no times, so it was not used.")
    for cause in causes:
        note(cause)
    return []


def _without_media(corpus: Corpus) -> Corpus:
    if any(turn.audio or turn.video for turn in corpus.utterances):
        note("The files that it names were not uploaded, so only its words count.", corpus.path)
    return corpus.map(lambda turn: replace(turn, audio=None, video=None))


def _conversation(path: Path, turns: Sequence[Utterance]) -> Corpus | None:
    """Turns in spoken order. They are named after `path`, which is not opened."""
    if not turns:
        return None
    name = path.stem.encode(errors="replace").decode()
    named = (replace(turn, id=f"{name}-{number}") for number, turn in enumerate(turns, start=1))
    return Corpus("conversation", path, (Conversation(name, tuple(named)),))


@dataclass(frozen=True)
class Reader:
    transcriber: Transcriber
    diarizer: Diarizer
    speech_detector: Path | None = None

    def finish(self, reading: Reading, options: Options, *, transcribes: bool = True) -> Reading:
        """The reading with its utterances placed in the recording, and its speakers named."""
        corpus, may_cut = reading.corpus, not reading.features  # which are matched to turns by id
        with collecting_notes() as notes:
            if reading.recording:
                turns = segment(
                    reading.recording,
                    reading.utterances,
                    options,
                    transcriber=self.transcriber if transcribes else None,
                    detector=self.speech_detector,
                    diarizer=self.diarizer,
                    rttm=reading.speakers,
                    cut=may_cut,
                )
                corpus = _conversation(reading.path, turns)
            elif reading.speakers:
                turns = add_speakers(reading.utterances, reading.speakers, cut=may_cut)
                corpus = _conversation(reading.path, turns)
            elif isinstance(options.speakers, int):
                note("Voices are told apart only in a recording, so their count was not used.")
            if corpus and options.language != "auto":
                corpus = corpus.map(lambda turn: replace(turn, language=options.language))
            corpus = corpus and with_feature_files(corpus, reading.features)
        return Reading(reading.path, corpus, [*reading.notes, *notes], features=reading.features)
