"""From data to a finished run."""

from unifast.app.training.run import train

__all__ = ["train"]
