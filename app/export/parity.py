"""Whether an export gives what torch gives, on the bundled conversation and drawn faces."""

from collections.abc import Mapping
from difflib import SequenceMatcher

import cv2
import numpy as np

from unifast.app.inference.scorer import Scorer
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.arrays import Floats
from unifast.data.conversation import Modality, Span
from unifast.data.errors import InputError
from unifast.data.media.audio import read_sound
from unifast.data.synthetic import MOODS, draw_face
from unifast.data.transcripts import read_transcript
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.base import Piece
from unifast.models.encoders.extraction import encode_pieces
from unifast.models.exported.contents import Contents
from unifast.models.model import Card

# Probabilities, absolute; features, relative to their length; and the share of words that differ.
TOLERANCES = {
    False: {"probabilities": 0.001, "features": 0.001, "transcript": 0.05},
    True: {"probabilities": 0.1, "features": 0.1, "transcript": 0.2},
}
_TURNS, _HEARD_SECONDS = 45, 12


def check_parity(original: Scorer, exported: Scorer, contents: Contents) -> dict[str, float]:
    """The differences, unless one is past its tolerance."""
    card = exported.card
    pieces = {name: sample_pieces(original.encoder(name)) for name in contents.masks_padding}
    theirs, ours = (
        {name: _features(scorer.encoder(name), own) for name, own in pieces.items()}
        for scorer in (original, exported)
    )
    found = {
        "features": max((_relative(ours[name], theirs[name]) for name in pieces), default=0.0),
        "probabilities": max(
            float(np.abs(exported.model.probabilities(a) - original.model.probabilities(b)).max())
            for rows in (slice(None), slice(1))
            for a, b in [(sample_turns(card, ours)[rows], sample_turns(card, theirs)[rows])]
        ),
    }
    if contents.whisper:
        (sound,) = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 0, _HEARD_SECONDS)])
        heard = [
            [word.text for word in one.reader.transcriber(sound)] for one in (original, exported)
        ]
        found["transcript"] = 1 - SequenceMatcher(None, heard[0], heard[1]).ratio()

    for name, difference in found.items():
        if not difference <= (tolerance := TOLERANCES[contents.int8][name]):
            raise InputError(
                f"the export differs from torch by {difference:.2g} in its {name}, past the "
                f"{tolerance} allowed, so it was not kept" + "; try without --int8" * contents.int8
            )
    return found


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


def _relative(ours: Floats, theirs: Floats) -> float:
    return float((np.linalg.norm(ours - theirs, axis=1) / np.linalg.norm(theirs, axis=1)).max())
