"""Speech as short overlapping windows, each with its speaker embedding."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Floats, Ints
from unifast.data.conversation import Span
from unifast.data.media.audio import read_sound
from unifast.data.progress import progress
from unifast.models.onnx_session import cores
from unifast.models.speakers.network import FRAME_RATE, SpeakerNetwork

WINDOW, HOP = 150, 50  # frames
_FEWEST_FRAMES = 25
_STRETCHES_A_CORE = 16  # decoded ahead


@dataclass(frozen=True)
class Windows:
    """In order of time."""

    embeddings: Floats  # unit vectors
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    stretch: Ints  # the stretch of speech that each lies in


def embed(speech: Sequence[Span], network: SpeakerNetwork) -> Windows:
    """The windows of one file's stretches of `speech`, of which there is at least one."""
    sounds, workers = read_sound(speech[0].path, speech), cores()
    found: list[tuple[Floats, Ints, int]] = []
    # The network is too small to share out well, so each core takes whole stretches.
    with ThreadPoolExecutor(workers) as pool, progress("speakers", len(speech)) as advance:
        while some := list(islice(sounds, _STRETCHES_A_CORE * workers)):
            found += pool.map(partial(_embed_stretch, network), some)
            advance(len(some))
    embeddings, firsts, lengths = zip(*found, strict=True)
    stretch = np.repeat(np.arange(len(speech)), [len(some) for some in firsts])
    start = np.array([span.start for span in speech])[stretch] + np.concatenate(firsts) / FRAME_RATE
    end = start + np.array(lengths)[stretch] / FRAME_RATE
    return Windows(np.concatenate(embeddings), start, end, stretch)


def _embed_stretch(network: SpeakerNetwork, sound: Floats) -> tuple[Floats, Ints, int]:
    """The embeddings of evenly spread windows, their first frames, and their length."""
    frames = network.filterbanks(sound)
    if len(frames) < _FEWEST_FRAMES:
        frames = np.resize(frames, (_FEWEST_FRAMES, frames.shape[1]))
    steps = max(0, round((len(frames) - WINDOW) / HOP))
    length = WINDOW if steps else len(frames)
    firsts = np.linspace(0, len(frames) - length, steps + 1).round().astype(np.int64)
    return network(np.stack([frames[first : first + length] for first in firsts])), firsts, length
