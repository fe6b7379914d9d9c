"""Several corpora as one, and a corpus whose splits lie in several files."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from unifast.data.array_files import read_array_file
from unifast.data.conversation import SPLIT_NAMES, Conversation, Corpus, Features, Modality, Split
from unifast.data.corpora import note_left_out, read_corpus
from unifast.data.errors import InputError, some
from unifast.data.feature_files import with_feature_files
from unifast.data.settings import DataSettings

Paths = str | Path | Sequence[str | Path]
FeatureFiles = Mapping[str, str | Path]  # by modality, or by `corpus:modality`


def as_paths(data: Paths) -> list[Path]:
    given = list(data) if isinstance(data, list | tuple) else [data]
    paths = [Path(path) for path in given if isinstance(path, str | Path)]
    if not paths or len(paths) < len(given):
        raise InputError(f"the data must be a path or a list of paths, not {data!r:.80}")
    return paths


def named_corpora(
    data: Paths, settings: DataSettings, feature_files: FeatureFiles
) -> dict[str, Corpus]:
    """Each corpus under a name of its own, which is its file's or folder's where that will do."""
    paths = as_paths(data)
    for path, count in Counter(path.resolve() for path in paths).items():
        if count > 1:
            raise InputError(f"{path}: is given twice")
    groups = _grouped(paths)
    corpora = {
        name: _from_split_files(files, settings) if files[1:] else read_corpus(files[0], settings)
        for name, files in zip(_names(groups), groups, strict=True)
    }
    for path in paths:
        note_left_out(path)
    for key, file in feature_files.items():
        owner, _, modality = key.rpartition(":")
        if owner and owner not in corpora:
            raise InputError(f"--features {key}: the corpora are {some(corpora, 20)}")
        for name in [owner] if owner else _owners(Path(file), modality, corpora):
            corpora[name] = with_feature_files(corpora[name], {modality: file})
    return corpora


def joined(corpora: Mapping[str, Corpus]) -> Corpus:
    """One after another. Of several, every id and speaker starts with its corpus's name."""
    first, *others = corpora.values()
    if not others:
        return first
    conversations = [
        replace(_prefixed(talk, name, speakers=True), corpus=name)
        for name, corpus in corpora.items()
        for talk in corpus.conversations
    ]
    return _concatenated(" + ".join(corpora), [first, *others], conversations)


def _split_of(path: Path) -> tuple[Path, Split | None]:
    """The path without the word in its name that tells a split, and that split."""
    words = re.split(r"[\W_]+", path.stem)
    named = [word for word in words if word.lower() in SPLIT_NAMES]
    if len(named) != 1 or not path.is_file():
        return path, None
    rest = "_".join(word for word in words if word not in named)
    return path.parent / (rest and rest + path.suffix), SPLIT_NAMES[named[0].lower()]


def _grouped(paths: Sequence[Path]) -> list[list[Path]]:
    """Files of one folder whose names differ only in the split are one corpus."""
    groups: dict[tuple[Path, bool], list[Path]] = {}
    for path in paths:
        rest, split = _split_of(path)
        groups.setdefault((rest.resolve(), bool(split)), []).append(path)
    return list(groups.values())


def _names(groups: Sequence[Sequence[Path]]) -> list[str]:
    paths = [(_split_of(files[0])[0] if files[1:] else files[0]) for files in groups]
    paths = [path.resolve() for path in paths]
    stems = [path.name if path.is_dir() else path.stem for path in paths]
    names = [
        stem if stems.count(stem) == 1 else f"{path.parent.name}-{stem}"
        for path, stem in zip(paths, stems, strict=True)
    ]
    return [name if names.count(name) == 1 else f"{name}-{n}" for n, name in enumerate(names, 1)]


def _from_split_files(files: Sequence[Path], settings: DataSettings) -> Corpus:
    """The files share their speakers. Ids that repeat among them get their file's name."""
    parts = [read_corpus(file, settings) for file in files]
    ids = [turn.id for part in parts for turn in part.utterances]
    repeated = len(set(ids)) < len(ids)
    conversations = [
        replace(
            _prefixed(talk, file.stem, speakers=False) if repeated else talk,
            split=talk.split or _split_of(file)[1],
        )
        for file, part in zip(files, parts, strict=True)
        for talk in part.conversations
    ]
    return _concatenated(parts[0].name, parts, conversations)


def _owners(file: Path, modality: str, corpora: Mapping[str, Corpus]) -> list[str]:
    """The corpora whose ids a feature file has."""
    if len(corpora) == 1:
        return list(corpora)
    ids = set(read_array_file(file, needs_ids=True).ids or ())
    owners: dict[str, str] = {}
    for name, corpus in corpora.items():
        for turn in corpus.utterances:
            if turn.id in ids and (other := owners.setdefault(turn.id, name)) != name:
                raise InputError(
                    f"{file}: both {other} and {name} have the id {turn.id!r}; say whose "
                    f"features these are, as --features {name}:{modality}={file}"
                )
    if not owners:
        raise InputError(f"{file}: none of its ids ({some(sorted(ids), 2)}) is in the data")
    return list(dict.fromkeys(owners.values()))


def _prefixed(talk: Conversation, prefix: str, *, speakers: bool) -> Conversation:
    turns = tuple(
        replace(
            turn,
            id=f"{prefix}/{turn.id}",
            speaker=f"{prefix}/{turn.speaker}" if speakers and turn.speaker else turn.speaker,
        )
        for turn in talk.utterances
    )
    return replace(talk, id=f"{prefix}/{talk.id}", utterances=turns)


def _concatenated(name: str, parts: Sequence[Corpus], talks: Sequence[Conversation]) -> Corpus:
    modalities = dict.fromkeys(modality for part in parts for modality in part.features)
    return Corpus(
        name,
        parts[0].path,
        tuple(talks),
        features={modality: _stacked(modality, parts) for modality in modalities},
        notes=tuple(dict.fromkeys(text for part in parts for text in part.notes)),
        why_unlabelled=parts[0].why_unlabelled,
    )


def _stacked(modality: Modality, parts: Sequence[Corpus]) -> Features:
    first = next(part.features[modality] for part in parts if modality in part.features)
    ends, width = [0, *accumulate(len(part.utterances) for part in parts)], first.values.shape[1]
    values, present = np.zeros((ends[-1], width), np.float32), np.zeros(ends[-1], bool)
    for part, (start, end) in zip(parts, pairwise(ends), strict=True):
        if (own := part.features.get(modality)) is None:
            continue
        if own.values.shape[1] != width:
            raise InputError(
                f"{own.origin}: its {modality} features have width {own.values.shape[1]}, and "
                f"those of {first.origin} have {width}, so one model cannot read both"
            )
        values[start:end], present[start:end] = own.values, own.present
    return Features(values, present, first.origin)
