"""What is timed: the bundled conversation over a 720p clip, repeated to any length."""

from dataclasses import replace
from fractions import Fraction
from itertools import cycle, islice
from math import ceil

import av
import numpy as np
from webvtt import Caption, WebVTT
from webvtt.models import Timestamp

from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.conversation import Span, Utterance
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.transcripts import read_transcript
from unifast.models.encoders import ENCODERS
from unifast.models.encoders.extraction import extract
from unifast.models.encoders.hub import pinned
from unifast.models.encoders.settings import Encoders
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.folder import save_model
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.heads import build_head
from unifast.models.fusion.settings import FusionSettings
from unifast.models.model import Card

FRAME_RATE = 25


def write_round(path, clip):
    """The conversation once, as H.264 and 48 kHz stereo AAC. Gives its length in seconds."""
    (sound,) = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING)])
    seconds = 8 * ceil(len(sound) / SAMPLE_RATE / 8)  # a whole number of frames in both streams
    sound = np.pad(sound, (0, seconds * SAMPLE_RATE - len(sound)))
    with av.open(clip) as source:
        shots = [f.reformat(1280, 720, "yuv420p") for f in islice(source.decode(video=0), 250)]
    with av.open(path, "w") as media:
        video = media.add_stream(
            "libx264", FRAME_RATE, {"preset": "veryfast"}, width=1280, height=720
        )
        audio = media.add_stream("aac", 48_000, layout="stereo")
        samples = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
        samples.sample_rate, samples.pts = SAMPLE_RATE, 0
        media.mux([*audio.encode(samples), *audio.encode()])
        for number, frame in zip(range(seconds * FRAME_RATE), cycle(shots + shots[::-1])):
            frame.pts, frame.time_base, frame.pict_type = number, Fraction(1, FRAME_RATE), 0
            media.mux(video.encode(frame))
        media.mux(video.encode())
    return seconds


def write_rounds(path, one_round, seconds, rounds):
    """A recording of that many rounds, and its transcript beside it."""
    with av.open(path, "w") as media:
        with av.open(one_round) as source:
            copies = [media.add_stream_from_template(stream) for stream in source.streams]
        for number in range(rounds):
            with av.open(one_round) as source:
                for packet in source.demux():
                    if packet.pts is not None and packet.pts >= 0:
                        shift = int(number * seconds / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = copies[packet.stream_index]
                        media.mux(packet)
    # Equal texts would be encoded only once, so each round has its own.
    turns = [
        replace(turn, start=turn.start + shift, end=turn.end + shift, text=f"{number}. {turn.text}")
        for number, shift in enumerate(range(0, rounds * seconds, seconds))
        for turn in read_transcript(SAMPLE_TRANSCRIPT)
    ]
    captions = [
        Caption(*(str(Timestamp.from_seconds(time)) for time in (turn.start, turn.end)), turn.text)
        for turn in turns
    ]
    WebVTT(captions=captions).save(str(path.with_suffix(".vtt")))


def write_three_modality_model(folder, recording):
    """The default encoders and head. It is untrained, which makes no difference to its speed."""
    span = Span(recording, 0, 3)
    turn = Utterance("1", text="Hello.", audio=span, video=span)
    settings = {name: pinned(encoder) for name, encoder in Encoders()}
    widths = {
        name: extract(ENCODERS[name](one, TorchBackend("cpu")), [turn]).features.values.shape[1]
        for name, one in settings.items()
    }
    card = Card(
        labels=tuple("abcdefg"),
        widths=widths,
        external=(),
        encoders=Encoders(**settings),
        fusion=FusionSettings(),
        trained_on={},
    )
    folder.mkdir(exist_ok=True)
    save_model(folder, card, [Ensemble([build_head(widths, len(card.labels), card.fusion)])])
