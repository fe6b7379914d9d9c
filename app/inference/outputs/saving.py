"""Writing scores to files, all of which are checked before any work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from unifast.app.files import check_output, write_whole
from unifast.app.inference.inputs import Input, Inputs
from unifast.app.inference.outputs import format_for
from unifast.app.inference.outputs.records import as_csv
from unifast.app.inference.reader import Reading
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.errors import InputError

_NEED_TIMES = {".vtt", ".rttm"}
_SHOW_EACH_MODALITY = {".json", ".html"}


def save_scores(
    scores: Scores, path: str | Path, *, overwrite: bool = False, by_modality: bool = False
) -> None:
    """In the format that the name ends in. `by_modality` adds each modality's columns to a CSV."""
    path = Path(path).expanduser()
    render = format_for(path)
    check_output(path, overwrite=overwrite)
    if by_modality and render is as_csv:
        write_whole(path, as_csv(scores, path.parent, by_modality=True))
    else:
        write_whole(path, render(scores, path.parent))


@dataclass(frozen=True)
class Outputs:
    paths: Sequence[Path]
    overwrite: bool = False
    by_modality: bool = False

    @property
    def show_each_modality(self) -> bool:
        return self.by_modality or any(p.suffix.lower() in _SHOW_EACH_MODALITY for p in self.paths)

    def check(self, inputs: Inputs, others: Iterable[Path] = ()) -> None:
        """`others` are further files that are read, and so may not be written."""
        read = [*others, *(file for one in inputs.each for file in one.files)]
        if len({path.resolve() for path in self.paths}) < len(self.paths):
            raise InputError("the same output is named twice")
        for path in self.paths:
            render = format_for(path)
            check_output(path, overwrite=self.overwrite, inputs=read)
            if path.suffix.lower() == ".vtt" and len(inputs.each) > 1:
                raise InputError(
                    f"{path}: subtitles are for one recording; use .json, .csv or .html"
                )
            for one in inputs.each if path.suffix.lower() in _NEED_TIMES else ():
                try:
                    render(_unscored(one), None)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from error

    def save(self, scores: Scores) -> None:
        """One that fails, as when its disk is full, costs none of the others."""
        errors = []
        for path in self.paths:
            try:
                save_scores(scores, path, overwrite=self.overwrite, by_modality=self.by_modality)
            except (InputError, OSError) as error:
                errors.append(error)
        if errors:
            raise errors[0]


def _unscored(one: Input) -> Scores:
    """Its turns, for a trial of a format. A recording's will have times, so they are left out."""
    try:
        reading = Reading.of_input(one)
    except InputError:  # which scoring will report
        return Scores([], [], [])
    talks = reading.corpus.conversations if reading.corpus and not reading.recording else ()
    turns = [ScoredUtterance.of(talk.id, t, {}, {}) for talk in talks for t in talk.utterances]
    return Scores([], turns, [])
