"""Whether a face is speaking, by how its mouth moves with the sound.

A mouth opens as the voice grows louder. The evidence is a log-likelihood ratio, of the face being
the one that is heard against its being another.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Floats, Pixels
from unifast.data.media.faces import Face, Sighting
from unifast.data.media.loudness import Loudness

Values = NDArray[np.floating]

# A face is watched in a patch, which reaches below the detector's box to take in the chin.
_PATCH, _REACH, _DROP = 48, 1.2, 0.1  # pixels; faces; faces
_EYES, _FACE = np.s_[9:24, 12:36], np.s_[12:, 12:36]
_UPPER_LIP, _LOWER_LIP, _MOUTH = np.s_[23:29, 18:30], np.s_[32:39, 18:30], np.s_[26:39, 17:31]
_CONTRAST = 60  # optical flow is damped where there is little, so every patch is given this much
_SAME_SHOT = 0.6  # the least correlation of a patch with the last
_STRIDE = 10  # pixels of the patch; the furthest that a face moves between frames

_DARKNESS = 0.4  # the weight of the gap between the lips, beside their movement
# Lips move before the voice sounds, and many a file is out of step by tenths of a second.
_LAGS, _USUAL_LAG, _LAG_SPREAD = np.arange(-0.3, 0.51, 0.02), 0.05, 0.12  # seconds
_IN_STEP = 0.5  # a speaker's usual correlation
_LIVELY, _STILLNESS = 0.07, 2.0  # in faces a second; the evidence lost for each factor of e below
_FEWEST_STEPS = 6  # half a second; in less, a listener is as likely to seem in step


class Track(NamedTuple):
    faces: dict[int, Face]  # by frame
    evidence: float


def watch(
    frames: Sequence[Pixels], times: Sequence[float], sighting: Sighting, loudness: Loudness
) -> Track:
    """Follows a face both ways through close grey `frames`."""
    anchor, face = sighting
    before = list(_follow(frames[anchor::-1], face))[::-1]
    after = list(_follow(frames[anchor:], face))
    faces = [*(face for face, _ in before), face, *(face for face, _ in after)]
    steps = [*(-step for _, step in before), *(step for _, step in after)]
    first = anchor - len(before)
    watched = np.array(times[first : first + len(faces)])
    return Track(dict(enumerate(faces, first)), _evidence(np.array(steps), watched, loudness))


def _evidence(steps: Values, watched: Values, loudness: Loudness) -> float:
    """With no sound, only the mouth's movement counts."""
    if len(steps) < _FEWEST_STEPS:
        return -np.inf
    opening, darkening = steps.T
    # A turning head also shifts the lips, but steadily.
    liveliness = np.abs(np.diff(opening)).mean() / np.diff(watched).mean()
    evidence = _STILLNESS * float(np.log(np.clip(liveliness / _LIVELY, 1e-3, 1)))

    rises = np.diff(loudness.at(watched + _LAGS[:, None]))
    if not rises.any():
        return evidence
    correlations = _unit(rises) @ _unit(_unit(opening) + _DARKNESS * _unit(darkening))
    ratios = np.exp(len(steps) * _IN_STEP * (correlations - _IN_STEP / 2))
    prior = 1 / (1 + ((_LAGS - _USUAL_LAG) / _LAG_SPREAD) ** 2)
    return evidence + float(np.log(np.average(ratios, weights=prior)))


def _follow(frames: Sequence[Pixels], face: Face) -> Iterator[tuple[Face, Values]]:
    """At each frame until a cut: the face, and how far the lips part and their gap darkens."""
    for earlier, later in pairwise(frames):
        before = _patch(earlier, face)
        middle = before[_STRIDE:-_STRIDE, _STRIDE:-_STRIDE]
        matches = cv2.matchTemplate(_patch(later, face), middle, cv2.TM_CCOEFF_NORMED)
        _, best, _, corner = cv2.minMaxLoc(matches)
        if best < _SAME_SHOT:
            return
        after = _patch(later, face := _moved(face, [place - _STRIDE for place in corner]))
        gain = _CONTRAST / max(float(before[_FACE].std()), 3)
        flow = np.zeros((_PATCH, _PATCH, 2), np.float32)
        cv2.calcOpticalFlowFarneback(before * gain, after * gain, flow, 0.5, 1, 7, 2, 5, 1.1, 0)
        face = _moved(face, flow[_EYES].mean(axis=(0, 1)))
        parting = (flow[_LOWER_LIP][..., 1].mean() - flow[_UPPER_LIP][..., 1].mean()) / _PATCH
        yield face, np.array([parting * _REACH, _gap(before) - _gap(after)])


def _patch(frame: Pixels, face: Face) -> Floats:
    side = round(_REACH * face.side)
    square = cv2.getRectSubPix(frame, (side, side), (face.x, face.y + _DROP * face.side))
    # In two steps, as shrinking by a whole factor is much the fastest.
    double = cv2.resize(square, (2 * _PATCH, 2 * _PATCH))
    return cv2.resize(double, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA).astype(np.float32)


def _moved(face: Face, pixels: Sequence[float] | Floats) -> Face:
    scale = _REACH * face.side / _PATCH
    return Face(face.x + float(pixels[0]) * scale, face.y + float(pixels[1]) * scale, face.side)


def _gap(patch: Floats) -> float:
    """The brightness of the mouth's darkest row, against the face's."""
    return float(patch[_MOUTH].mean(axis=1).min() / (patch[_FACE].mean() + 1))


def _unit(rows: Values) -> Values:
    rows = rows - rows.mean(axis=-1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9))
