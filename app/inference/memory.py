"""What a Python caller may hand over in place of a file: paths, turns or samples."""

import os
import wave
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import isnan
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from unifast.data.conversation import Utterance
from unifast.data.errors import InputError, some
from unifast.data.notes import note
from unifast.data.settings import Section

_LONGEST_NAME = 255  # bytes
_RATES = range(4_000, 384_001)
_MOST_CHANNELS = 8
_FULL_SCALE = 2**15

Seconds = Annotated[float, Field(ge=0)]


class Turn(Section):
    text: str
    speaker: str | None = None
    start: Seconds | None = None
    end: Seconds | None = None


def as_path(given: object, place: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{place}: expected a path, not {type(given).__name__}")
    if not (name := os.fsdecode(given)):
        raise InputError(f"{place}: the path is empty")
    if "\0" in name or any(len(os.fsencode(part)) > _LONGEST_NAME for part in Path(name).parts):
        raise InputError(f"{place}: no such file; give words themselves as a list of turns")
    return Path(name).expanduser()


def as_paths(source: object) -> list[Path]:
    """Empty for a list of turns. Anything that is neither is refused."""
    parts = source if isinstance(source, list | tuple) else [source]
    if parts and all(isinstance(part, str | os.PathLike) for part in parts):
        return [as_path(part, "score") for part in parts]
    if isinstance(source, list | tuple) and not (source and isinstance(source[0], Real)):
        return []
    if hasattr(source, "columns"):
        raise InputError('score: give a table as a list of turns, with .to_dict("records")')
    if isinstance(source, list | tuple) or hasattr(source, "__array__"):
        raise InputError("score: an array of samples needs its sample_rate")
    raise InputError(
        "score: expected a path, a list of paths, a list of turns or an array of samples, "
        f"not {type(source).__name__}"
    )


def as_utterances(turns: Any) -> list[Utterance]:
    if not turns:
        raise InputError("score: the list is empty")
    utterances, ignored = [], set()
    for number, given in enumerate(turns, start=1):
        place = f"turn {number}"
        if not isinstance(given, Mapping):
            raise InputError(f"{place}: expected a dict with a text, not {type(given).__name__}")
        ignored |= {str(key) for key in given if key not in Turn.model_fields}
        cells = {key: given[key] for key in Turn.model_fields if key in given}
        filled = {key: cell for key, cell in cells.items() if not _is_blank(cell)}
        turn = Turn.of(({"text": ""} if "text" in cells else {}) | filled, place)
        if turn.end is not None and turn.end < (turn.start or 0):
            raise InputError(f"{place}: ends at {turn.end:g} s, before its start")
        speaker = (turn.speaker or "").strip() or None
        utterances.append(Utterance("", speaker, turn.start, turn.end, turn.text, place=place))
    if ignored:
        note(f"The turns' keys {some(sorted(ignored), 10)} were not used.")
    return utterances


def _is_blank(cell: object) -> bool:
    """pandas gives NaN for an empty cell."""
    return cell is None or (isinstance(cell, Real) and isnan(cell))


@contextmanager
def as_wave_file(samples: object, rate: object) -> Iterator[Path]:
    """A temporary file, so that samples pass through the same decoding as any recording."""
    if not isinstance(rate, Real) or rate not in _RATES:
        raise InputError(
            f"sample_rate: expected a whole number of hertz from {_RATES[0]:,} "
            f"to {_RATES[-1]:,}, not {rate!r}"
        )
    frames = _as_frames(samples)
    with TemporaryDirectory(prefix="unifast-") as folder:
        path = Path(folder, "samples.wav")
        with wave.open(str(path), "wb") as file:
            file.setparams((frames.shape[1], 2, round(float(rate)), 0, "NONE", ""))
            for block in _as_16_bit(frames):
                file.writeframes(block.tobytes())
        yield path


def _as_frames(samples: object) -> NDArray[Any]:
    """`(frames, channels)`. Libraries differ on which axis comes first."""
    if isinstance(samples, str | os.PathLike):
        raise InputError("sample_rate: goes with an array of samples; a file has its own")
    try:
        array = np.asarray(samples)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"samples: not an array of numbers ({error})") from error
    if array.dtype.kind not in "fiu":
        raise InputError(f"samples: expected real numbers, not {array.dtype}")
    if not array.size:
        raise InputError("samples: the array is empty")
    if array.ndim == 1:
        return array[:, None]
    if array.ndim != 2 or min(array.shape) > _MOST_CHANNELS:
        raise InputError(
            f"samples: expected one recording of up to {_MOST_CHANNELS} channels, "
            f"not the shape {array.shape}"
        )
    return array if array.shape[0] >= array.shape[1] else array.T


def _as_16_bit(frames: NDArray[Any]) -> Iterator[NDArray[np.int16]]:
    """Samples that were cast to a wider type keep their old range, so the peak tells the scale."""
    zero = 2 ** (8 * frames.itemsize - 1) if frames.dtype.kind == "u" else 0
    peak = max(float(frames.max()) - zero, zero - float(frames.min()))
    if not np.isfinite(peak):
        raise InputError("samples: some are NaN or infinite")
    if frames.itemsize == 1:
        scale = 2.0**7
    elif frames.dtype.kind == "f" and peak < 8:  # a mix or a filter may overshoot
        scale = max(peak, 1.0)
    else:
        scale = next((2.0**bits for bits in (15, 23, 31) if peak <= 2**bits), peak)
    for start in range(0, len(frames), 2**20):
        block = (frames[start : start + 2**20].astype(np.float64) - zero) * (_FULL_SCALE / scale)
        yield block.round().clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
