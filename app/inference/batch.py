"""The bookkeeping of many inputs: their groups, their failures, and one result for all."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from unifast.app.inference.inputs import Input, Inputs
from unifast.app.inference.reader import Reading
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.errors import InputError
from unifast.data.notes import collecting_notes, without_folders
from unifast.data.progress import progress

log = logging.getLogger(__name__)

_GROUP = 256  # utterances; enough to fill batches of like lengths


class Batch:
    """With several inputs, a failure is logged and becomes a note. With one, it is raised."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._names = _short_names([one.path for one in inputs.each])
        self._scored: dict[str, Scores] = {}
        self._failures: list[str] = []
        self._notes = list(inputs.notes)

    def groups(self, read: Callable[[Input], Reading]) -> Iterator[list[Reading]]:
        """The inputs that can be read, in groups that are worth encoding together."""
        each, group, count = self._inputs.each, [], 0
        if len(each) == 1:
            yield [read(each[0])]
            return
        with progress("files", len(each), unit="file") as advance:
            for one in each:
                with self.trying(one.path, one.files):
                    group.append(read(one))
                    count += len(group[-1].utterances)
                if group and (count >= _GROUP or one is each[-1]):
                    yield group
                    group, count = [], 0
                advance(1)

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """For work on a whole group. An error comes again later, for the inputs it concerns."""
        with collecting_notes() as notes, suppress(InputError):
            yield
        self._notes += notes

    @contextmanager
    def trying(self, path: Path, files: Iterable[Path]) -> Iterator[None]:
        """`files` are those that a message may name."""
        try:
            yield
        except InputError as error:
            if len(self._inputs.each) == 1:
                raise
            log.error("error: %s", error)
            cause = without_folders(str(error), files).removeprefix(f"{path.name}: ")
            self._failures.append(f"{self._names[path]}: {cause}")

    def add(self, path: Path, scores: Scores) -> None:
        self._scored[self._names[path]] = scores

    def joined(self) -> Scores:
        if not (each := list(self._scored.values())):
            count, first = len(self._failures), self._failures[0]
            raise InputError(f"none of the {count} inputs could be scored; the first was {first}")
        if len(self._inputs.each) == 1:
            return replace(each[0], notes=[*self._notes, *each[0].notes])
        failed = [f"Not scored: {failure}" for failure in self._failures]
        joined = replace(
            each[0],
            utterances=_told_apart(self._scored),
            notes=[*failed, *self._notes, *_merged_notes(self._scored)],
            failures=self._failures,
        )
        if not (embedded := [one for one in each if one.features]):
            return joined
        names = embedded[0].features
        fused = [one.embeddings for one in embedded if one.embeddings is not None]
        return replace(
            joined,
            features={name: np.vstack([one.features[name] for one in embedded]) for name in names},
            embeddings=np.vstack(fused) if fused else None,  # an export gives none
        )


def _short_names(paths: list[Path]) -> dict[Path, str]:
    """Each file's name, with only as many of its folders as tell it from its namesakes."""
    namesakes: defaultdict[str, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        whole = path.parent.resolve() / path.name
        namesakes[whole.name][path] = whole
    names = {}
    for group in namesakes.values():
        shared = os.path.commonpath([whole.parent for whole in group.values()])
        for path, whole in group.items():
            names[path] = whole.relative_to(shared).as_posix().encode(errors="replace").decode()
    return names


def _told_apart(each: Mapping[str, Scores]) -> list[ScoredUtterance]:
    """A conversation's name or an id that several files use is preceded by its file's name."""
    talks = Counter(name for scores in each.values() for name in scores.conversations)
    ids = Counter(turn.id for scores in each.values() for turn in scores.utterances)

    def unique(name: str, uses: Counter[str], file: str) -> str:
        return f"{file}: {name}" if uses[name] > 1 else name

    return [
        replace(t, conversation=unique(t.conversation, talks, file), id=unique(t.id, ids, file))
        for file, scores in each.items()
        for t in scores.utterances
    ]


def _merged_notes(each: Mapping[str, Scores]) -> list[str]:
    """Each note once, with the files that it concerns."""
    files: defaultdict[str, list[str]] = defaultdict(list)
    for file, scores in each.items():
        for text in scores.notes:
            files[text.removeprefix(f"{Path(file).name}: ")].append(file)
    return [
        f"{len(names):,} files: {text} ({', '.join(names)})" if names[1:] else f"{names[0]}: {text}"
        for text, names in files.items()
    ]
