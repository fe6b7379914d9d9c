"""Keeping from a model what it was never taught, and saying what was left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from unifast.data.conversation import Corpus, Span
from unifast.data.errors import some
from unifast.data.languages import identify_languages, language_name
from unifast.data.notes import note, without_folders
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.audio import AudioEncoder
from unifast.models.encoders.base import Network, Piece
from unifast.models.encoders.features import Encoded
from unifast.models.model import Card
from unifast.models.speech.detection import speech_probability

# Silero's highest probability. Hiss and room noise stay under it, and whispers and sobs pass.
_LEAST_SPEECH = 0.25
_ENGLISH_CORPORA = {"iemocap", "meld"}
_CAUSES = {"audio": "No speech was heard in", "visual": "No speaking face was found in"}
_LISTED = 10


class SpeechEncoder(AudioEncoder):
    """`plain`, for which sound with no speech in it is absent."""

    def __init__(self, plain: AnyEncoder, detector: Path | None) -> None:
        super().__init__(plain.settings, plain.backend)
        self._plain, self._detector = plain, detector

    @cached_property
    def network(self) -> Network:
        return self._plain.network

    def cut_file(self, path: Path, spans: Sequence[Span]) -> Iterator[list[Piece]]:
        for pieces in super().cut_file(path, spans):
            yield [piece for piece in pieces if self._has_speech(piece)]

    def _has_speech(self, sound: Piece) -> bool:
        return speech_probability(sound, self._detector, _LEAST_SPEECH) >= _LEAST_SPEECH


def without_foreign_words(corpus: Corpus, card: Card) -> Corpus:
    """A model that does not say which languages it knows is given every word, with a note."""
    known, languages = languages_known(card), identify_languages(corpus)
    foreign = Counter(code for code in languages if code and code not in (known or ["en"]))
    if not foreign:
        return corpus
    names = some(language_name(code) for code, _ in foreign.most_common())
    if not known:
        note(
            f"Words in {names} were scored, but this model does not record which languages it "
            "was taught. If they were not among them, leave the words out of the modalities."
        )
        return corpus
    note(
        f"The words of {_share(foreign.total(), corpus)} are in {names}, so they are shown but "
        f"not scored: this model reads {some(map(language_name, known), 30)}."
    )
    hidden = {t.id for t, code in zip(corpus.utterances, languages, strict=True) if code in foreign}
    return corpus.map(lambda turn: replace(turn, text=None) if turn.id in hidden else turn)


def languages_known(card: Card) -> tuple[str, ...]:
    """A card of format 1 has none, but may name a corpus that is all in English."""
    corpus, words = str(card.trained_on.get("corpus")), str(card.trained_on.get("text"))
    is_english = corpus in _ENGLISH_CORPORA or words.startswith("GoEmotions")
    return card.languages or (("en",) if is_english else ())


def note_absences(corpus: Corpus, encoded: Encoded) -> None:
    """Why utterances that were given a modality ended without it."""
    unreadable = {(clip["id"], clip["modality"]) for clip in encoded.unreadable}
    for name, features in encoded.features.items():
        lacking = (corpus.utterances[row] for row in np.flatnonzero(~features.present))
        if name in corpus.features:
            cause, count = f"There are no {name} features for", sum(1 for _ in lacking)
        else:
            cause = _CAUSES.get(name, "No words were read in")
            count = sum(bool(t.source(name)) and (t.id, name) not in unreadable for t in lacking)
        if count:
            note(f"{cause} {_share(count, corpus)}.")
    causes = Counter(clip["cause"] for clip in encoded.unreadable)
    files = {file for turn in corpus.utterances for file in turn.media_files}
    for cause in list(causes)[:_LISTED]:
        note(f"Left out, as it cannot be read: {without_folders(cause, files)}")
    if len(causes) > _LISTED:
        note(f"{len(causes) - _LISTED:,} more clips cannot be read, and were left out.")


def _share(count: int, corpus: Corpus) -> str:
    total = len(corpus.utterances)
    return "the utterance" if total == 1 else f"{count:,} of {total:,} utterances"
