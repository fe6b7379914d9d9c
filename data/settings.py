"""Settings that decide which data a run sees."""

import json
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from unifast.data.conversation import Modality
from unifast.data.errors import InputError, read_text

Rate = Annotated[float, Field(ge=0, le=1)]
RateBelowOne = Annotated[float, Field(ge=0, lt=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Modalities = Annotated[tuple[Modality, ...], Field(min_length=1)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1)]


class Section(BaseModel):
    """A group of typed settings, in which an unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def of(cls, content: object, place: str | Path) -> Self:
        """`content`, checked. `place` tells a message where it was written."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{place}: {_explained(error, cls)}") from error

    @classmethod
    def read_json(cls, path: Path) -> Self:
        try:
            return cls.of(json.loads(read_text(path)), path)
        except json.JSONDecodeError as error:
            place = f"{path}, line {error.lineno}"
            raise InputError(f"{place}: not valid JSON ({error.msg})") from error


def _explained(error: ValidationError, root: type[Section]) -> str:
    """The first fault in one line, with the dotted key that it concerns."""
    fault = error.errors()[0]
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "extra_forbidden":
        guesses = get_close_matches(key, _keys(root), n=1)
        return f"unknown setting {key!r}" + "".join(f"; did you mean {g!r}?" for g in guesses)
    cause = fault["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list, as [a, b]")
    if fault["type"] not in {"missing", "value_error"}:
        cause += f", not {fault['input']!r}"
    return f"{key}: {cause}" if key else cause


def _keys(section: Any) -> list[str]:
    fields = getattr(section, "model_fields", {})
    nested = [f"{name}.{key}" for name, field in fields.items() for key in _keys(field.annotation)]
    return [*fields, *nested]


class DataSettings(Section):
    modalities: Modalities | None = None
    labels: Annotated[tuple[Label, ...], Field(min_length=2)] | None = None
    label_map: dict[Label, Label | None] = Field(default_factory=dict)  # None leaves it unlabelled
    columns: dict[str, str] = Field(default_factory=dict)  # as {text: Utterance}
    folds: Annotated[int, Field(ge=2)] | None = None
    validation_share: Annotated[float, Field(gt=0, lt=1)] = 0.15
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.2
    split_seed: Seed = 0
    iemocap_classes: Literal[4, 6] = 6
    iemocap_context: Literal["labelled", "all"] = "labelled"


class SimulationSettings(Section):
    hidden_labels: Rate = 0.0
    corrupted_labels: Rate = 0.0
    labelled_modality: Modality | None = None  # the only one that is ever seen with a label
    missing_rate: Rate = 0.0
    subset: Modalities | None = None
    drop_one: bool = False
    audio_noise: Annotated[float, Field(ge=0)] = 0.0  # in standard deviations of each feature
    missing_in: Literal["test", "all"] = "all"

    @property
    def harms_modalities(self) -> bool:
        return bool(self.subset or self.missing_rate or self.drop_one or self.audio_noise)
