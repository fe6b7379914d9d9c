"""Objectives that reward agreement between views of the same samples. They need torch alone."""

from inspect import Parameter, signature
from typing import Any

from unifast.models.importing import import_class
from unifast.models.objectives.barlow_twins import BarlowTwins
from unifast.models.objectives.base import Objective, PairwiseObjective
from unifast.models.objectives.cca import CCA
from unifast.models.objectives.cka import CKA
from unifast.models.objectives.cosine import Cosine
from unifast.models.objectives.dcor import DistanceCorrelation
from unifast.models.objectives.distillation import Distillation
from unifast.models.objectives.dot import DotProduct
from unifast.models.objectives.idcor import IdCor
from unifast.models.objectives.infonce import InfoNCE
from unifast.models.objectives.none import NoObjective
from unifast.models.objectives.optfast import OptFastHGR
from unifast.models.objectives.optfast_triu import OptFastTriuHGR
from unifast.models.objectives.soft_cca import SoftCCA
from unifast.models.objectives.soft_hgr import SoftHGR
from unifast.models.objectives.unifast import UniFastHGR
from unifast.models.objectives.vicreg import VICReg

__all__ = ["OBJECTIVES", "Objective", "OptFastHGR", "PairwiseObjective", "UniFastHGR", "objective"]

OBJECTIVES: dict[str, type[Objective]] = {
    "unifast": UniFastHGR,
    "optfast": OptFastHGR,
    "optfast-triu": OptFastTriuHGR,
    "none": NoObjective,
    "dot": DotProduct,
    "cosine": Cosine,
    "soft-hgr": SoftHGR,
    "cca": CCA,
    "deep-cca": CCA,  # the same loss; what differs is the network that makes the views
    "soft-cca": SoftCCA,
    "cka": CKA,
    "dcor": DistanceCorrelation,
    "idcor": IdCor,
    "infonce": InfoNCE,
    "vicreg": VICReg,
    "barlow-twins": BarlowTwins,
    "distillation": Distillation,
}


def objective(name: str, **options: Any) -> Objective:
    """Build an objective: `module(views, present=None)` is to be maximised.

    `name` is one of `OBJECTIVES`, or a subclass of `Objective` as `module:Class`.
    """
    if name not in OBJECTIVES and ":" not in name:
        raise ValueError(
            f"unknown objective {name!r}; choose from {', '.join(OBJECTIVES)}, or a module:Class"
        )
    found: type[Objective] = OBJECTIVES.get(name) or import_class(name, Objective)
    known = signature(found).parameters
    takes_any = any(one.kind is Parameter.VAR_KEYWORD for one in known.values())
    for option in options:
        if option not in known and not takes_any:
            raise ValueError(
                f"objective {name!r} has no option {option!r}; it has {', '.join(known)}"
            )
    return found(**options)
