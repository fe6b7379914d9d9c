"""From a file that a user names to the conversations in it, ready to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from unifast.app.inference.inputs import (
    Input,
    is_corpus,
    is_transcript,
    read_utterances,
    refuse_unscorable,
)
from unifast.app.inference.segmentation import Found, add_speakers, align, find_utterances
from unifast.data.conversation import Conversation, Corpus, Modality, Utterance
from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError
from unifast.data.feature_files import with_feature_files
from unifast.data.media.recording import Recording
from unifast.data.settings import DataSettings
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speech.transcription import Transcriber

FeatureFiles = Mapping[str, str | Path] | None

_EVERY_TURN = DataSettings(iemocap_context="all")


@dataclass(frozen=True)
class Reading:
    """`corpus` is None for a recording in which nobody speaks."""

    path: Path
    corpus: Corpus | None
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        path: Path,
        turns: Sequence[Utterance],
        notes: Sequence[str] = (),
        features: FeatureFiles = None,
    ) -> Self:
        """Turns in spoken order. They are named after `path`, which is not opened."""
        if not turns:
            return cls(path, None, notes)
        name = path.stem.encode(errors="replace").decode()
        named = (replace(turn, id=f"{name}-{number}") for number, turn in enumerate(turns, start=1))
        corpus = Corpus("conversation", path, (Conversation(name, tuple(named)),))
        return cls(path, with_feature_files(corpus, features or {}), notes)

    @property
    def utterances(self) -> Sequence[Utterance]:
        return self.corpus.utterances if self.corpus else ()


@dataclass(frozen=True)
class Reader:
    modalities: Sequence[Modality]  # those that the model has encoders for
    transcriber: Transcriber
    speech_detector: Path | None = None

    def read(self, one: Input, *, channels: bool = False, features: FeatureFiles = None) -> Reading:
        path = one.path
        is_whole = is_corpus(path)
        is_recording = not (is_whole or is_transcript(path))
        if not is_recording and (one.transcript or channels):
            option = "--transcript" if one.transcript else "--channels"
            raise InputError(f"{path}: is not a recording, so it takes no {option}")
        if is_whole:
            if one.rttm:
                raise InputError(f"{path}: names its own speakers, so it takes no --rttm")
            return Reading(path, read_corpus(path, _EVERY_TURN, features))

        speakers = SpeakerTurns.read(one.rttm, path.stem) if one.rttm else None
        if is_recording:
            refuse_unscorable(path)
            recording = Recording.probe(path)
            words = read_utterances(one.transcript) if one.transcript else []
            turns, notes = self.listen(recording, words, channels=channels)
        else:
            turns, notes = read_utterances(path), []
        return Reading.of(
            path, add_speakers(turns, speakers) if speakers else turns, notes, features
        )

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
