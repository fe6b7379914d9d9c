"""A pretrained network with fine-tuned top layers."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load
from torch import Tensor, nn

from unifast.data.errors import InputError, reading
from unifast.models.encoders.networks.pretrained import PieceNetwork


class TunedNetwork(PieceNetwork):
    """Each fold tunes a copy of its own, and the features are theirs side by side."""

    def __init__(self, pretrained: PieceNetwork, files: Sequence[Path]) -> None:
        super().__init__()
        self.masks_padding = pretrained.masks_padding
        self.copies = nn.ModuleList(_with_weights(pretrained, file) for file in files)

    def forward(self, pieces: Tensor, lengths: Tensor) -> Tensor:
        return torch.cat([copy(pieces, lengths) for copy in self.copies], dim=1)


def _with_weights(pretrained: PieceNetwork, file: Path) -> PieceNetwork:
    with reading(file):
        content = file.read_bytes()
    try:
        tuned = load(content)
        shared = {id(one): one for name, one in pretrained.named_parameters() if name not in tuned}
        copy = deepcopy(pretrained, shared)
        copy.load_state_dict(copy.state_dict() | tuned)
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{file}: damaged, or not the weights of this encoder") from error
    return copy
