"""Settings of the optimisation."""

from typing import Annotated, Any, Literal

from pydantic import Field

from unifast.data.conversation import Modality
from unifast.data.settings import Section
from unifast.models.device import DEVICE_NAME

LoggerName = Literal["csv", "tensorboard", "wandb"]
Count = Annotated[int, Field(ge=1)]


class ObjectiveSettings(Section):
    name: str = "unifast"
    weight: Annotated[float, Field(ge=0)] = 1.0
    options: dict[str, Any] = Field(default_factory=dict)


class TuningSettings(Section):
    layers: dict[Modality, Annotated[int, Field(ge=0)]] = Field(default_factory=dict)
    epochs: Count = 3
    batch_size: Count = 16
    learning_rate: Annotated[float, Field(gt=0)] = 0.00005


class AdaptingSettings(Section):
    # The prior deviation of the correction, in logits. By default, cross-validation chooses it.
    strength: Annotated[float, Field(gt=0)] | None = None


class TrainingSettings(Section):
    heads: Annotated[int, Field(ge=1, le=100)] = 1  # trained apart, and averaged
    refit: bool = False
    epochs: Annotated[int, Field(ge=0)] = 40  # 0 keeps what the head's `prepare` found
    patience: Count = 8
    batch_size: Annotated[int, Field(ge=2)] = 128  # utterances, in each process
    learning_rate: Annotated[float, Field(gt=0)] = 0.001
    weight_decay: Annotated[float, Field(ge=0)] = 0.05
    device: Annotated[str, Field(pattern=DEVICE_NAME)] = "auto"
    processes: Count = 1
    loggers: tuple[LoggerName, ...] = ()
