"""Real talking faces."""

import av
import cv2
import numpy as np
import pytest

from unifast.data.conversation import Span
from unifast.data.media.active_speaker import PASSAGE, find_speaker, speakers_crops
from unifast.data.media.audio import read_sound
from unifast.data.media.container import UnreadableMedia
from unifast.data.media.faces import CascadeDetector, crop_faces
from unifast.data.media.loudness import Loudness
from unifast.data.media.video import read_footage, read_frames

DETECTOR = CascadeDetector()
SECONDS = 1.8


@pytest.fixture(scope="module")
def actor(real_data):
    """The pictures, at 25 a second, and the sound of one sentence in two emotions."""

    def take(emotion):
        path = real_data / f"cremad/1001_DFA_{emotion}_XX.flv"
        with av.open(path) as media:
            frames = [f.to_ndarray(format="rgb24")[:, 100:380] for f in media.decode(video=0)]
        pictures = [frames[round(step * 1.2)] for step in range(round(SECONDS * 25))]
        return pictures, next(read_sound(path, [Span(path, 0, SECONDS)]))

    return {emotion: take(emotion) for emotion in ("ANG", "HAP")}


@pytest.fixture
def side_by_side(write):
    """The left face is the larger."""

    def file(left, right, sound):
        def both(large, small):
            small = np.pad(cv2.resize(small, (140, 180)), ((30, 30), (22, 22), (0, 0)))
            return np.hstack([cv2.resize(large, (184, 240)), small])

        frames = {n / 25: both(*pair) for n, pair in enumerate(zip(left, right, strict=True))}
        return write("two.mkv", sound=sound, frames=frames)

    return file


def chosen(path):
    """The side of the picture on which the speaker is."""
    ((_, footage),) = read_footage(path, [Span(path)], 4, PASSAGE)
    speaker = find_speaker(footage, DETECTOR, Loudness(path))
    return speaker and ("left" if speaker.face.x < footage.frames[0].shape[1] / 2 else "right")


def frozen(pictures):
    return pictures[:1] * len(pictures)


@pytest.mark.parametrize(("heard", "side"), [("ANG", "left"), ("HAP", "right")])
def test_of_two_who_talk_the_one_who_is_heard_is_chosen(actor, side_by_side, heard, side):
    assert chosen(side_by_side(actor["ANG"][0], actor["HAP"][0], actor[heard][1])) == side


def test_with_no_sound_the_mouth_that_moves_is_chosen(actor, side_by_side):
    assert chosen(side_by_side(frozen(actor["ANG"][0]), actor["HAP"][0], None)) == "right"


def test_if_nobody_speaks_the_face_is_absent_unless_its_half_is_known(actor, side_by_side):
    path = side_by_side(frozen(actor["ANG"][0]), frozen(actor["HAP"][0]), actor["HAP"][1])
    spans = [Span(path), Span(path, half="right")]
    assert list(map(len, speakers_crops(path, spans, DETECTOR, 2, 48))) == [0, 2]


def test_a_moment_is_too_short_to_choose_among_faces(real_data):
    path = real_data / "recordings/statement.mp4"
    spans = [Span(path, 0.2, 0.22), Span(path, 0.5, 0.9), Span(path, 1, 2)]
    assert list(map(len, speakers_crops(path, spans, DETECTOR, 2, 48))) == [0, 0, 2]


@pytest.mark.parametrize(
    "clip",  # in the second, one word is said by a smaller face, as far across as in the first
    ["recordings/statement.mp4", "meld/clips/dia29_utt4.mp4"],
)
def test_the_speaker_is_found_in_real_footage(real_data, clip):
    path = real_data / clip
    ((_, footage),) = read_footage(path, [Span(path)], 4, PASSAGE)
    speaker = find_speaker(footage, DETECTOR, Loudness(path))
    assert speaker.face.x / footage.frames[0].shape[1] == pytest.approx(0.63, abs=0.05)


@pytest.mark.parametrize("is_speaking", [True, False])
def test_a_face_that_is_alone_keeps_its_crops(actor, write, is_speaking):
    pictures, sound = actor["HAP"]
    frames = {n / 25: one for n, one in enumerate(pictures if is_speaking else frozen(pictures))}
    spans = [Span(path := write("one.mkv", sound=sound, frames=frames)), Span(path, 9, 10)]
    crops = speakers_crops(path, spans, DETECTOR, 3, 48)
    largest = crop_faces(next(read_frames(path, spans, 3)), DETECTOR, 48)
    assert len(largest) == 3
    np.testing.assert_array_equal(next(crops), largest)
    with pytest.raises(UnreadableMedia, match="before the span at 9"):
        next(crops)


def test_loudness_keeps_time_far_into_a_file_and_is_nothing_past_its_end(write, tone):
    sound = np.concatenate([0 * tone(9), tone(0.5, hertz=700), 0 * tone(0.5)])
    loudness = Loudness(write("a.mkv", sound=sound))
    assert (loudness.at(np.array([8.9, 9.1, 9.4, 9.6])) > 0.5).tolist() == [
        False,
        True,
        True,
        False,
    ]
    assert not loudness.at(np.array([20.0, 21.0])).any()
