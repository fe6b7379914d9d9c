"""Fine-tuning a network's top layers, through a linear classifier that is then thrown away."""

import logging
from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import get_linear_schedule_with_warmup

from unifast.data.arrays import Floats, Ints
from unifast.data.errors import InputError
from unifast.models.calibration import calibrate
from unifast.models.encoders.base import Piece
from unifast.models.encoders.examples import Examples
from unifast.models.encoders.extraction import pad
from unifast.models.encoders.networks.pretrained import PretrainedNetwork
from unifast.models.fusion.base import Scaler
from unifast.models.settings import TuningSettings

log = logging.getLogger(__name__)

_BATCHES_IN_POOL = 16  # sorted by length together, so that little is padding
_CLASSIFIER_RATE = 3e-4
_WARM_UP = 0.1  # of the steps


class _Classifier(nn.Module):
    def __init__(self, network: PretrainedNetwork, frozen_features: Floats, classes: int) -> None:
        super().__init__()
        self.network = network
        self.scaler = Scaler(frozen_features.shape[1])
        self.scaler.fit(frozen_features)
        self.linear = nn.Linear(frozen_features.shape[1], classes)
        # From zero, so that no random gradient disturbs the pretrained layers.
        nn.init.zeros_(self.linear.weight)

    def forward(self, pieces: Sequence[Piece]) -> Tensor:
        device = self.linear.weight.device
        batches = [pieces] if self.network.masks_padding else [[piece] for piece in pieces]
        padded = ([torch.as_tensor(part, device=device) for part in pad(one)] for one in batches)
        features = torch.cat([self.network(*inputs) for inputs in padded]).float()
        logits: Tensor = self.linear((features - self.scaler.mean) * self.scaler.scale)
        return logits


def tune(
    network: PretrainedNetwork,
    top: nn.Module,
    train: Examples,
    validation: Examples,
    frozen_features: Floats,
    *,
    classes: int,
    plan: TuningSettings,
    seed: int,
    device: torch.device,
) -> dict[str, Tensor]:
    """The weights of `top`, the network's last layers, after the epoch that validated best."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    model = _Classifier(network, frozen_features, classes).to(device)
    top.requires_grad_()
    _halve_precision(network.blocks, device)
    groups = [
        {"params": top.parameters(), "lr": plan.learning_rate},
        {"params": model.linear.parameters(), "lr": _CLASSIFIER_RATE},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    steps = plan.epochs * ceil(len(train.label) / plan.batch_size)
    schedule = get_linear_schedule_with_warmup(optimiser, int(_WARM_UP * steps), steps)

    best_loss, best = np.inf, {}
    for epoch in range(1, plan.epochs + 1):
        top.train()
        for rows in _batches(train.lengths, plan.batch_size, random):
            logits = model(train.pieces(rows))
            label = torch.as_tensor(train.label[rows], device=device)
            functional.cross_entropy(logits, label).backward()
            nn.utils.clip_grad_norm_(top.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        loss = _validate(model.eval(), validation, plan.batch_size)
        log.info("epoch %d: validation loss %.3f", epoch, loss)
        if loss < best_loss:
            tuned = ((name, one) for name, one in network.named_parameters() if one.requires_grad)
            best_loss, best = loss, {name: one.detach().cpu().clone() for name, one in tuned}
    return best


def _batches(lengths: Ints, size: int, random: np.random.Generator) -> Iterator[Ints]:
    order, pool = random.permutation(len(lengths)), size * _BATCHES_IN_POOL
    for start in range(0, len(order), pool):
        rows = order[start : start + pool]
        rows = rows[np.argsort(lengths[rows], kind="stable")]
        for first in random.permutation(range(0, len(rows), size)):
            yield rows[first : first + size]


@torch.inference_mode()
def _validate(model: _Classifier, examples: Examples, size: int) -> float:
    order = np.argsort(examples.lengths)
    batches = np.array_split(order, ceil(len(order) / size))
    logits = torch.cat([model(examples.pieces(rows)) for rows in batches])
    if not logits.isfinite().all():
        raise InputError("fine-tuning diverged; lower tuning.learning_rate")
    return calibrate(logits.cpu().numpy(), examples.label[order])[1]


def _halve_precision(blocks: nn.ModuleList, device: torch.device) -> None:
    """bfloat16 where the hardware has it, and in the blocks alone: a spectrogram needs more."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for block in blocks if native else ():
        block.forward = torch.autocast(device.type, torch.bfloat16)(block.forward)
