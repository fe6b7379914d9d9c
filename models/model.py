"""A trained model: its description, and heads that turn features into probabilities."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from unifast.data.arrays import Floats
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.data.notes import note
from unifast.data.settings import Rate, Section
from unifast.data.turns import Turns
from unifast.models.calibration import softmax
from unifast.models.encoders.fingerprint import fingerprint
from unifast.models.encoders.settings import Encoders
from unifast.models.fusion.settings import FusionSettings

FORMAT: Literal[2] = 2  # format 1 is the same, with fewer keys

Head = Callable[[Turns], Floats]  # one fold's calibrated (N, C) logits


class Card(Section):
    """`model.json`. The `external` modalities came ready-made, so no encoder can compute them."""

    format: Literal[1, 2] = FORMAT
    labels: tuple[str, ...]
    widths: dict[Modality, Annotated[int, Field(ge=1)]]
    external: tuple[Modality, ...]
    encoders: Encoders
    fusion: FusionSettings
    folds: Annotated[int, Field(ge=1, le=1000)] = 1
    heads: Annotated[int, Field(ge=1, le=100)] = 1  # in each fold
    tuned: tuple[Modality, ...] = ()
    languages: tuple[str, ...] = ()  # that the words' head was taught; empty if not recorded
    unsure_below: Rate = 0.0  # a likeliest emotion under this probability is shown as unsure
    trained_on: dict[str, Any]
    source: "Card | None" = None  # the model that this one adapts, whose heads lie frozen inside it
    inherited: tuple[Modality, ...] = ()  # the modalities that reach those heads
    checksums: dict[str, str] = Field(default_factory=dict)  # of the folder's weights, by file
    fingerprints: dict[Modality, str] = Field(default_factory=dict)  # of the encoders' weights

    @model_validator(mode="before")
    @classmethod
    def _is_known_format(cls, content: Any) -> Any:
        version = content.get("format", FORMAT) if isinstance(content, dict) else FORMAT
        if version not in (1, FORMAT):
            raise ValueError(f"has format {version}, and this release reads up to {FORMAT}")
        return content

    @property
    def encoded(self) -> list[Modality]:
        """The modalities that the model computes itself."""
        return [name for name in self.widths if name not in self.external]

    @property
    def fusions(self) -> list[FusionSettings]:
        """Its own head's settings, and those of each model that lies inside it."""
        return [self.fusion, *(self.source.fusions if self.source else ())]

    @property
    def input_widths(self) -> dict[Modality, int]:
        """A fine-tuned encoder gives every fold's features, side by side."""
        return {
            name: width * (self.folds if name in self.tuned else 1)
            for name, width in self.widths.items()
        }

    def with_encoder_folders(self, folders: Mapping[str, str | Path]) -> Self:
        """The same card, with each of those modalities' encoders read from a local copy."""
        changed: dict[str, Any] = {}
        for name, folder in folders.items():
            if name not in self.encoded:
                raise InputError(f"{folder}: this model has no encoder for {name!r}")
            if not Path(folder).is_dir():
                raise InputError(f"{folder}: no such folder")
            named = getattr(self.encoders, name)
            changed[name] = named.model_copy(update={"name": str(folder)})
            expected = self.fingerprints.get(name) or fingerprint(named)
            if not (expected and (found := fingerprint(changed[name]))):
                note(f"Its weights could not be compared with {named.name}'s.", Path(folder))
            elif found != expected:
                raise InputError(
                    f"{folder}: has other weights than {named.name}, "
                    f"the {name} encoder this model was trained with"
                )
        return self.model_copy(update={"encoders": self.encoders.model_copy(update=changed)})


@dataclass(frozen=True)
class Model:
    card: Card
    folds: Sequence[Head]

    def probabilities(self, turns: Turns, fold: int | None = None) -> Floats:
        """`(N, C)` by that fold's heads, or else the mean of all the folds'."""
        numbers = range(len(self.folds)) if fold is None else [fold]
        each = [
            predict(self.folds[number], of_fold(turns, self.card.tuned, number, len(self.folds)))
            for number in numbers
        ]
        mean = np.asarray(np.mean(each, axis=0))
        if not np.isfinite(mean[turns.usable]).all():
            raise InputError("the model gives no probabilities, so its weights must be damaged")
        return mean


def predict(head: Head, turns: Turns) -> Floats:
    """`(N, C)`, with NaN for an utterance that has no modality."""
    return np.where(turns.usable[:, None], softmax(head(turns)), np.nan)


def of_fold(turns: Turns, tuned: Collection[Modality], fold: int, folds: int) -> Turns:
    """`turns` with only that fold's share of the fine-tuned encoders' features."""
    own = {name: np.hsplit(turns.features[name], folds)[fold] for name in tuned}
    return replace(turns, features={**turns.features, **own})
