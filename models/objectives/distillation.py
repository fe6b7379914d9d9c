"""Plain distillation (Hinton et al. 2015), with the views' joint prediction as the teacher."""

from torch import Tensor

from unifast.models.objectives.base import PairwiseObjective


class Distillation(PairwiseObjective):
    """−(KL(t ‖ softmax x) + KL(t ‖ softmax y)) / 2, as a mean over rows. The views are logits.

    The teacher t = softmax(x + y) passes no gradient. It follows the surer view, so a modality that
    no label reaches learns from the other and not the reverse.
    """

    def pair(self, x: Tensor, y: Tensor) -> Tensor:
        teacher = (x + y).detach().log_softmax(1)
        students = (x.log_softmax(1) + y.log_softmax(1)) / 2
        return (teacher.exp() * (students - teacher)).sum(1).mean()
