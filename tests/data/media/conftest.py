from fractions import Fraction

import av
import numpy as np
import pytest


@pytest.fixture
def tone():
    def samples(seconds, rate=16_000, hertz=440):
        return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)

    return samples


@pytest.fixture
def write(tmp_path):
    """Media as cameras and phones write it. `frames` maps seconds to pictures."""

    def file(
        name,
        *,
        sound=None,
        rate=16_000,
        layout="mono",
        sound_from=0,
        frames=None,
        codec="libx264",
        keyframes=10,
        rotation=0,
        cover=False,
        options=None,
    ):
        with av.open(tmp_path / name, "w", container_options=options or {}) as media:
            if sound is not None:
                kind = "flac" if name.endswith(".mkv") else media.default_audio_codec
                audio = media.add_stream(kind, rate, layout=layout)
            if frames:
                height, width, _ = next(iter(frames.values())).shape
                video = media.add_stream(codec, 25, width=width, height=height)
                video.codec_context.gop_size = keyframes
                if codec == "libx264":
                    video.codec_context.options = {
                        "x264-params": "scenecut=0:b-adapt=0:bframes=3:open-gop=1"
                    }
                if rotation:
                    video.set_display_rotation(rotation)
                if cover:
                    video.codec_context.pix_fmt = "rgb24"
                    video.disposition = av.stream.Disposition.attached_pic
                for time, picture in frames.items():
                    frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
                    frame.pts, frame.time_base = round(time * 25), Fraction(1, 25)
                    media.mux(video.encode(frame))
                media.mux(video.encode())
            if sound is not None:
                rows = np.atleast_2d(sound).astype(np.float32)
                samples = av.AudioFrame.from_ndarray(rows, format="fltp", layout=layout)
                samples.sample_rate, samples.time_base = rate, Fraction(1, rate)
                samples.pts = 0
                for packet in [*audio.encode(samples), *audio.encode()]:
                    packet.pts = packet.dts = packet.pts + round(sound_from / packet.time_base)
                    media.mux(packet)
        return tmp_path / name

    return file


@pytest.fixture
def numbered():
    """Frames at the given times, each of which shows its own number as eight bars."""

    class Numbered:
        def __call__(self, times):
            bits = np.unpackbits(np.arange(len(times), dtype=np.uint8)[:, None], axis=1)
            bars = np.repeat(bits * np.uint8(255), 16, axis=1)[:, None, :, None]
            return dict(zip(times, np.tile(bars, (1, 32, 1, 3)), strict=True))

        def read(self, frames):
            return [int(np.packbits(frame[16, 8::16, 0] > 127)[0]) for frame in frames]

    return Numbered()
