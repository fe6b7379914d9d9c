import av
import numpy as np
import pytest

from unifast.data.conversation import Span
from unifast.data.media import audio
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.media.container import UnreadableMedia
from unifast.data.media.recording import Recording
from unifast.data.notes import collecting_notes


def whole(path, **options):
    (sound,) = read_sound(path, [Span(path, **options)])
    return sound


def pitch(sound):
    return np.abs(np.fft.rfft(sound)).argmax() * SAMPLE_RATE / len(sound)


@pytest.mark.parametrize(
    ("name", "rate", "layout", "channels"),
    [("a.wav", 8000, "mono", 1), ("a.flac", 44_100, "stereo", 2), ("a.m4a", 48_000, "5.1", 6)],
)
def test_any_rate_and_layout_gives_the_same_tone(write, tone, name, rate, layout, channels):
    path = write(name, sound=np.tile(tone(2, rate), (channels, 1)), rate=rate, layout=layout)
    sound = whole(path)
    assert len(sound) / SAMPLE_RATE == pytest.approx(2, abs=0.05)
    assert pitch(sound) == pytest.approx(440, abs=1)
    assert sound.std() == pytest.approx(0.5 / np.sqrt(2), rel=0.05)


def test_dialogue_in_the_centre_channel_is_heard(write, tone):
    channels = np.zeros((6, SAMPLE_RATE))
    channels[2] = tone(1)
    assert whole(write("a.flac", sound=channels, layout="5.1")).std() > 0.05


def test_each_stereo_channel_can_be_read_alone(write, tone):
    path = write("a.wav", sound=[tone(1, hertz=300), tone(1, hertz=900)], layout="stereo")
    left, right = read_sound(path, [Span(path, half="left"), Span(path, half="right")])
    assert (pitch(left), pitch(right)) == (300, 900)


def test_overlapping_spans_are_cuts_of_the_whole(write):
    path = write("a.wav", sound=np.random.default_rng(0).uniform(-0.5, 0.5, 3 * SAMPLE_RATE))
    times = [(0, 2.5), (0.3, 0.4), (1, 9), (2.9, 3)]
    cuts = read_sound(path, [Span(path, *pair) for pair in times])
    for (start, end), cut in zip(times, cuts, strict=True):
        expected = whole(path)[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        np.testing.assert_array_equal(cut, expected)


def test_sound_that_starts_late_keeps_its_place(write, tone, numbered):
    sound = whole(write("a.mkv", sound=tone(1), sound_from=2, frames=numbered(np.arange(75) / 25)))
    assert np.flatnonzero(np.abs(sound) > 0.1)[0] / SAMPLE_RATE == pytest.approx(2, abs=0.1)


def test_a_change_of_sample_rate_on_the_way_is_followed(write, tone, tmp_path):
    parts = [write(f"{rate}.aac", sound=tone(2, rate), rate=rate) for rate in (16_000, 48_000)]
    (tmp_path / "joined.aac").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert pitch(whole(tmp_path / "joined.aac", start=2.5, end=3.5)) == pytest.approx(440, abs=1)


def test_damage_in_the_middle_costs_only_that_moment(write, tone, caplog):
    path = write("a.m4a", sound=tone(6))
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 2000] = b"\xff" * 2000
    path.write_bytes(content)
    assert pitch(whole(path, start=4.9, end=5.9)) == pytest.approx(440, abs=1)
    assert "a.m4a: Some of its audio is damaged" in caplog.text


def test_a_span_is_heard_up_to_the_limit(write, tone, monkeypatch):
    monkeypatch.setattr(audio, "LONGEST_SPAN", 1)
    assert len(whole(write("a.wav", sound=tone(3)), start=0.5)) == SAMPLE_RATE


def test_a_silent_film_gives_no_samples(write, numbered):
    assert not len(whole(write("a.mp4", frames=numbered(range(2)))))


def test_a_span_past_the_end_is_refused(write, tone):
    with pytest.raises(UnreadableMedia, match=r"ends at 1\.0 s, before the span at 5\.0 s"):
        whole(write("a.wav", sound=tone(1)), start=5)


@pytest.fixture
def tracks(tmp_path):
    """A file with a track for each `(samples, language, is_default)`."""

    def file(*described):
        with av.open(tmp_path / "tracks.mkv", "w") as media:
            streams = [media.add_stream("flac", SAMPLE_RATE, layout="mono") for _ in described]
            for stream, (_, language, is_default) in zip(streams, described, strict=True):
                stream.metadata["language"] = language
                stream.disposition = av.stream.Disposition.default * is_default
            for stream, (sound, *_) in zip(streams, described, strict=True):
                frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], "flt", "mono")
                frame.sample_rate, frame.pts = SAMPLE_RATE, 0
                media.mux([*stream.encode(frame), *stream.encode()])
        return tmp_path / "tracks.mkv"

    return file


def test_each_microphones_track_is_heard_at_its_own_level(tracks, tone):
    first, second = tone(1, hertz=300), np.r_[0 * tone(1), tone(1.1, hertz=900)]
    path = tracks((first, "und", True), (second, "und", False), (first, "und", False))
    np.testing.assert_allclose(whole(path), np.r_[first, second[len(first) :]], atol=1e-3)
    with collecting_notes() as notes:
        assert Recording.probe(path).length == pytest.approx(2.1, abs=0.05)
    assert notes == ["tracks.mkv: Its 3 sound tracks were mixed."]


def test_of_two_languages_the_default_is_heard(tracks, tone):
    path = tracks((tone(1, hertz=300), "fre", False), (tone(1, hertz=900), "eng", True))
    np.testing.assert_allclose(whole(path), tone(1, hertz=900), atol=1e-3)
    with collecting_notes() as notes:
        Recording.probe(path)
    assert "Heard 1 of its 2 sound tracks" in notes[0]


@pytest.mark.parametrize("right", [-1, -0.7])
def test_channels_in_opposite_phase_do_not_cancel(write, tone, right):
    opposed = write("a.wav", sound=[tone(1), right * tone(1)], layout="stereo")
    plain = write("b.wav", sound=[tone(1), -right * tone(1)], layout="stereo")
    np.testing.assert_allclose(whole(opposed), whole(plain), atol=1e-4)


@pytest.mark.parametrize(
    ("suffix", "second"),
    [
        (".ogg", {}),
        (".ogg", {"rate": 48_000, "layout": "stereo"}),
        (".ts", {}),
        (".ts", {"options": {"mpegts_start_pid": "512"}}),
        (".ts", {"sound_from": 5000}),
        (".mpg", {}),
    ],
)
def test_recordings_joined_end_to_end_are_all_heard(write, tone, tmp_path, suffix, second):
    high = [tone(3, second.get("rate", 16_000), 900)] * (1 + ("layout" in second))
    low = write(f"a{suffix}", sound=tone(3, hertz=300)).read_bytes()
    path = tmp_path / f"joined{suffix}"
    path.write_bytes(low + write(f"b{suffix}", sound=high, **second).read_bytes() + low)
    assert Recording.probe(path).length == pytest.approx(9, abs=0.4)
    heard = read_sound(path, [Span(path, start, start + 1) for start in (1, 4, 7)])
    assert list(map(pitch, heard)) == [300, 900, 300]
