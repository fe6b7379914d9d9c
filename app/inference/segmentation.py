"""A recording as utterances, each of one speaker: from its transcript, or from its speech."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np

from unifast.app.inference.attribution import by_speaker
from unifast.app.inference.options import Options
from unifast.data.conversation import Span, Utterance
from unifast.data.errors import InputError
from unifast.data.media.audio import read_sound
from unifast.data.media.recording import CHANNELS, Channel, Recording
from unifast.data.notes import note
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speakers.diarization import Diarizer
from unifast.models.speech.detection import find_speech
from unifast.models.speech.transcription import Sentence, transcribe
from unifast.models.speech.whisper import Transcriber

_OVERRUN = 1.0  # seconds; a last subtitle often lingers
_SILENT_TURN = 4.0  # seconds of a video that has no sound
_SHORTEST_PART = 0.4  # seconds from which a voice can be known
_LOUDER = 1.5  # times the other channel's power
_NO_SPEECH = "No speech was found."


def segment(
    recording: Recording,
    words: Sequence[Utterance],
    options: Options,
    *,
    transcriber: Transcriber | None,
    detector: Path | None,
    diarizer: Diarizer,
    rttm: SpeakerTurns | None = None,
    cut: bool = True,
) -> list[Utterance]:
    """The turns of `words` or, with none, those that are heard, with their speakers and media.

    A name in the transcript comes first, then the channel, then `rttm`. Voices are told apart only
    if none of those names anyone. With `cut` false, the transcript's turns are kept whole.
    """
    refuse_overrun(recording, words)
    is_named = options.channels or rttm is not None or any(turn.speaker for turn in words)
    by_voice = options.speakers != "none" and not is_named
    count = options.speakers if isinstance(options.speakers, int) else None
    if count and is_named:
        note("The speakers are named already, so their count was not used.")

    turns = _aligned(recording, words, by_channel=options.channels)
    speech: list[Span] = []
    if recording.sound_end and (by_voice or not words):
        speech = find_speech(recording.path, by_channel=options.channels, detector=detector)
    sentences = [] if words else _sentences(recording, speech, transcriber, options.language)
    heard = [_utterance(sentence) for sentence in sentences]
    speakers = diarizer(_parted(speech, turns or heard), count) if by_voice else rttm
    if words:
        turns = add_speakers(turns, speakers, cut=cut) if speakers else turns
    else:
        for turn, sentence in zip(heard, sentences, strict=True):
            if speakers and not turn.speaker:
                turns += by_speaker(turn, speakers, sentence.words)
            else:
                turns.append(turn)
        if transcriber and speech and rttm is None:
            turns = _without_wordless_voices(turns)
    if by_voice and speakers:
        turns = _numbered(turns, count)
    return [_placed(turn, recording) for turn in turns]


def add_speakers(
    turns: Sequence[Utterance], speakers: SpeakerTurns, *, cut: bool = True
) -> list[Utterance]:
    """Fills in a transcript's unknown speakers, and cuts the turns in which they change."""
    filled: list[Utterance] = []
    for turn in turns:
        if turn.speaker:
            filled.append(turn)
            continue
        start = _start(turn, "the RTTM file")
        end = max(start, float(speakers.end.max())) if turn.end is None else turn.end
        parts = by_speaker(replace(turn, end=end), speakers) if cut else []
        filled += parts if parts[1:] else [replace(turn, speaker=speakers.main_speaker(start, end))]
    if len(filled) > len(turns):
        note(
            "Some of the transcript's turns were cut where the speaker changes. "
            "It has no times for single words, so the word at which each was cut is an estimate."
        )
    return filled


def refuse_overrun(recording: Recording, turns: Sequence[Utterance]) -> None:
    for turn in turns:
        if turn.start is not None and turn.start >= recording.length:
            raise InputError(
                f"{turn.place}: the transcript runs past its recording: "
                f"this turn starts at {turn.start:.1f} s, and {_ending(recording)}"
            )


def _ending(recording: Recording) -> str:
    return f"{recording.path.name} ends at {recording.length:.1f} s"


def _aligned(
    recording: Recording, turns: Sequence[Utterance], *, by_channel: bool
) -> list[Utterance]:
    """The transcript's turns, each with both times and, if one is louder, its channel."""
    if len(turns) == 1 and turns[0].start is None:
        turns = [replace(turns[0], start=0.0)]
    spans = [
        Span(
            recording.path,
            _start(turn, recording.path.name),
            round(recording.length, 3) if turn.end is None else turn.end,
        )
        for turn in turns
    ]
    if (last := max((span.end or 0 for span in spans), default=0)) > recording.length + _OVERRUN:
        note(f"The transcript runs past its recording, to {last:.1f} s; {_ending(recording)}.")
    if turns and not recording.sound_end:
        note("The recording has no sound.")
    louder = _louder_channels(recording, spans) if by_channel and turns else {}
    return [
        _at(turn, replace(span, half=louder.get(span)))
        for turn, span in zip(turns, spans, strict=True)
    ]


def _sentences(
    recording: Recording, speech: Sequence[Span], transcriber: Transcriber | None, language: str
) -> list[Sentence]:
    """The stretches of speech, cut into sentences if there is a `transcriber`."""
    if not recording.sound_end:
        note("The recording has no sound, so it was cut into even parts.")
        cuts = np.linspace(0, recording.length, ceil(recording.length / _SILENT_TURN) + 1).round(3)
        return [Sentence(Span(recording.path, *times), None) for times in pairwise(cuts.tolist())]
    if not speech:
        note(_NO_SPEECH)
    if transcriber:
        return transcribe(speech, transcriber, language)
    return [Sentence(span, None) for span in speech]


def _utterance(sentence: Sentence) -> Utterance:
    return _at(Utterance("", text=sentence.text, language=sentence.language), sentence.span)


def _without_wordless_voices(turns: Sequence[Utterance]) -> list[Utterance]:
    """A tune can pass for speech. A speaker may laugh or sigh, but says a word somewhere."""
    speaking = {turn.speaker for turn in turns if turn.text}
    kept = [turn for turn in turns if turn.speaker in speaking]
    if not kept:
        note(_NO_SPEECH)
    elif len(kept) < len(turns):
        note("Some sound held no words and was like no speaker's voice, so it was left out.")
    return kept


def _parted(speech: Sequence[Span], turns: Sequence[Utterance]) -> list[Span]:
    """The speech during `turns`, cut where one begins, as that is where speakers mostly change."""
    starts, ends = np.array([(turn.start, turn.end) for turn in turns]).reshape(-1, 2).T
    parts = []
    for span in speech:
        assert span.end is not None
        during = (starts < span.end) & (span.start < ends)
        cuts = [span.start]
        for start in np.sort(starts[during]).tolist():
            if cuts[-1] + _SHORTEST_PART <= start <= span.end - _SHORTEST_PART:
                cuts.append(start)
        if during.any():
            parts += [Span(span.path, *times) for times in pairwise([*cuts, span.end])]
    return parts


def _numbered(turns: Sequence[Utterance], count: int | None) -> list[Utterance]:
    """Voices are named in the order in which they first speak."""
    voices = dict.fromkeys(turn.speaker for turn in turns if turn.speaker)
    names = {voice: f"Speaker {number}" for number, voice in enumerate(voices, start=1)}
    if count and len(names) < count:
        note(f"Only {len(names)} of the {count} speakers could be told apart.")
    return [replace(turn, speaker=names.get(turn.speaker or "")) for turn in turns]


def _start(turn: Utterance, counterpart: str) -> float:
    if turn.start is None:
        raise InputError(
            f"{turn.place}: has no start and end, so it cannot be matched to {counterpart}; "
            "use a transcript with times, or score each file alone"
        )
    return turn.start


def _at(turn: Utterance, span: Span) -> Utterance:
    return replace(
        turn, speaker=turn.speaker or span.half, start=span.start, end=span.end, audio=span
    )


def _placed(turn: Utterance, recording: Recording) -> Utterance:
    """With the sound and the picture that the recording has at its times."""
    assert turn.audio is not None
    assert turn.start is not None
    span = replace(turn.audio, start=turn.start, end=turn.end)
    return replace(
        turn,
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
