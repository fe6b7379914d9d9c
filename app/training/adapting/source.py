"""The model that `train --from` starts from, and the labels that its successor will have."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Self

import numpy as np

from unifast.app.inference.loading import model_folder
from unifast.app.origin import Content
from unifast.app.run_folder import SETTINGS, read_origin
from unifast.app.settings import load_settings
from unifast.data.arrays import Floats
from unifast.data.conversation import Corpus, Modality
from unifast.data.errors import InputError, some
from unifast.data.labels import classes_of, refuse_non_classes, spelt
from unifast.data.notes import note
from unifast.data.settings import DataSettings
from unifast.models.exported.contents import is_exported
from unifast.models.folder import load_heads, read_card, tuned_files
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import Card

_MISSPELT = 0.8  # difflib's ratio


@dataclass(frozen=True)
class SourceModel:
    name: str
    folder: Path
    card: Card
    heads: Sequence[Ensemble]

    @classmethod
    def load(cls, model: str | Path, head: str | None = None) -> Self:
        folder = model_folder(model)
        if is_exported(folder):
            raise InputError(f"{model}: is an export; adapt the run that it came from")
        card = read_card(folder)
        if card.tuned and card.folds > 1:
            raise InputError(
                f"{model}: has a fine-tuned encoder for each of {card.folds} folds; "
                "adapt a run that was trained without data.folds"
            )
        name = "the starter" if model == "starter" else folder.resolve().name
        return cls(name, folder, card, load_heads(folder, card, head))

    def tuned_files(self, modalities: Collection[Modality]) -> dict[Modality, list[Path]]:
        files = tuned_files(self.folder, self.card)
        return {name: own for name, own in files.items() if name in modalities}

    def trained_contents(self, data: Corpus) -> list[Content]:
        """Of the utterances that it learnt from, if it records them."""
        origin = read_origin(self.folder)
        if origin is None:
            return []
        origin = origin.migrated(data, self.card.widths, load_settings(self.folder / SETTINGS).data)
        tested = origin.tested_by if len(origin.folds) == 1 else {}
        own = [content for name, content in origin.contents.items() if name not in tested]
        return [*origin.inherited, *own]

    def mapped_labels(self, settings: DataSettings) -> tuple[str, ...]:
        """Its labels after `data.label_map`, which may so merge them."""
        return tuple(dict.fromkeys(settings.label_map.get(one) or one for one in self.card.labels))

    def next_labels(
        self, corpora: Sequence[Corpus], train: Corpus, settings: DataSettings
    ) -> tuple[str, ...]:
        """A few corrected rows must not cost the model the labels that they happen to lack."""
        if settings.labels:
            return tuple(dict.fromkeys(settings.labels))
        own, fixed = (
            self.mapped_labels(settings),
            [one for corpus in corpora for one in corpus.labels],
        )
        found = dict.fromkeys([*fixed, *classes_of(train, range(len(train.utterances)))])
        new = [label for label in found if label not in own]
        refuse_non_classes(train, new)
        if all(corpus.labels for corpus in corpora):
            labels = tuple(found)
        else:
            _refuse_misspelt(train, [label for label in new if label not in fixed], own)
            labels = tuple(found) if len(new) > max(1, len(found) / 2) else (*own, *new)
        if labels != own:
            note(f"The labels are now {some(labels, 30)}; data.labels can name others.")
        return labels

    def translation(self, labels: Sequence[str], settings: DataSettings) -> Floats:
        """`(S, C)`, with a 1 where one of its labels becomes one of `labels`."""
        names = [
            one if one in labels else spelt(settings.label_map.get(one) or one, labels)
            for one in self.card.labels
        ]
        return np.array([[name == label for label in labels] for name in names], np.float32)


def _refuse_misspelt(corpus: Corpus, new: Sequence[str], own: Sequence[str]) -> None:
    guesses: Mapping[str | None, list[str]] = {
        label: get_close_matches(label, own, 1, _MISSPELT) for label in new
    }
    for turn in corpus.utterances:
        for guess in guesses.get(turn.label, ()):
            raise InputError(
                f"{turn.place}: unknown label {turn.label!r}; did you mean {guess!r}? "
                "If it is a new class, list all the classes in data.labels"
            )
