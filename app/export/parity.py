"""Whether a graph gives what torch gives, on the bundled conversation and drawn faces."""

from collections.abc import Mapping
from difflib import SequenceMatcher

import cv2
import numpy as np

from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.arrays import Floats
from unifast.data.conversation import Modality, Span
from unifast.data.media.audio import read_sound
from unifast.data.synthetic import MOODS, draw_face
from unifast.data.transcripts import read_transcript
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.encoders import AnyEncoder, build_encoder
from unifast.models.encoders.base import Backend, Piece
from unifast.models.encoders.extraction import encode_pieces
from unifast.models.exported.contents import Contents, Unexportable
from unifast.models.model import Card, Model
from unifast.models.speech.whisper import Transcriber

# Probabilities, absolute; features, relative to their length; and the share of words that differ.
TOLERANCES = {
    False: {"probabilities": 0.001, "features": 0.001, "transcript": 0.05},
    True: {"probabilities": 0.1, "features": 0.1, "transcript": 0.2},
}
_TURNS, _HEARD_SECONDS = 45, 12


def checked(contents: Contents, **differences: float) -> Contents:
    """`contents` with the differences on record, unless one is past its tolerance."""
    for name, difference in differences.items():
        if not difference <= (tolerance := TOLERANCES[contents.int8][name]):
            raise Unexportable(
                f"the graph differs from torch by {difference:.2g} in its {name}, past the "
                f"{tolerance} allowed" + " for int8" * contents.int8
            )
    return contents + Contents(parity=differences)


def feature_difference(ours: AnyEncoder, theirs: AnyEncoder, pieces: list[Piece]) -> float:
    found, expected = _features(ours, pieces), _features(theirs, pieces)
    return float(
        (np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)).max()
    )


def probability_difference(ours: tuple[Model, Backend], theirs: tuple[Model, Backend]) -> float:
    def probabilities(model: Model, backend: Backend) -> Floats:
        settings = model.card.encoders
        encoders = (build_encoder(m, getattr(settings, m), backend) for m in model.card.encoded)
        features = {one.modality: _features(one, sample_pieces(one)) for one in encoders}
        return model.probabilities(sample_turns(model.card, features))

    return float(np.abs(probabilities(*ours) - probabilities(*theirs)).max())


def transcript_difference(ours: Transcriber, theirs: Transcriber) -> float:
    (sound,) = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 0, _HEARD_SECONDS)])
    heard = [[word.text for word in next(one([sound], "en")).words] for one in (ours, theirs)]
    return 1 - SequenceMatcher(None, heard[0], heard[1]).ratio()


def sample_pieces(encoder: AnyEncoder) -> list[Piece]:
    if encoder.modality == "visual":
        random, size = np.random.default_rng(0), (encoder.settings.size,) * 2
        return [
            cv2.resize(draw_face(mood, random)[60:180, 30:150], size) for mood in MOODS.values()
        ]
    sources = [
        turn.source("text")
        if encoder.modality == "text"
        else Span(SAMPLE_RECORDING, turn.start or 0.0, turn.end)
        for turn in read_transcript(SAMPLE_TRANSCRIPT)
    ]
    return [cut[0] for _, cut in encoder.cut(sources) if isinstance(cut, list)]


def sample_turns(card: Card, encoded: Mapping[Modality, Floats]) -> Turns:
    """Two conversations with gaps, of the `encoded` rows in turn and random ones for the rest."""
    random, rows = np.random.default_rng(0), np.arange(_TURNS)
    features = {
        name: encoded[name].take(rows, axis=0, mode="wrap")
        if name in encoded
        else random.standard_normal((_TURNS, width), np.float32)
        for name, width in card.input_widths.items()
    }
    present = random.random((_TURNS, len(features))) < 0.6
    present[rows, rows % len(features)] = True
    speaker = random.integers(UNKNOWN, 2, _TURNS)
    return Turns(features, present, rows // 40, speaker, np.full(_TURNS, UNKNOWN))


def _features(encoder: AnyEncoder, pieces: list[Piece]) -> Floats:
    cuts: dict[str | Span, list[Piece]] = {
        str(index): [piece] for index, piece in enumerate(pieces)
    }
    return np.stack(list(encode_pieces(encoder, cuts).values()))
