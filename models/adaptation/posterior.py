"""Maximum a posteriori fits by L-BFGS, under a Gaussian prior that is centred on the source.

So a few labels move the model a little, and nothing needs early stopping.
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

from unifast.models.adaptation.head import Correction

# Prior deviations, in logits. `strength` is that of the features' weights.
_DEVIATIONS = {"log_trust": 0.15, "from_source": 0.5, "offsets": 0.3, "prior": 1.0}
_NEW_CLASS_DEVIATION = 2.0  # of `from_source`, where the source's answer is all there is to go on


def penalty(fitted: Correction, start: Correction, strength: float) -> Tensor:
    """The negative log prior."""
    is_new = start.translation.sum(0) == 0
    deviations: dict[str, Tensor | float] = {
        **_DEVIATIONS,
        "from_source": torch.where(is_new, _NEW_CLASS_DEVIATION, _DEVIATIONS["from_source"]),
    }
    centres = dict(start.named_parameters())
    terms = [
        ((value - centres[name].detach()) / deviations.get(name, strength)).square().sum()
        for name, value in fitted.named_parameters()
    ]
    return torch.stack(terms).sum() / 2


def minimise(loss: Callable[[], Tensor], moved: Iterable[nn.Parameter], steps: int = 60) -> None:
    optimiser = torch.optim.LBFGS(
        list(moved),
        max_iter=steps,
        history_size=8,
        tolerance_change=1e-6,
        line_search_fn="strong_wolfe",
    )

    def evaluated() -> Tensor:
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    optimiser.step(evaluated)
