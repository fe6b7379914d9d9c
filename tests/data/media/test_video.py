import av
import numpy as np
import pytest

from unifast.data.conversation import Span
from unifast.data.media import video
from unifast.data.media.container import UnreadableMedia
from unifast.data.media.video import read_footage, read_frames

EIGHT_SECONDS = np.arange(200) / 25


@pytest.mark.parametrize(
    ("name", "codec", "keyframes"),
    [
        ("a.mp4", "libx264", 10),
        ("a.mkv", "libx264", 500),
        ("a.ts", "libx264", 12),
        ("a.avi", "mpeg4", 12),
        ("a.webm", "libvpx", 30),
    ],
)
def test_every_frame_is_found_at_its_time(write, numbered, name, codec, keyframes):
    path = write(name, frames=numbered(EIGHT_SECONDS), codec=codec, keyframes=keyframes)
    for numbers in (range(200), range(3, 200, 23), range(9, 200, 50)):
        spans = [Span(path, number / 25, (number + 1) / 25) for number in numbers]
        assert numbered.read(frame for (frame,) in read_frames(path, spans, 1)) == list(numbers)


def test_overlapping_spans_each_get_their_even_steps(write, numbered):
    path = write("a.mp4", frames=numbered(EIGHT_SECONDS))
    frames = read_frames(path, [Span(path, 0.02, 6.42), Span(path, 1.02, 1.66)], 4)
    assert list(map(numbered.read, frames)) == [[20, 60, 100, 140], [27, 31, 35, 39]]


def test_a_passage_is_of_frames_that_are_decoded_in_any_case(write, numbered, monkeypatch):
    path, decoded = write("a.mp4", frames=numbered(EIGHT_SECONDS), keyframes=500), []
    decode = video.decode
    monkeypatch.setattr(video, "decode", lambda *a: (decoded.append(f) or f for f in decode(*a)))
    ((_, footage),) = read_footage(path, [Span(path, 0.06, 8)], 1, passage=4)
    numbers = numbered.read(frame[..., None] for frame in footage.passage)
    assert numbers == list(range(52, 151, 2))
    np.testing.assert_allclose(footage.passage_times, np.divide(numbers, 25))
    assert len(decoded) < 80


def test_spans_inside_a_long_one_do_not_wait_for_it(write, numbered):
    path = write("a.mp4", frames=numbered(EIGHT_SECONDS))
    spans = [Span(path, 0, 8), Span(path, 1, 2), Span(path, 3, 4)]
    assert [number for number, _ in read_footage(path, spans, 2, passage=1)] == [1, 2, 0]


def test_only_the_way_from_the_last_keyframe_is_decoded(write, numbered, monkeypatch):
    path, decoded = write("a.mp4", frames=numbered(EIGHT_SECONDS)), []
    decode = video.decode
    monkeypatch.setattr(video, "decode", lambda *a: (decoded.append(f) or f for f in decode(*a)))
    list(read_frames(path, [Span(path, 7, 7.1)], 1))
    assert 0 < len(decoded) <= 10


def test_a_variable_frame_rate_shows_the_frame_then_on_screen(write, numbered):
    path = write("a.mkv", frames=numbered([0, 0.04, 0.08, 3, 3.04, 3.08, 6]))
    (frames,) = read_frames(path, [Span(path, 0, 6)], 3)
    assert numbered.read(frames) == [2, 3, 5]


def test_a_picture_that_starts_late_shows_nothing_before(write, numbered, tone):
    path = write("a.mkv", sound=tone(5), frames=numbered(3 + np.arange(50) / 25))
    before, after = read_frames(path, [Span(path, 0, 2), Span(path, 4, 4.04)], 1)
    assert (before, numbered.read(after)) == ([], [pytest.approx(25, abs=2)])


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_phone_video_is_turned_upright(write, numbered, quarters):
    stored = {time: np.rot90(frame, -quarters) for time, frame in numbered(range(6)).items()}
    path = write("a.mp4", frames=stored, rotation=90 * quarters)
    (frames,) = read_frames(path, [Span(path, 3, 4)], 1)
    assert (frames[0].shape, numbered.read(frames)) == ((32, 128, 3), [3])


@pytest.mark.parametrize("codec", ["libx264", "libvpx-vp9"])
@pytest.mark.parametrize("colours", [("ITU601", "MPEG"), ("ITU709", "MPEG"), ("ITU709", "JPEG")])
def test_colours_follow_the_files_matrix_and_range(tmp_path, codec, colours):
    skin, path = np.full((32, 32, 3), (225, 150, 40), np.uint8), tmp_path / "a.mkv"
    frame = av.VideoFrame.from_ndarray(skin, format="rgb24").reformat(
        format="yuv420p", dst_colorspace=colours[0], dst_color_range=colours[1]
    )
    with av.open(path, "w") as media:
        stream = media.add_stream(codec, 25, width=32, height=32)
        stream.codec_context.colorspace = frame.colorspace
        stream.codec_context.color_range = frame.color_range
        media.mux([*stream.encode(frame), *stream.encode()])
    ((picture,),) = read_frames(path, [Span(path)], 1)
    np.testing.assert_allclose(picture, skin.astype(int), atol=4)


def test_cover_art_is_no_picture(write, numbered, tone):
    path = write("a.mp3", sound=tone(1), frames=numbered([0]), codec="png", cover=True)
    assert list(read_frames(path, [Span(path)], 2)) == [[]]


def test_spans_before_one_past_the_end_are_still_read(write, numbered):
    path = write("a.mp4", frames=numbered(EIGHT_SECONDS))
    frames = read_frames(path, [Span(path, 7, 30), Span(path, 7.5, 8), Span(path, 20, 21)], 2)
    assert [len(next(frames)), len(next(frames))] == [2, 2]
    with pytest.raises(UnreadableMedia, match=r"ends at 8\.0 s"):
        next(frames)


def test_a_picture_over_the_limit_is_refused(write, numbered, monkeypatch):
    monkeypatch.setattr(video, "MOST_PIXELS", 4000)
    path = write("a.mp4", frames=numbered([0]))
    with pytest.raises(UnreadableMedia, match="128×32 picture"):
        next(read_frames(path, [Span(path)], 1))
