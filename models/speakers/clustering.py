"""From windows' embeddings to speakers, and how many there are.

Windows are merged into too many groups by Ward's method on the sphere. Then two groups that are one
voice are joined and every window is assigned afresh, until all the groups are distinct voices.
"""

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Floats, Ints, Mask
from unifast.models.speakers.viterbi import best_path
from unifast.models.speakers.windows import HOP, WINDOW, Windows

Matrix = NDArray[np.float64]

_FIRST_GROUPS = 24  # so no more speakers than this are found unless their count is given
_BLOCK = 10  # times as many points as groups are merged at once, which keeps the time linear
_LARGE = 10  # windows; past this size, two groups cost little more to join
_OVERLAPPING = WINDOW // HOP  # the later windows that share a window's sound, or touch it
_CHANGE_IN_SPEECH, _CHANGE_AT_PAUSE = 0.08, 0.02  # in cosine similarity

# Two groups are one voice if their likeness passes the first. Small groups differ by chance, and
# so does the oddest tenth of a long talk, so for those it need not be as high.
_SAME_VOICE, _LESS_IF_SMALL, _LESS_IF_UNEQUAL = 0.75, 0.78, 0.25
_AMPLE = 52  # windows, which are not a small group
_FEWEST_WINDOWS = 3  # of a speaker, as a cough or a laugh is like nobody's voice
_USUAL_COHESION, _USUAL_WEIGHT = 0.45, 2  # assumed until there are a few windows to measure


def cluster(windows: Windows, count: int | None = None) -> Ints:
    """Each window's speaker, from 0."""
    sizes = np.ones(len(windows.embeddings))
    labels = _merged(windows.embeddings, sizes, max(_FIRST_GROUPS, 2 * (count or 0)))
    while True:
        labels = _assigned(windows, labels)
        sums = _sums(windows.embeddings, labels)
        if len(sums) <= (count or 1):
            return labels
        costs = _joining_costs(sums @ sums.T, np.bincount(labels))
        if not count:
            costs[~_same_voice(windows, labels)] = np.inf
            if np.isinf(costs).all():
                return labels
        labels = _joined(labels, costs)


def _merged(sums: Matrix | Floats, sizes: Matrix, count: int) -> Ints:
    """Joins groups, which are given by the sums of their windows, until `count` are left."""
    if (blocks := -(-len(sums) // (_BLOCK * count))) > 1:
        parts = np.array_split(np.arange(len(sums)), blocks)
        firsts = [rows[0] + _merged(sums[rows], sizes[rows], count) for rows in parts]
        labels = _compact(np.concatenate(firsts))
        return _merged(_sums(sums, labels), _sums(sizes, labels), count)[labels]
    labels = np.arange(len(sums))
    while labels.max() >= count:
        groups = _sums(sums, labels)
        labels = _joined(labels, _joining_costs(groups @ groups.T, _sums(sizes, labels)))
    return labels


def _joining_costs(products: Matrix, sizes: Matrix | Ints) -> Matrix:
    """For each two groups, the loss in their windows' summed cosine with the centroid."""
    squares = products.diagonal()
    lengths = np.sqrt(squares)
    loss = lengths[:, None] + lengths - np.sqrt(abs(squares[:, None] + squares + 2 * products))
    np.fill_diagonal(loss, np.inf)
    return np.asarray(loss / (_LARGE + 1 / (1 / sizes[:, None] + 1 / sizes)))


def _joined(labels: Ints, costs: Matrix) -> Ints:
    kept, gone = np.unravel_index(costs.argmin(), costs.shape)
    return _compact(np.where(labels == gone, kept, labels))


def _same_voice(windows: Windows, labels: Ints) -> Mask:
    """For each two groups, whether their windows are nearly as like each other's as their own.

    That is a ratio, so it does not depend on how alike a network makes one voice's windows.
    """
    sums, sizes = _sums(windows.embeddings, labels), np.bincount(labels)
    cosines = sums @ sums.T / np.outer(sizes, sizes)  # the mean, between two groups' windows
    own = cosines.diagonal()
    # Windows that overlap are alike whoever speaks, so the cohesion of all groups leaves them out.
    near_pairs, near_cosines = _overlapping(windows, labels)
    total = (own * sizes - near_cosines / sizes).sum() + _USUAL_WEIGHT * _USUAL_COHESION
    cohesion = max(total / ((sizes - near_pairs / sizes).sum() + _USUAL_WEIGHT), 1e-6)
    likeness = (cosines / np.sqrt(np.outer(own, own)) + cosines / cohesion) / 2

    smallness = (1 / sizes[:, None] + 1 / sizes - 2 / _AMPLE).clip(min=0)
    inequality = abs(sizes[:, None] - sizes) / (sizes[:, None] + sizes)
    needed = _SAME_VOICE - _LESS_IF_SMALL * smallness - _LESS_IF_UNEQUAL * inequality
    return np.asarray((likeness > needed) | (np.minimum.outer(sizes, sizes) < _FEWEST_WINDOWS))


def _overlapping(windows: Windows, labels: Ints) -> tuple[Matrix, Matrix]:
    """Each group's ordered pairs of windows that overlap: how many, and their summed cosine."""
    pairs = np.bincount(labels).astype(float)
    cosines = pairs.copy()
    for lag in range(1, _OVERLAPPING + 1):
        near = (labels[lag:] == labels[:-lag]) & (windows.stretch[lag:] == windows.stretch[:-lag])
        alike = np.vecdot(windows.embeddings[lag:], windows.embeddings[:-lag])
        pairs += 2 * np.bincount(labels[lag:], near, len(pairs))
        cosines += 2 * np.bincount(labels[lag:], near * alike, len(pairs))
    return pairs, cosines


def _assigned(windows: Windows, labels: Ints) -> Ints:
    centroids = _sums(windows.embeddings, labels)
    centroids /= np.linalg.norm(centroids, axis=1, keepdims=True).clip(1e-12)
    costs = np.where(np.diff(windows.stretch), _CHANGE_AT_PAUSE, _CHANGE_IN_SPEECH)
    return _compact(best_path(windows.embeddings @ centroids.T, costs))


def _sums(values: Matrix | Floats, labels: Ints) -> Matrix:
    return np.asarray((labels == np.arange(labels.max() + 1)[:, None]).astype(float) @ values)


def _compact(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]
