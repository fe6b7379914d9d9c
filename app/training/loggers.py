"""Lightning's loggers, by the names that `training.loggers` takes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from lightning.pytorch import loggers

from unifast.data.errors import InputError
from unifast.models.settings import LoggerName


def check_installed(names: Sequence[LoggerName]) -> None:
    """Each logger is named as the module that it needs."""
    for name in names:
        if not find_spec(name):
            raise InputError(f"training.loggers: {name} needs `pip install {name}`")


@contextmanager
def opened(names: Sequence[LoggerName], folder: Path, fit: str) -> Iterator[list[loggers.Logger]]:
    """Loggers for one head's training, which keep their files in `folder`."""
    made = [_logger(name, folder, fit) for name in names]
    try:
        yield made
    finally:
        for logger in made:
            if isinstance(logger, loggers.WandbLogger):
                logger.experiment.finish()  # or the next head would join this one's curves


def _logger(name: LoggerName, folder: Path, fit: str) -> loggers.Logger:
    folder.mkdir(exist_ok=True)
    if name == "wandb":
        return loggers.WandbLogger(fit, folder, group=folder.resolve().parent.name)
    kind = loggers.CSVLogger if name == "csv" else loggers.TensorBoardLogger
    return kind(folder / name, fit)
