"""A grid file: which methods to compare, under which conditions, over how many seeds."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from unifast.app.evaluation.conditions import Condition
from unifast.app.settings import CONFIGS, Settings, parse_yaml, shipped_or_own
from unifast.app.training.dataset import Dataset
from unifast.data.conversation import SPLITS
from unifast.data.errors import InputError, read_text
from unifast.data.media.augmentation import Degradation
from unifast.data.settings import Section, SimulationSettings

GRIDS = CONFIGS / "grids"
BASELINE = "none"


class Method(Section):
    """An objective, with any settings of the head or its training that are its own."""

    name: str
    options: dict[str, Any] = Field(default_factory=dict)
    scale: Annotated[float, Field(gt=0)] = 1.0  # moves the weights that are searched
    settings: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _keeps_the_data(self) -> Self:
        for key in self.settings:
            if key.partition(".")[0] not in ("fusion", "training"):
                raise ValueError(f"a method may set only keys of fusion and training, not {key!r}")
        return self

    def applied(self, settings: Settings, weight: float) -> Settings:
        own = {"name": self.name, "options": self.options, "weight": weight}
        settings = settings.changed(self.settings, "a method's settings")
        return settings.model_copy(update={"objective": settings.objective.model_copy(update=own)})


class ConditionSettings(SimulationSettings):
    """Only the keys that are written replace those of the run's settings."""

    waveform: Degradation | None = None


class Grid(Section):
    """`weights` are UniFast-HGR's. Each other objective's are scaled to its gradient norm."""

    seeds: Annotated[int, Field(ge=1, le=1000)]
    weights: tuple[Annotated[float, Field(gt=0)], ...] = ()  # by default, only the config's own
    settings: dict[str, Any] = Field(default_factory=dict)
    methods: dict[str, Method]
    conditions: Annotated[dict[str, ConditionSettings], Field(min_length=1)]

    @field_validator("methods", "conditions", mode="before")
    @classmethod
    def _with_bare_names(cls, written: Any, info: ValidationInfo) -> Any:
        """`unifast:` with nothing after it is that objective, and `whole:` changes nothing."""
        if not isinstance(written, dict):
            return written
        is_method = info.field_name == "methods"
        return {
            name: ({"name": name} if is_method else {}) if value is None else value
            for name, value in written.items()
        }

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        if BASELINE not in self.methods or self.methods[BASELINE].name != BASELINE:
            raise ValueError("methods: needs `none: {name: none}`, to compare the others with")
        return self

    def resolve(self, settings: Settings, dataset: Dataset) -> tuple[list[Condition], list[str]]:
        """The conditions that this data can give, and a note for each of the others."""
        conditions, notes = [], []
        for name, written in self.conditions.items():
            changes = written.model_dump(exclude_unset=True, exclude={"waveform"})
            simulate = settings.changed({"simulate": changes}).simulate
            condition = Condition(name, simulate, written.waveform)
            if lack := _lack(condition, dataset):
                notes.append(f"Skipped the condition “{name}”: the data has no {lack}.")
            else:
                conditions.append(condition)
        if not conditions:
            raise InputError(f"the data can give none of the grid's conditions. {notes[0]}")
        return conditions, notes


def load_grid(name: str | Path) -> Grid:
    path = shipped_or_own(name, GRIDS, "grid")
    return Grid.of(parse_yaml(read_text(path), str(path)) or {}, path)


def grid_settings(grid: Grid, config: Settings, overrides: Mapping[str, Any]) -> Settings:
    """The config, then the grid's own settings, then `--set`."""
    settings = config.changed(grid.settings, "the grid's settings").changed(overrides)
    before, after = config.objective, settings.objective
    if (before.name, before.weight, before.options) != (after.name, after.weight, after.options):
        raise InputError("objective: a grid's methods and weights set it, so change those")
    if any(one.applied(settings, 1).training.processes > 1 for one in grid.methods.values()):
        raise InputError("training.processes: a grid gives each run one process; use --jobs")
    return settings


def _lack(condition: Condition, dataset: Dataset) -> str | None:
    needed = [*(condition.simulate.subset or ())]
    if condition.simulate.labelled_modality:
        needed.append(condition.simulate.labelled_modality)
    if condition.simulate.audio_noise or condition.waveform:
        needed.append("audio")
    if absent := [name for name in needed if name not in dataset.turns.features]:
        return f"{absent[0]} modality"
    hidden = condition.simulate.hidden_labels
    for fold, split in product(dataset.folds, SPLITS[:2]):
        count = int(dataset.turns.labelled[fold[split]].sum())
        if round(hidden * count) == count > 0:
            return f"{split} label left, of its {count}"
    return "raw sound" if condition.waveform and "audio" in dataset.corpus.features else None
