"""Finding faces, and following one through an utterance's frames."""

from collections.abc import Callable, Sequence
from functools import partial
from math import hypot
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

import cv2
import numpy as np

from unifast.data.arrays import Pixels
from unifast.data.errors import InputError

_SEARCH_SIDE = 320  # whole frames are searched at this many pixels on their shorter side
_FOLLOW_SIDE = 96  # and the surroundings of a known face at this many
_GLANCE_SIDE = 160  # and whole frames in a hurry at this many
_POSES = ("front", "front", "left", "right")
_FOLLOW_REACH = 2.2  # the side of those surroundings, in faces
_CROP_MARGIN = 1.1
_THUMBNAIL_SIDE = 128  # face corpora's crops are this small, and detectors often miss them
_FILLED = 0.7  # the share of a picture's side that a face takes when it is only a face
_MOST_CHANGE = 0.25  # in the surroundings' colours, from 0 to 1; more is another shot


class Face(NamedTuple):
    x: float  # of the centre
    y: float
    side: float

    def overlaps(self, other: "Face") -> bool:
        return hypot(self.x - other.x, self.y - other.y) < 0.6 * max(self.side, other.side)


Search = Callable[[Pixels], list[Face]]


class Sighting(NamedTuple):
    frame: int
    face: Face


class Detector(Protocol):
    brow_to_chin: ClassVar[float]  # as a share of the side of its faces

    def __call__(self, picture: Pixels) -> list[Face]: ...

    def guess(self, grey: Pixels, attempt: int) -> list[Face]:
        """What may be faces, by a quick and lax search. Each `attempt` may look for other poses."""


class CascadeDetector:
    """OpenCV's bundled cascades: frontal, then either profile. Nothing is downloaded."""

    brow_to_chin: ClassVar[float] = 1.0

    def __init__(self) -> None:
        folder = Path(cv2.__file__).parent / "data"
        self.frontal = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self.profile = cv2.CascadeClassifier(str(folder / "haarcascade_profileface.xml"))

    def __call__(self, picture: Pixels) -> list[Face]:
        grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
        return _run(self.frontal, grey) or self._profiles(grey) or _mirrored(self._profiles, grey)

    def guess(self, grey: Pixels, attempt: int) -> list[Face]:
        pose = _POSES[attempt % len(_POSES)]
        cascade = self.frontal if pose == "front" else self.profile

        def search(small: Pixels) -> list[Face]:
            # A cascade passes over whatever has little contrast.
            return _run(cascade, np.asarray(cv2.equalizeHist(small), np.uint8), neighbours=1)

        at_a_glance = partial(_at_size, search, _GLANCE_SIDE)
        return _mirrored(at_a_glance, grey) if pose == "right" else at_a_glance(grey)

    def _profiles(self, grey: Pixels) -> list[Face]:
        """This cascade is slow, so a glance first tells it which sizes to look for."""
        if min(grey.shape) <= _GLANCE_SIDE:
            return _run(self.profile, grey)
        likely = _at_size(partial(_run, self.profile, neighbours=1), _GLANCE_SIDE, grey)
        smallest = min((face.side for face in likely), default=None)
        return _run(self.profile, grey, smallest=round(smallest / 2)) if smallest else []


class YuNetDetector:
    brow_to_chin: ClassVar[float] = 0.9

    def __init__(self, model: Path) -> None:
        try:
            self.network = cv2.FaceDetectorYN.create(str(model), "", (320, 320))
        except cv2.error as error:
            raise InputError(f"{model}: not a YuNet model in ONNX format") from error

    def __call__(self, picture: Pixels) -> list[Face]:
        return self._run(cv2.COLOR_RGB2BGR, 0.8, picture)

    def guess(self, grey: Pixels, attempt: int) -> list[Face]:
        return _at_size(partial(self._run, cv2.COLOR_GRAY2BGR, 0.5), _GLANCE_SIDE, grey)

    def _run(self, conversion: int, threshold: float, picture: Pixels) -> list[Face]:
        self.network.setScoreThreshold(threshold)
        self.network.setInputSize((picture.shape[1], picture.shape[0]))
        _, rows = self.network.detect(cv2.cvtColor(picture, conversion))
        return [] if rows is None else [_face(*row[:4]) for row in rows]


def sight_faces(frames: Sequence[Pixels], detector: Detector) -> list[Sighting]:
    """The faces in the frame nearest the middle that shows any, the largest first."""
    for frame in sorted(range(len(frames)), key=lambda index: abs(index - len(frames) // 2)):
        if faces := _search(frames[frame], detector):
            return [Sighting(frame, face) for face in faces]
    return []


def crop_faces(
    frames: Sequence[Pixels], detector: Detector, size: int, sighting: Sighting | None = None
) -> list[Pixels]:
    """Square crops of one face: that of the `sighting`, or else the largest.

    From there it is looked for only near its last position. Frames without it are left out, and so
    are those where a cut has put someone else there.
    """
    if not (sighting := sighting or next(iter(sight_faces(frames, detector)), None)):
        return []
    anchor = sighting.frame
    found = {anchor: sighting.face}
    for onward in (range(anchor + 1, len(frames)), range(anchor - 1, -1, -1)):
        last = anchor
        for index in onward:
            face = _near(frames[index], found[last], detector)
            if face and _change(frames[last], found[last], frames[index], face) <= _MOST_CHANGE:
                found[index], last = face, index
    return [_square(frames[index], found[index], _CROP_MARGIN, size) for index in sorted(found)]


def crop_portrait(picture: Pixels, detector: Detector, size: int) -> list[Pixels]:
    """A still picture's largest face, or the whole picture if that is only a face already."""
    height, width = picture.shape[:2]
    whole = Face(width / 2, height / 2, max(height, width))
    if whole.side <= _THUMBNAIL_SIDE and min(height, width) >= _FILLED * whole.side:
        return [_square(picture, whole, 1, size)]
    if faces := _search(picture, detector):
        return [_square(picture, faces[0], _CROP_MARGIN, size)]
    # A detector needs room around a face.
    face = _near(picture, whole, detector)
    return [_square(picture, whole, 1, size)] if face and face.side >= _FILLED * whole.side else []


def confirm(frame: Pixels, face: Face, detector: Detector) -> Face | None:
    """The face that a closer look finds there."""
    found = _near(frame, face, detector)
    return found if found and found.overlaps(face) else None


def enlarged_in_grey(crop: Pixels, size: int) -> Pixels:
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    large = cv2.resize(grey, (size, size), interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.cvtColor(large, cv2.COLOR_GRAY2RGB), np.uint8)


def _search(frame: Pixels, detector: Detector) -> list[Face]:
    """The largest face first."""
    faces = _at_size(detector, _SEARCH_SIDE, frame)
    return sorted(faces, key=lambda face: (face.side, face), reverse=True)


def _run(
    cascade: cv2.CascadeClassifier, grey: Pixels, neighbours: int = 3, smallest: int = 0
) -> list[Face]:
    boxes = cascade.detectMultiScale(grey, 1.15, neighbours, minSize=(max(smallest, 24),) * 2)
    return [_face(*box) for box in boxes]


def _at_size(search: Search, side: int, picture: Pixels) -> list[Face]:
    """Searches the picture with at most `side` pixels on its shorter side."""
    height, width = picture.shape[:2]
    scale = min(1.0, side / min(height, width))
    faces = search(_resize(picture, round(width * scale), round(height * scale)))
    return [Face(*(value / scale for value in face)) for face in faces]


def _mirrored(search: Search, picture: Pixels) -> list[Face]:
    faces = search(np.ascontiguousarray(picture[:, ::-1]))
    return [face._replace(x=picture.shape[1] - face.x) for face in faces]


def _near(frame: Pixels, last: Face, detector: Detector) -> Face | None:
    centre, scale = _FOLLOW_SIDE / 2, last.side * _FOLLOW_REACH / _FOLLOW_SIDE
    faces = [
        Face(last.x + (x - centre) * scale, last.y + (y - centre) * scale, side * scale)
        for x, y, side in detector(_square(frame, last, _FOLLOW_REACH, _FOLLOW_SIDE))
    ]
    return min(faces, key=lambda face: hypot(face.x - last.x, face.y - last.y), default=None)


def _change(earlier: Pixels, earlier_face: Face, later: Pixels, later_face: Face) -> float:
    before, after = (
        cv2.calcHist(
            [_square(frame, face, _FOLLOW_REACH, 48)], [0, 1, 2], None, [8] * 3, [0, 256] * 3
        )
        for frame, face in ((earlier, earlier_face), (later, later_face))
    )
    return cv2.compareHist(before, after, cv2.HISTCMP_BHATTACHARYYA)


def _square(frame: Pixels, face: Face, margin: float, size: int) -> Pixels:
    side = max(1, round(face.side * margin))
    left, top = round(face.x - side / 2), round(face.y - side / 2)
    # Clipped indices repeat the edge where the square leaves the frame.
    rows = frame.take(np.arange(top, top + side), axis=0, mode="clip")
    return _resize(rows.take(np.arange(left, left + side), axis=1, mode="clip"), size, size)


def _resize(picture: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, (width, height), interpolation=method), np.uint8)


def _face(left: float, top: float, width: float, height: float) -> Face:
    return Face(float(left + width / 2), float(top + height / 2), float(max(width, height)))
