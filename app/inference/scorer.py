"""Scoring conversations with a trained model."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Self

from unifast.app.inference.inputs import Input
from unifast.app.inference.loading import load_parts
from unifast.app.inference.options import Options
from unifast.app.inference.reader import Reader, Reading
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Modality, Utterance
from unifast.data.errors import InputError, some
from unifast.data.turns import Turns
from unifast.models.encoders import ENCODERS, AnyEncoder
from unifast.models.encoders.base import Backend
from unifast.models.encoders.extraction import Known, extract
from unifast.models.encoders.features import absent, encode
from unifast.models.model import Model
from unifast.models.speech.transcription import Transcriber

log = logging.getLogger(__name__)

_NO_FACE_BRANCH = "This model has no face branch, so the picture was not used."


class Scorer:
    """Load once, then score any number of files. Nothing that it reads is stored."""

    def __init__(
        self,
        model: Model,
        backend: Backend,
        transcriber: Transcriber,
        speech_detector: Path | None = None,
    ) -> None:
        self.model = model
        self.card = model.card
        self._backend = backend
        self.reader = Reader(self.card.encoded, transcriber, speech_detector)
        self._encoders: dict[Modality, AnyEncoder] = {}

    @classmethod
    def load(
        cls,
        run: str | Path | None = None,
        device: str = "auto",
        *,
        encoders: Mapping[str, str | Path] | None = None,
        whisper: str | None = None,
        language: str = "en",
    ) -> Self:
        """A model folder, or else the starter. `encoders` names local copies, by modality."""
        return cls(*load_parts(run, device, encoders=encoders, whisper=whisper, language=language))

    def score(
        self,
        path: str | Path,
        *,
        transcript: str | Path | None = None,
        rttm: str | Path | None = None,
        features: Mapping[str, str | Path] | None = None,
        **options: object,
    ) -> Scores:
        """Score a recording, a transcript, a manifest or a corpus.

        Speakers that no transcript names come from `rttm` or, with `channels`, from the two sides
        of a stereo recording. `features` names a file for each external modality.
        """
        words, speakers = (Path(file) if file else None for file in (transcript, rttm))
        reading = Reading.of_input(Input(Path(path), words, speakers, features or {}))
        return self.score_reading(reading, Options.of(options, "score"))

    def score_reading(self, reading: Reading, options: Options | None = None) -> Scores:
        return self.score_finished(self.reader.finish(reading, options or Options()))

    def score_finished(self, reading: Reading, known: Known | None = None) -> Scores:
        _warn(reading.path, reading.notes)
        if (corpus := reading.corpus) is None:
            return Scores(list(self.card.labels), [], [*reading.notes], self.card.unsure_below)
        turns, notes = self.turns_of(corpus, self.card.widths, known=known)
        if "visual" not in self.card.widths and any(turn.video for turn in corpus.utterances):
            notes.append(_NO_FACE_BRANCH)
            _warn(corpus.path, [_NO_FACE_BRANCH])
        together = self._probabilities(turns)
        found = [name for index, name in enumerate(turns.features) if turns.present[:, index].any()]
        alone = {
            name: self._probabilities(turns.keeping([name])) if len(found) > 1 else together
            for name in found
        }
        spoken = ((talk, turn) for talk in corpus.conversations for turn in talk.utterances)
        utterances = [
            ScoredUtterance.of(
                talk.id,
                turn,
                together[row],
                {name: rows[row] for name, rows in alone.items() if rows[row]},
            )
            for row, (talk, turn) in enumerate(spoken)
        ]
        return Scores(
            list(self.card.labels), utterances, [*reading.notes, *notes], self.card.unsure_below
        )

    def encode_ahead(self, utterances: Sequence[Utterance], known: Known) -> None:
        """Add their features to `known`, which later calls then draw on."""
        for encoder in self._encoders_for(utterances, self.card.encoded).values():
            extract(encoder, utterances, known=known)

    def turns_of(
        self,
        corpus: Corpus,
        modalities: Collection[Modality],
        cache: FeatureCache | None = None,
        known: Known | None = None,
    ) -> tuple[Turns, list[str]]:
        """The corpus as the model's input, with only `modalities`, and notes on what is lacking."""
        self._check_ready_made(corpus)
        encoders = self._encoders_for(corpus.utterances, modalities)
        encoded = encode(corpus, modalities, encoders, cache, known)
        encoded.refuse_unreadable_modality()

        needed = [
            f"this model has no encoder for {name}; give it as --features {name}=FILE"
            for name in self.card.external
            if name in modalities and name not in corpus.features
        ]
        if not encoded.features:
            reason = needed[0] if needed else f"it reads only {some(modalities)}"
            raise InputError(f"{corpus.path}: has nothing that this model can use ({reason})")
        notes = [*(f"Scoring with one modality less: {why}." for why in needed), *encoded.notes]
        _warn(corpus.path, notes)

        found = {name: one for name, one in encoded.features.items() if one.present.any()}
        for name, one in found.items():
            if one.values.shape[1] != self.card.input_widths[name]:
                encoder = getattr(self.card.encoders, name).name
                raise InputError(f"{encoder}: not the {name} encoder this model was trained with")
        features = {
            name: found.get(name) or absent(len(corpus.utterances), width)
            for name, width in self.card.input_widths.items()
        }
        return Turns.of(corpus, features), notes

    def encoder(self, name: Modality) -> AnyEncoder:
        if name not in self._encoders:
            settings = self._backend.locate(getattr(self.card.encoders, name))
            self._encoders[name] = ENCODERS[name](settings, self._backend)
        return self._encoders[name]

    def warm_up(self) -> None:
        """Load the encoders now, and not when they are first needed."""
        for name in self.card.encoded:
            self.encoder(name).load()

    def _encoders_for(
        self, utterances: Sequence[Utterance], modalities: Collection[Modality]
    ) -> dict[Modality, AnyEncoder]:
        return {
            name: self.encoder(name)
            for name in self.card.encoded
            if name in modalities and any(turn.source(name) for turn in utterances)
        }

    def _probabilities(self, turns: Turns) -> list[dict[str, float]]:
        """Each turn's, by label; empty where it has no modality."""
        if not turns.usable.any():
            return [{} for _ in range(len(turns))]
        rows = zip(self.model.probabilities(turns).tolist(), turns.usable, strict=True)
        return [dict(zip(self.card.labels, row, strict=True)) if used else {} for row, used in rows]

    def _check_ready_made(self, corpus: Corpus) -> None:
        for name, features in corpus.features.items():
            width, expected = features.values.shape[1], self.card.widths.get(name)
            if expected and name not in self.card.external:
                raise InputError(
                    f"{features.origin}: this model computes {name} with its own encoder, "
                    "so it cannot take ready-made features for it"
                )
            if expected and width != expected:
                raise InputError(
                    f"{features.origin}: the {name} features have width {width}, "
                    f"and this model was trained on width {expected}"
                )


def _warn(path: Path, notes: Sequence[str]) -> None:
    for note in notes:
        log.warning("%s: %s", path, note)
