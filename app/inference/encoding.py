"""From a corpus to the input of a model's heads."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from unifast.app.inference.loading import Runtime
from unifast.app.inference.screening import SpeechEncoder, note_absences, without_foreign_words
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Modality, Utterance
from unifast.data.errors import InputError, some
from unifast.data.notes import collecting_notes, note
from unifast.data.turns import Turns
from unifast.models.encoders import AnyEncoder, build_encoder
from unifast.models.encoders.extraction import Known, extract
from unifast.models.encoders.features import Encoded, absent, encode


class Encoding:
    def __init__(self, runtime: Runtime) -> None:
        self.card, self._runtime = runtime.model.card, runtime
        self._encoders: dict[Modality, AnyEncoder] = {}

    def encoder(self, name: Modality) -> AnyEncoder:
        if name not in self._encoders:
            settings = getattr(self.card.encoders, name)
            self._encoders[name] = build_encoder(name, settings, self._runtime.backend)
        return self._encoders[name]

    def as_trained(
        self, corpus: Corpus, modalities: Collection[Modality], cache: FeatureCache | None
    ) -> Turns:
        self._check_features(corpus, modalities)
        encoders = {name: self.encoder(name) for name in self._given(corpus.utterances, modalities)}
        encoded = encode(corpus, modalities, encoders, cache)
        for text in encoded.notes:
            note(text)
        return self._as_turns(corpus, encoded)

    def screened(self, corpus: Corpus, modalities: Sequence[Modality], known: Known) -> Turns:
        """Without what the model was not taught: other languages, and sound that is no speech."""
        self._check_features(corpus, modalities)
        if "visual" not in self.card.widths and any(turn.video for turn in corpus.utterances):
            note("This model has no face branch, so the picture was not used.")
        corpus = self._readable(corpus, modalities)
        encoders = self._screening_encoders(corpus.utterances, modalities)
        encoded = encode(corpus, modalities, encoders, None, known)
        note_absences(corpus, encoded)
        return self._as_turns(corpus, encoded)

    def encode_ahead(
        self, corpora: Iterable[Corpus], modalities: Sequence[Modality], known: Known
    ) -> None:
        """Adds their features to `known`, which later calls then draw on."""
        with collecting_notes():  # each corpus gets its own later
            readable = [self._readable(corpus, modalities) for corpus in corpora]
        utterances = [turn for corpus in readable for turn in corpus.utterances]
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
        return SpeechEncoder(self.encoder("audio"), self._runtime.speech_detector)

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
