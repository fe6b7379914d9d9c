"""Emotion recognition in conversations from words, voice and face."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unifast.app.inference.outputs.saving import save_scores
    from unifast.app.inference.scorer import Scorer
    from unifast.data.errors import InputError
    from unifast.models.analysis.ace import maximal_correlation
    from unifast.models.analysis.cca import SharedProjection
    from unifast.models.analysis.dependence import agreement
    from unifast.models.analysis.hscore import h_score
    from unifast.models.analysis.transfer import task_order, transferability
    from unifast.models.objectives import OptFastHGR, UniFastHGR, objective

__version__ = "0.2.0"

__all__ = [
    "InputError",
    "OptFastHGR",
    "Scorer",
    "SharedProjection",
    "UniFastHGR",
    "agreement",
    "h_score",
    "maximal_correlation",
    "objective",
    "save_scores",
    "task_order",
    "transferability",
]

_HOMES = {
    "InputError": "unifast.data.errors",
    "OptFastHGR": "unifast.models.objectives",
    "Scorer": "unifast.app.inference.scorer",
    "UniFastHGR": "unifast.models.objectives",
    "objective": "unifast.models.objectives",
    "save_scores": "unifast.app.inference.outputs.saving",
    "SharedProjection": "unifast.models.analysis.cca",
    "agreement": "unifast.models.analysis.dependence",
    "h_score": "unifast.models.analysis.hscore",
    "maximal_correlation": "unifast.models.analysis.ace",
    "task_order": "unifast.models.analysis.transfer",
    "transferability": "unifast.models.analysis.transfer",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import unifast` does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'unifast' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
