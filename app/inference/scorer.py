"""Scoring conversations with a trained model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from unifast.app.inference.batch import Batch
from unifast.app.inference.encoding import Encoding
from unifast.app.inference.gathering import gather
from unifast.app.inference.inputs import Input, Inputs
from unifast.app.inference.loading import Runtime, load_runtime
from unifast.app.inference.memory import as_path, as_paths, as_wave_file
from unifast.app.inference.options import Options
from unifast.app.inference.reader import Reader, Reading
from unifast.app.inference.results import Probabilities, ScoredUtterance, Scores
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Modality
from unifast.data.errors import InputError, some
from unifast.data.notes import collecting_notes, note
from unifast.data.turns import Turns
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.extraction import Known
from unifast.models.exported.contents import is_exported
from unifast.models.folder import load_heads
from unifast.models.model import of_fold
from unifast.models.speakers.diarization import Diarizer

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from unifast.models.fusion.ensemble import Ensemble

Source = str | Path | Sequence[str | Path] | Sequence[Mapping[str, object]]


class Scorer:
    """Load once, then score any number of inputs. Nothing that it reads is stored."""

    def __init__(
        self, runtime: Runtime, speaker_model: str | Path | None = None, head: str | None = None
    ) -> None:
        self.runtime, self.model, self.card = runtime, runtime.model, runtime.model.card
        diarizer = Diarizer(speaker_model, runtime.speaker_network)
        if speaker_model:
            diarizer.load()  # so that a wrong file is refused before any work
        self.reader = Reader(runtime.transcriber, diarizer, runtime.speech_detector)
        self._encoding, self._head = Encoding(runtime), head

    @classmethod
    def load(
        cls,
        run: str | Path | None = None,
        device: str = "auto",
        *,
        speaker_model: str | Path | None = None,
        head: str | None = None,
        **runtime: Any,
    ) -> Self:
        """A run, an export, or else the starter. The other keywords are `load_runtime`'s."""
        return cls(load_runtime(run, device, head=head, **runtime), speaker_model, head)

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
        words = as_path(transcript, "transcript") if transcript else None
        speakers = as_path(rttm, "rttm") if rttm else None
        if not isinstance(features := features or {}, Mapping):
            raise InputError("features: expected a dict with a file for each modality")
        files = {name: as_path(file, "features") for name, file in features.items()}
        extras = {"by_modality": by_modality, "embeddings": embeddings}
        if sample_rate is not None:
            with as_wave_file(source, sample_rate) as file:
                inputs = gather([file], words, speakers, files)
                return self.score_inputs(inputs, chosen, **extras).without_media()
        if paths := as_paths(source):
            return self.score_inputs(gather(paths, words, speakers, files), chosen, **extras)
        if words or speakers:
            raise InputError("score: a list of turns takes no transcript and no RTTM file")
        reading = replace(Reading.of_turns(source, "turns"), features=files)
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
                with batch.sharing():
                    corpora = (one.corpus for one in group if one.corpus)
                    self._encoding.encode_ahead(corpora, modalities, known)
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
            return self._encoding.as_trained(corpus, modalities, cache), notes

    def encoder(self, name: Modality) -> AnyEncoder:
        return self._encoding.encoder(name)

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
            turns = self._encoding.screened(corpus, modalities, known)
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
        if is_exported(self.runtime.folder):
            note("An export gives features but no fused embeddings; load its run for those.")
            return {"features": features}
        fused = [
            heads.embeddings(of_fold(turns, self.card.tuned, fold, self.card.folds))
            for fold, heads in enumerate(self._torch_heads)
        ]
        embeddings = np.where(turns.usable[:, None], np.hstack(fused), np.nan)
        return {"features": features, "embeddings": embeddings}

    @cached_property
    def _torch_heads(self) -> list["Ensemble"]:
        """The runtime's own may be graphs, which give only logits."""
        return load_heads(self.runtime.folder, self.card, self._head)
