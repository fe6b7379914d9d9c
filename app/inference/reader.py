"""From a file that a user names to the conversations in it, ready to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from unifast.app.inference.inputs import (
    Input,
    is_corpus,
    is_transcript,
    read_utterances,
    refuse_unscorable,
)
from unifast.app.inference.options import Options
from unifast.app.inference.segmentation import Found, add_speakers, align, find_utterances
from unifast.data.conversation import Conversation, Corpus, Modality, Utterance
from unifast.data.corpora import manifest, read_corpus
from unifast.data.errors import InputError
from unifast.data.feature_files import with_feature_files
from unifast.data.media.recording import Recording
from unifast.data.notes import collecting_notes, note
from unifast.data.settings import DataSettings
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speech.transcription import Transcriber

_EVERY_TURN = DataSettings(iemocap_context="all")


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
    def of_turns(cls, turns: Sequence[Mapping[str, object]]) -> Self:
        """One conversation in spoken order, each turn with its `text` and perhaps a `speaker`."""
        path = Path("request")
        spoken = [
            Utterance("", speaker=str(t.get("speaker") or "").strip() or None, text=str(t["text"]))
            for t in turns
        ]
        return cls(path, _conversation(path, spoken))

    @classmethod
    def of(cls, path: Path, turns: Sequence[Utterance], notes: Sequence[str] = ()) -> Self:
        return cls(path, _conversation(path, turns), notes)

    @property
    def utterances(self) -> Sequence[Utterance]:
        return self.corpus.utterances if self.corpus else ()


def _open(one: Input) -> tuple[Corpus | None, Recording | None]:
    path = one.path
    is_whole = is_corpus(path)
    if not (is_whole or is_transcript(path)):
        refuse_unscorable(path)
        recording = Recording.probe(path)
        words = read_utterances(one.transcript) if one.transcript else []
        return _conversation(path, words), recording
    if one.transcript:
        raise InputError(f"{path}: is not a recording, so it takes no transcript")
    if not is_whole:
        return _conversation(path, read_utterances(path)), None
    if one.rttm:
        raise InputError(f"{path}: names its own speakers, so it takes no RTTM file")
    if not one.is_upload:
        return read_corpus(path, _EVERY_TURN), None
    if not manifest.recognises(path):
        raise InputError(f"{path}: is neither a recording nor a transcript")
    return _without_media(read_corpus(path)), None


def _without_media(corpus: Corpus) -> Corpus:
    if any(turn.audio or turn.video for turn in corpus.utterances):
        note("The files that it names were not uploaded, so only its words count.", corpus.path)
    talks = tuple(
        replace(talk, utterances=tuple(replace(t, audio=None, video=None) for t in talk.utterances))
        for talk in corpus.conversations
    )
    return replace(corpus, conversations=talks)


def _conversation(path: Path, turns: Sequence[Utterance]) -> Corpus | None:
    """Turns in spoken order. They are named after `path`, which is not opened."""
    if not turns:
        return None
    name = path.stem.encode(errors="replace").decode()
    named = (replace(turn, id=f"{name}-{number}") for number, turn in enumerate(turns, start=1))
    return Corpus("conversation", path, (Conversation(name, tuple(named)),))


@dataclass(frozen=True)
class Reader:
    modalities: Sequence[Modality]  # those that the model has encoders for
    transcriber: Transcriber
    speech_detector: Path | None = None

    def finish(self, reading: Reading, options: Options) -> Reading:
        """The reading with its utterances placed in the recording, and its speakers named."""
        corpus, turns, notes = reading.corpus, reading.utterances, list(reading.notes)
        if options.channels and not reading.recording:
            raise InputError(f"{reading.path}: is not a recording, so it has no channels")
        if reading.recording:
            turns, heard = self.listen(reading.recording, turns, channels=options.channels)
            notes += heard
        if reading.speakers:
            turns = add_speakers(turns, reading.speakers)
        if reading.recording or reading.speakers:
            corpus = _conversation(reading.path, turns)
        return Reading(reading.path, corpus and with_feature_files(corpus, reading.features), notes)

    def listen(
        self, recording: Recording, words: Sequence[Utterance], *, channels: bool = False
    ) -> Found:
        """The recording's turns: those of `words`, or with none, those that are heard in it."""
        if channels and recording.channels != 2:
            raise InputError(
                f"{recording.path}: --channels needs two channels, and it has {recording.channels}"
            )
        if words:
            return align(recording, words, by_channel=channels)
        if not recording.sound_end and "visual" not in self.modalities:
            raise InputError(
                f"{recording.path}: has no sound, and this model has no face branch; "
                "give the words with --transcript"
            )
        transcriber = self.transcriber if "text" in self.modalities else None
        return find_utterances(
            recording, transcriber, by_channel=channels, detector=self.speech_detector
        )
