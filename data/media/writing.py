"""Writing sound and pictures to a file, for made-up data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av

from unifast.data.arrays import Floats, Pixels
from unifast.data.media.audio import SAMPLE_RATE


def write_media(
    path: Path, *, sound: Floats | None = None, frames: Sequence[Pixels] = (), rate: int = 25
) -> None:
    """16 kHz mono `sound` and RGB `frames`, in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, av.open(file, "w") as media:
        packets: list[av.Packet[Any]] = []
        if frames:
            height, width, _ = frames[0].shape
            video = media.add_stream("mpeg4", rate, width=width, height=height, bit_rate=2_000_000)
            for picture in frames:
                packets += video.encode(av.VideoFrame.from_ndarray(picture, format="rgb24"))
            packets += video.encode()
        if sound is not None:
            audio = media.add_stream(media.default_audio_codec, SAMPLE_RATE, layout="mono")
            assert isinstance(audio, av.AudioStream)
            samples = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
            samples.sample_rate, samples.pts = SAMPLE_RATE, 0
            packets += [*audio.encode(samples), *audio.encode()]
        media.mux(packets)
