"""A recording as utterances: from its transcript, or from the speech that is found in it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np

from unifast.data.conversation import Span, Utterance
from unifast.data.errors import InputError
from unifast.data.media.audio import read_sound
from unifast.data.media.recording import CHANNELS, Channel, Recording
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speech.detection import find_speech
from unifast.models.speech.transcription import Sentence, Transcriber, transcribe

_OVERRUN = 1.0  # seconds; a last subtitle often lingers
_SILENT_TURN = 4.0  # seconds of a video that has no sound
_LOUDER = 1.5  # times the other channel's power

Found = tuple[list[Utterance], list[str]]  # with notes for the user


def align(recording: Recording, turns: Sequence[Utterance], *, by_channel: bool = False) -> Found:
    """The transcript's turns, each with its stretch of the recording."""
    if len(turns) == 1 and turns[0].start is None:
        turns = [replace(turns[0], start=0.0, end=turns[0].end or round(recording.length, 3))]
    notes, spans = [], []
    for turn in turns:
        start, end = _times(turn, recording.path.name)
        ending = f"{recording.path.name} ends at {recording.length:.1f} s"
        if start >= recording.length:
            raise InputError(
                f"{turn.place}: the transcript runs past its recording: "
                f"this turn starts at {start:.1f} s, and {ending}"
            )
        if end > recording.length + _OVERRUN:
            notes = [f"The transcript runs past its recording, to {end:.1f} s; {ending}."]
        spans.append(Span(recording.path, start, end))
    if not recording.sound_end:
        notes.append("The recording has no sound.")
    if by_channel:
        louder = _louder_channels(recording, spans)
        spans = [replace(span, half=louder.get(span)) for span in spans]
    return [_placed(turn, span, recording) for turn, span in zip(turns, spans, strict=True)], notes


def find_utterances(
    recording: Recording,
    transcriber: Transcriber | None,
    *,
    by_channel: bool = False,
    detector: Path | None = None,
) -> Found:
    """The stretches of speech, cut into sentences if there is a `transcriber`."""
    if recording.sound_end:
        spans = find_speech(recording.path, by_channel=by_channel, detector=detector)
        notes = [] if spans else ["No speech was found."]
    else:
        cuts = np.linspace(0, recording.length, ceil(recording.length / _SILENT_TURN) + 1).round(3)
        spans = [Span(recording.path, *times) for times in pairwise(cuts.tolist())]
        notes, transcriber = ["The recording has no sound, so it was cut into even parts."], None
    sentences = (
        transcribe(spans, transcriber) if transcriber else [Sentence(s, None) for s in spans]
    )
    return [_placed(Utterance("", text=text), span, recording) for span, text in sentences], notes


def add_speakers(turns: Sequence[Utterance], speakers: SpeakerTurns) -> list[Utterance]:
    """Fills in the speakers that are unknown."""
    return [
        replace(turn, speaker=turn.speaker or speakers.main_speaker(*_times(turn, "the RTTM file")))
        for turn in turns
    ]


def _times(turn: Utterance, counterpart: str) -> tuple[float, float]:
    if turn.start is None or turn.end is None:
        raise InputError(
            f"{turn.place}: has no start and end, so it cannot be matched to {counterpart}; "
            "use a transcript with times, or score each file alone"
        )
    return turn.start, turn.end


def _placed(turn: Utterance, span: Span, recording: Recording) -> Utterance:
    return replace(
        turn,
        speaker=turn.speaker or span.half,
        start=span.start,
        end=span.end,
        audio=span if recording.sounds_in(span) else None,
        video=replace(span, half=None) if recording.shows_in(span) else None,
    )


def _louder_channels(recording: Recording, spans: Sequence[Span]) -> dict[Span, Channel]:
    heard = sorted(filter(recording.sounds_in, spans), key=lambda span: span.start)
    sides = [replace(span, half=channel) for span in heard for channel in CHANNELS]
    powers = [np.square(sound).sum() for sound in read_sound(recording.path, sides)]
    return {
        span: CHANNELS[pair.argmax()]
        for span, pair in zip(heard, np.reshape(powers, (-1, 2)), strict=True)
        if pair.max() > _LOUDER * pair.min()
    }
