"""A grid file: which methods to compare, under which conditions, over how many seeds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from unifast.app.evaluation.conditions import Condition
from unifast.app.reports.comparisons import BASELINE
from unifast.app.settings import CONFIGS, Settings, parse_yaml, shipped_or_own
from unifast.app.training.dataset import Dataset
from unifast.data.errors import InputError, read_text
from unifast.data.media.augmentation import Degradation
from unifast.data.settings import Section, SimulationSettings
from unifast.models.settings import ObjectiveSettings

GRIDS = CONFIGS / "grids"


class Method(Section):
    name: str
    options: dict[str, Any] = Field(default_factory=dict)
    scale: Annotated[float, Field(gt=0)] = 1.0  # moves the weights that are searched

    def objective(self, weight: float) -> ObjectiveSettings:
        return ObjectiveSettings(name=self.name, options=self.options, weight=weight)


class ConditionSettings(SimulationSettings):
    """Only the keys that are written replace those of the run's settings."""

    waveform: Degradation | None = None


class Grid(Section):
    """`weights` are UniFast-HGR's, and each other objective gets those of equal pull."""

    seeds: Annotated[int, Field(ge=1, le=1000)]
    weights: tuple[Annotated[float, Field(gt=0)], ...] = ()  # by default, only the config's own
    settings: dict[str, Any] = Field(default_factory=dict)
    methods: dict[str, Method]
    conditions: Annotated[dict[str, ConditionSettings], Field(min_length=1)]

    @model_validator(mode="after")
    def _has_baseline(self) -> Self:
        if self.methods.get(BASELINE) != Method(name=BASELINE):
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
                notes.append(f"Skipped the condition {name}: the data has no {lack}.")
            else:
                conditions.append(condition)
        if not conditions:
            raise InputError(f"the data can give none of the grid's conditions. {notes[0]}")
        return conditions, notes


def load_grid(name: str | Path) -> Grid:
    path = shipped_or_own(name, GRIDS, "grid")
    return Grid.of(parse_yaml(read_text(path), str(path)), path)


def grid_settings(grid: Grid, config: Settings, overrides: Mapping[str, Any]) -> Settings:
    """The config, then the grid's own settings, then `--set`."""
    settings = config.changed(grid.settings, "the grid's settings").changed(overrides)
    if settings.objective != config.objective:
        raise InputError("objective: a grid's methods and weights set it, so change those")
    if settings.training.processes > 1:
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
    return "raw sound" if condition.waveform and "audio" in dataset.corpus.features else None
