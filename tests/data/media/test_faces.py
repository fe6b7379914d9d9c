import cv2
import numpy as np
import pytest

from unifast.data.conversation import Span
from unifast.data.errors import InputError
from unifast.data.media.faces import CascadeDetector, YuNetDetector, crop_faces, crop_portrait
from unifast.data.media.video import read_frames, read_picture
from unifast.data.synthetic import MOODS, draw_face

DETECTOR = CascadeDetector()


def scene(*people):
    """Side by side, each given as a scale and whether they are the one in blue light."""
    picture = np.zeros((360, 270 * len(people), 3), np.uint8)
    for place, (scale, is_blue) in enumerate(people):
        face = draw_face(MOODS["neu"], np.random.default_rng(0))[..., :: -1 if is_blue else 1]
        face = cv2.resize(face, None, fx=scale, fy=scale)
        top, left = (360 - face.shape[0]) // 2, 270 * place + (270 - face.shape[1]) // 2
        picture[top : top + face.shape[0], left : left + face.shape[1]] = face
    return picture


def blue(frames):
    crops = crop_faces(frames, DETECTOR, 48)
    assert all(crop.shape == (48, 48, 3) for crop in crops)
    return [bool(crop[24, 24, 2] > crop[24, 24, 0]) for crop in crops]


@pytest.mark.parametrize("is_blue", [False, True])
def test_the_largest_face_is_taken(is_blue):
    assert blue([scene((0.9, not is_blue), (1.3, is_blue))]) == [is_blue]


def test_that_face_is_kept_when_another_grows_larger():
    near, far = scene((1.5, False), (1.2, True)), scene((0.8, False), (1.2, True))
    assert blue([near, far, near]) == [True] * 3


def test_someone_else_in_the_same_place_after_a_cut_is_left_out():
    one, other = scene((1.2, True)), scene((1.2, False))
    assert blue([other, one, one, other, one]) == [True] * 3


def test_frames_with_no_face_give_no_crops():
    empty = np.full((360, 270, 3), 90, np.uint8)
    assert blue([empty] * 3) == []
    assert blue([scene((1.2, True)), empty, empty]) == [True]


def test_a_picture_that_is_only_a_face_is_taken_whole(tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(48, 48), dtype=np.uint8)
    cv2.imwrite(tmp_path / "face.png", grey)
    (crop,) = crop_portrait(read_picture(tmp_path / "face.png"), DETECTOR, 48)
    np.testing.assert_array_equal(crop, np.dstack([grey] * 3))


def test_a_photograph_gives_its_face_or_none(tmp_path):
    cv2.imwrite(tmp_path / "two.jpg", scene((0.9, True), (1.3, False))[..., ::-1])
    (crop,) = crop_portrait(read_picture(tmp_path / "two.jpg"), DETECTOR, 48)
    assert crop[24, 24, 0] > crop[24, 24, 2]
    assert crop_portrait(np.full((300, 300, 3), 90, np.uint8), DETECTOR, 48) == []


def test_a_wrong_detector_file_is_named(tmp_path):
    (tmp_path / "a.onnx").write_text("no network")
    with pytest.raises(InputError, match="not a YuNet model"):
        YuNetDetector(tmp_path / "a.onnx")


@pytest.mark.parametrize(
    ("clip", "kept"),
    [("recordings/statement.mp4", 6), ("meld/clips/dia110_utt8.mp4", 4)],  # the second has a cut
)
def test_one_real_face_is_followed(real_data, clip, kept):
    (frames,) = read_frames(real_data / clip, [Span(real_data / clip)], 6)
    assert len(crop_faces(frames, DETECTOR, 48)) == kept
