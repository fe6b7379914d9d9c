"""Running an encoder over utterances: batched by length, and cached as it goes."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.cache import FeatureCache, digest
from unifast.data.conversation import Features, Modality, Span, Utterance
from unifast.data.errors import InputError
from unifast.data.media.container import UnreadableMedia
from unifast.data.progress import progress
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.base import Cut, Piece
from unifast.models.encoders.torch_backend import TorchBackend

_PREPROCESSING = 1  # raise it whenever the same settings come to give other features
_BATCHES_IN_POOL = 16  # sorted by length together; at most one pool is lost to an interruption
_NOTHING = np.empty(0, np.float32)
STAGES: dict[Modality, str] = {"text": "words", "audio": "voice", "visual": "face"}

Source = str | Span
# One model's features, held in memory, and why other sources cannot be read.
Known = dict[Modality, tuple[dict[Source, Floats], dict[Source, str]]]


@dataclass(frozen=True)
class Extraction:
    features: Features  # of width 0 if no utterance has the modality
    unreadable: dict[str, str]  # the cause, by utterance id


def extract(
    encoder: AnyEncoder,
    utterances: Sequence[Utterance],
    cache: FeatureCache | None = None,
    known: Known | None = None,
) -> Extraction:
    """What `cache` or `known` holds is not computed, and they gain what is."""
    sources = [utterance.source(encoder.modality) for utterance in utterances]
    distinct = list(dict.fromkeys(source for source in sources if source))
    keys = _cache_keys(encoder, distinct, cache) if cache else {}
    vectors, failures = ({} if known is None else known).setdefault(encoder.modality, ({}, {}))
    if cache:
        vectors |= _stored(encoder, keys, cache)

    if pending := [one for one in distinct if one not in vectors and one not in failures]:
        count = len(distinct)
        with progress(STAGES[encoder.modality], count, done=count - len(pending)) as advance:
            for pool in _pools(encoder.cut(pending), _BATCHES_IN_POOL * encoder.batch_length):
                failures |= {s: str(cut) for s, cut in pool if isinstance(cut, UnreadableMedia)}
                done = encode_pieces(encoder, {s: cut for s, cut in pool if isinstance(cut, list)})
                if cache:
                    cache.put({keys[s]: vector for s, vector in done.items() if s in keys})
                vectors |= done
                advance(len(pool))

    rows = [vectors.get(source or "", _NOTHING) for source in sources]
    unreadable = {
        utterance.id: failures[source]
        for utterance, source in zip(utterances, sources, strict=True)
        if source and source in failures
    }
    return Extraction(_stack(rows), unreadable)


def _stored(
    encoder: AnyEncoder, keys: dict[Source, str], cache: FeatureCache
) -> dict[Source, Floats]:
    """Float32 features stand in for rounded ones if there are all of them, and are never mixed."""
    vectors = _read(keys, cache)
    backend = encoder.backend
    if len(vectors) < len(keys) and isinstance(backend, TorchBackend):
        exact = copy(encoder)
        exact.backend = backend.in_float32()
        if len(whole := _read(_cache_keys(exact, list(keys), cache), cache)) == len(keys):
            return whole
    return vectors


def _read(keys: dict[Source, str], cache: FeatureCache) -> dict[Source, Floats]:
    stored = cache.get(keys.values())
    return {source: stored[key] for source, key in keys.items() if key in stored}


def _cache_keys(
    encoder: AnyEncoder, sources: Sequence[Source], cache: FeatureCache
) -> dict[Source, str]:
    method = digest(_PREPROCESSING, encoder.identity)
    files = cache.file_digests({span.path for span in sources if isinstance(span, Span)})
    return {
        source: digest(method, source)
        if isinstance(source, str)
        else digest(method, files[source.path], source.start, source.end, source.half)
        for source in sources
        if isinstance(source, str) or source.path in files
    }


def _pools(cuts: Iterable[tuple[Source, Cut]], length: int) -> Iterator[list[tuple[Source, Cut]]]:
    pool, filled = [], 0
    for source, cut in cuts:
        pool.append((source, cut))
        filled += sum(map(len, cut)) if cut and isinstance(cut, list) else length // 256
        if filled >= length:
            yield pool
            pool, filled = [], 0
    yield pool


def encode_pieces(encoder: AnyEncoder, cuts: dict[Source, list[Piece]]) -> dict[Source, Floats]:
    pieces = [(source, piece) for source, cut in cuts.items() for piece in cut]
    pieces.sort(key=lambda owned: len(owned[1]), reverse=True)
    totals = {source: sum(map(len, cut)) for source, cut in cuts.items()}
    vectors: dict[Source, Floats] = {}
    start = 0
    while start < len(pieces):
        longest = len(pieces[start][1])
        size = max(1, encoder.batch_length // longest) if encoder.network.masks_padding else 1
        batch = pieces[start : start + size]
        rows = encoder.network(*pad([piece for _, piece in batch]))
        if not np.isfinite(rows).all():
            raise InputError(f"{encoder.settings.name}: this encoder gives non-finite features")
        for (source, piece), row in zip(batch, rows, strict=True):
            vectors[source] = vectors.get(source, 0) + row * (len(piece) / totals[source])
        start += size
    return {
        source: encoder.features(vectors[source], length) if length else _NOTHING
        for source, length in totals.items()
    }


def pad(pieces: Sequence[Piece]) -> tuple[Piece, Piece]:
    """The pieces in one array, filled up with zeros, and their lengths."""
    lengths = np.array([len(piece) for piece in pieces])
    padded = np.zeros((len(pieces), lengths.max(), *pieces[0].shape[1:]), pieces[0].dtype)
    for row, piece in zip(padded, pieces, strict=True):
        row[: len(piece)] = piece
    return padded, lengths


def _stack(rows: Sequence[Floats]) -> Features:
    present = np.array([len(row) > 0 for row in rows])
    values = np.zeros((len(rows), max(map(len, rows))), np.float32)
    for index in np.flatnonzero(present).tolist():
        values[index] = rows[index]
    return Features(values, present)
