"""When each token was said, from where the decoder's alignment heads attended."""

import numpy as np

from unifast.data.arrays import Floats

_SMOOTHING = 7  # frames


def token_frames(attention: Floats) -> Floats:
    """Where each token begins on the best rising path through `(heads, tokens, frames)`."""
    scores = [_median_filter((one - one.mean(0)) / (one.std(0) + 1e-12)) for one in attention]
    gains = np.stack(scores).mean(axis=0, dtype=np.float64)

    # Dynamic time warping a row at a time: `entries` is the worth of starting a token at a frame.
    best = np.full(gains.shape[1], -np.inf)
    entries: list[tuple[np.ndarray, np.ndarray]] = []
    for row in gains:
        arriving = np.maximum(best, np.r_[-np.inf if entries else 0.0, best[:-1]])
        total = row.cumsum()
        entries.append((arriving - (total - row), best))
        best = total + np.maximum.accumulate(entries[-1][0])

    starts, frame = [], gains.shape[1] - 1
    for worth, before in reversed(entries):
        frame = int(worth[: frame + 1].argmax())
        starts.append(frame)
        if frame and before[frame - 1] > before[frame]:
            frame -= 1
    return np.array(starts[::-1], np.float32)


def _median_filter(rows: Floats) -> Floats:
    """A bubble sort of shifted copies, as far as the middle. `np.median` takes ten times longer."""
    padded = np.pad(rows, [(0, 0), (_SMOOTHING // 2,) * 2], "reflect")
    shifted = [padded[:, shift : shift + rows.shape[1]] for shift in range(_SMOOTHING)]
    for _ in range(_SMOOTHING // 2 + 1):
        largest = shifted.pop()
        for index, other in enumerate(shifted):
            shifted[index], largest = np.minimum(largest, other), np.maximum(largest, other)
    return largest
