"""Scoring conversations with a trained model."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from unifast.app.inference.batch import Batch
from unifast.app.inference.inputs import Input, Inputs, gather
from unifast.app.inference.loading import Runtime, load_runtime
from unifast.app.inference.memory import as_paths, as_wave_file
from unifast.app.inference.options import Options
from unifast.app.inference.reader import Reader, Reading
from unifast.app.inference.results import Probabilities, ScoredUtterance, Scores
from unifast.app.inference.screening import SpeechEncoder, note_absences, without_foreign_words
from unifast.data.arrays import Floats
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Modality, Utterance
from unifast.data.errors import InputError, some
from unifast.data.notes import collecting_notes, note
from unifast.data.turns import Turns
from unifast.models.encoders import AnyEncoder, build_encoder
from unifast.models.encoders.extraction import Known, extract
from unifast.models.encoders.features import Encoded, absent, encode
from unifast.models.speakers.diarization import Diarizer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Source = str | Path | Sequence[str | Path] | Sequence[Mapping[str, object]]


class Scorer:
    """Load once, then score any number of inputs. Nothing that it reads is stored."""

    def __init__(self, runtime: Runtime, speaker_model: str | Path | None = None) -> None:
        self.runtime, self.model, self.card = runtime, runtime.model, runtime.model.card
        diarizer = Diarizer(speaker_model, runtime.speaker_network)
        if speaker_model:
            diarizer.load()  # so that a wrong file is refused before any work
        self.reader = Reader(runtime.transcriber, diarizer, runtime.speech_detector)
        self._encoders: dict[Modality, AnyEncoder] = {}

    @classmethod
    def load(
        cls,
        run: str | Path | None = None,
        device: str = "auto",
        *,
        speaker_model: str | Path | None = None,
        **runtime: Any,
    ) -> Self:
        """A run, an export, or else the starter. The other keywords are `load_runtime`'s."""
        return cls(load_runtime(run, device, **runtime), speaker_model)

    def score(
        self,
        source: "Source | ArrayLike",
        *,
        transcript: str | Path | None = None,
        rttm: str | Path | None = None,
        features: Mapping[str, str | Path] | None = None,
        sample_rate: int | None = None,
        by_modality: bool = True,
        embeddings: bool = False,
        **options: object,
    ) -> Scores:
        """Score files and folders, a list of turns, or an array of samples at `sample_rate`.

        `features` names a file for each external modality. `by_modality` adds what each modality
        says alone, and `embeddings` the features and fused states. The rest are `Options`.
        """
        chosen = Options.of(options, "score")
        extras = {"by_modality": by_modality, "embeddings": embeddings}
        if sample_rate is not None:
            with as_wave_file(source, sample_rate) as file:
                inputs = gather([file], transcript, rttm, features)
                return self.score_inputs(inputs, chosen, **extras).without_media()
        if paths := as_paths(source):
            return self.score_inputs(gather(paths, transcript, rttm, features), chosen, **extras)
        if transcript or rttm:
            raise InputError("score: a list of turns takes no transcript and no RTTM file")
        reading = replace(Reading.of_turns(source, "turns"), features=features or {})
        return self.score_reading(reading, chosen, **extras)

    def score_inputs(self, inputs: Inputs, options: Options, **extras: bool) -> Scores:
        """Short inputs share the encoders' batches, and a bad one costs only itself."""
        modalities = self._chosen(options)
        batch = Batch(inputs)

        def read(one: Input) -> Reading:
            return self._finish(Reading.of_input(one), options)

        for group in batch.groups(read):
            known: Known = {}
            if len(group) > 1:
                with suppress(InputError):  # it comes again below, for the inputs that it concerns
                    self._encode_ahead(group, modalities, known)
            for reading in group:
                with batch.trying(reading.path, reading.files):
                    batch.add(reading.path, self._score(reading, modalities, known, **extras))
        return batch.joined()

    def score_reading(
        self, reading: Reading, options: Options | None = None, **extras: bool
    ) -> Scores:
        options = options or Options()
        return self._score(self._finish(reading, options), self._chosen(options), {}, **extras)

    def check(self, reading: Reading, options: Options) -> None:
        """Refuses what can be refused with no network run."""
        reading.check(options, self._chosen(options))

    def turns_of(
        self, corpus: Corpus, modalities: Collection[Modality], cache: FeatureCache | None = None
    ) -> tuple[Turns, list[str]]:
        """The corpus as training reads it, with only `modalities`, and notes on what is lacking."""
        with collecting_notes() as notes:
            self._check_features(corpus, modalities)
        encoders = {name: self.encoder(name) for name in self._given(corpus.utterances, modalities)}
        encoded = encode(corpus, modalities, encoders, cache)
        return self._as_turns(corpus, encoded), [*notes, *encoded.notes]

    def encoder(self, name: Modality) -> AnyEncoder:
        if name not in self._encoders:
            settings = getattr(self.card.encoders, name)
            self._encoders[name] = build_encoder(name, settings, self.runtime.backend)
        return self._encoders[name]

    def warm_up(self) -> None:
        """Load the encoders now, and not when they are first needed."""
        for name in self.card.encoded:
            self.encoder(name).load()

    def _chosen(self, options: Options) -> list[Modality]:
        if lacking := [name for name in options.modalities or () if name not in self.card.widths]:
            raise InputError(
                f"modalities: the model has {some(self.card.widths)}, not {lacking[0]}"
            )
        return [name for name in self.card.widths if name in (options.modalities or [name])]

    def _finish(self, reading: Reading, options: Options) -> Reading:
        self.check(reading, options)
        reads_words = "text" in self._chosen(options) and "text" in self.card.encoded
        return self.reader.finish(reading, options, transcribes=reads_words)

    def _score(
        self,
        reading: Reading,
        modalities: Sequence[Modality],
        known: Known,
        *,
        by_modality: bool = True,
        embeddings: bool = False,
    ) -> Scores:
        labels, threshold = list(self.card.labels), self.card.unsure_below
        scores = Scores(labels, [], [*reading.notes], threshold, self.runtime.description)
        if (corpus := reading.corpus) is None:
            return scores
        with collecting_notes() as notes:
            turns = self._screened_turns(corpus, modalities, known)
            vectors = self._vectors(turns) if embeddings else {}
        together = self._probabilities(turns)
        present = dict(zip(turns.features, turns.present.T, strict=True))
        found = [name for name, rows in present.items() if rows.any()]
        alone = {
            name: self._probabilities(turns.keeping([name])) if len(found) > 1 else together
            for name in found
            if by_modality
        }
        spoken = ((talk, turn) for talk in corpus.conversations for turn in talk.utterances)
        utterances = [
            ScoredUtterance.of(
                talk.id,
                turn,
                together[row],
                {name: rows[row] for name, rows in alone.items() if rows[row]},
                [name for name in found if present[name][row]],
                threshold,
            )
            for row, (talk, turn) in enumerate(spoken)
        ]
        notes = [*dict.fromkeys([*reading.notes, *notes])]
        return replace(scores, utterances=utterances, notes=notes, **vectors)

    def _screened_turns(
        self, corpus: Corpus, modalities: Sequence[Modality], known: Known
    ) -> Turns:
        """Without what the model was not taught: other languages, and sound that is no speech."""
        self._check_features(corpus, modalities)
        if "visual" not in self.card.widths and any(turn.video for turn in corpus.utterances):
            note("This model has no face branch, so the picture was not used.")
        corpus = self._readable(corpus, modalities)
        encoders = self._screening_encoders(corpus.utterances, modalities)
        encoded = encode(corpus, modalities, encoders, None, known)
        note_absences(corpus, encoded)
        return self._as_turns(corpus, encoded)

    def _encode_ahead(
        self, readings: Sequence[Reading], modalities: Sequence[Modality], known: Known
    ) -> None:
        """Adds their features to `known`, which later calls then draw on."""
        with collecting_notes():  # each reading gets its own later
            corpora = [self._readable(one.corpus, modalities) for one in readings if one.corpus]
        utterances = [turn for corpus in corpora for turn in corpus.utterances]
        for encoder in self._screening_encoders(utterances, modalities).values():
            extract(encoder, utterances, known=known)

    def _readable(self, corpus: Corpus, modalities: Collection[Modality]) -> Corpus:
        reads_words = "text" in self._given(corpus.utterances, modalities)
        return without_foreign_words(corpus, self.card) if reads_words else corpus

    def _screening_encoders(
        self, utterances: Sequence[Utterance], modalities: Collection[Modality]
    ) -> dict[Modality, AnyEncoder]:
        return {
            name: self._speech_encoder if name == "audio" else self.encoder(name)
            for name in self._given(utterances, modalities)
        }

    @cached_property
    def _speech_encoder(self) -> AnyEncoder:
        return SpeechEncoder(self.encoder("audio"), self.runtime.speech_detector)

    def _given(
        self, utterances: Sequence[Utterance], modalities: Collection[Modality]
    ) -> list[Modality]:
        """Those of `modalities` that the model has an encoder for, and some utterance has."""
        wanted = (name for name in self.card.encoded if name in modalities)
        return [name for name in wanted if any(turn.source(name) for turn in utterances)]

    def _as_turns(self, corpus: Corpus, encoded: Encoded) -> Turns:
        encoded.refuse_unreadable_modality()
        found = {name: one for name, one in encoded.features.items() if one.present.any()}
        for name, one in found.items():
            if one.values.shape[1] != self.card.input_widths[name]:
                encoder = getattr(self.card.encoders, name).name
                raise InputError(f"{encoder}: not the {name} encoder this model was trained with")
        features = {
            name: found.get(name) or absent(len(corpus.utterances), width)
            for name, width in self.card.input_widths.items()
        }
        return Turns.of(corpus, features)

    def _check_features(self, corpus: Corpus, modalities: Collection[Modality]) -> None:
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
        needed = [
            f"this model has no encoder for {name}, and needs it as a file of ready-made features"
            for name in self.card.external
            if name in modalities and name not in corpus.features
        ]
        if not ({*corpus.features} & {*modalities} or self._given(corpus.utterances, modalities)):
            reason = needed[0] if needed else f"it reads only {some(modalities)}"
            raise InputError(f"{corpus.path}: has nothing that this model can use ({reason})")
        for why in needed:
            note(f"Scoring with one modality less: {why}.")

    def _probabilities(self, turns: Turns) -> list[Probabilities]:
        """Each turn's, by label; empty where it has no modality."""
        if not turns.usable.any():
            return [{} for _ in range(len(turns))]
        rows = zip(self.model.probabilities(turns).tolist(), turns.usable, strict=True)
        return [dict(zip(self.card.labels, row, strict=True)) if used else {} for row, used in rows]

    def _vectors(self, turns: Turns) -> dict[str, Any]:
        """`Scores.features` and `Scores.embeddings`, with NaN for what is absent."""
        pairs = zip(turns.features.items(), turns.present.T, strict=True)
        features = {name: np.where(rows[:, None], values, np.nan) for (name, values), rows in pairs}
        fused: Floats = np.where(turns.usable[:, None], self.model.embeddings(turns), np.nan)
        return {"features": features, "embeddings": fused}
