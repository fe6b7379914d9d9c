"""From windows' embeddings to speakers, and how many there are.

Windows are first merged into too many groups, by average linkage. Then the two most alike are
joined and every window is assigned afresh, until the rest are distinct voices.
"""

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Floats, Ints
from unifast.models.speakers.viterbi import best_path
from unifast.models.speakers.windows import Windows

_BLOCK, _GROUPS_A_BLOCK = 400, 40
_SAME_VOICE = 0.33
_FEWEST_SECONDS = 2.0
_CHANGE_IN_SPEECH, _CHANGE_AT_PAUSE = 0.15, 0.02


def cluster(windows: Windows, count: int | None = None) -> Ints:
    """Each window's speaker, from 0."""
    labels = _linked(windows.embeddings, np.ones(len(windows.embeddings)), 12)
    while labels.max() > 0:
        labels = _assigned(windows, labels)
        means = _means(windows.embeddings, labels)
        if len(means) <= (count or 1):
            break
        alike = means @ means.T - 2 * np.eye(len(means))
        one, other = np.unravel_index(alike.argmax(), alike.shape)
        if alike.max() < _SAME_VOICE and not count:
            seconds = np.bincount(labels) / 2
            if seconds.min() >= _FEWEST_SECONDS:
                break
            one = seconds.argmin()
            other = alike[one].argmax()
        labels = _compact(np.where(labels == one, other, labels))
    return labels


def _linked(points: Floats, sizes: NDArray[np.float64], count: int) -> Ints:
    """Average linkage down to `count` groups, of points that are each the mean of `sizes`."""
    if len(points) > max(_BLOCK, count):
        parts = np.array_split(np.arange(len(points)), -(-len(points) // _BLOCK))
        groups = np.concatenate(
            [rows[0] + _linked(points[rows], sizes[rows], _GROUPS_A_BLOCK) for rows in parts]
        )
        groups = _compact(groups)
        return _linked(_means(points, groups, sizes), np.bincount(groups, sizes) * 1.0, count)[groups]
    alike, sizes, labels = points @ points.T, sizes.copy(), np.arange(len(points))
    np.fill_diagonal(alike, -np.inf)
    for _ in range(len(points) - count):
        kept, gone = np.unravel_index(alike.argmax(), alike.shape)
        joined = np.average(alike[[kept, gone]], axis=0, weights=sizes[[kept, gone]])
        alike[kept] = alike[:, kept] = joined
        alike[gone] = alike[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
        labels[labels == gone] = kept
    return _compact(labels)


def _assigned(windows: Windows, labels: Ints) -> Ints:
    centroids = _means(windows.embeddings, labels)
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True)
    costs = np.where(np.diff(windows.stretch), _CHANGE_AT_PAUSE, _CHANGE_IN_SPEECH)
    return _compact(best_path(windows.embeddings @ centroids.T, costs))


def _means(points: Floats, labels: Ints, weights: NDArray[np.float64] | None = None) -> Floats:
    members = (labels == np.arange(labels.max() + 1)[:, None]) * (1 if weights is None else weights)
    means: Floats = (members / members.sum(axis=1, keepdims=True)).astype(np.float32) @ points
    return means


def _compact(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
