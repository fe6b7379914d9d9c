"""Faster matrix products for a frozen torch network."""

import platform
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional


class OneDnnLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input.contiguous().to_mkldnn(), self.weight, self.bias).to_dense()


def use_onednn(frozen: nn.Module) -> None:
    """Torch's default in float32, MKL, runs at half of oneDNN's speed on AMD processors."""
    if torch.backends.mkldnn.is_available() and platform.machine() in {"x86_64", "AMD64"}:
        for layer in frozen.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = OneDnnLinear


def use_bfloat16(blocks: Iterable[nn.Module], device: torch.device) -> None:
    """In the transformer's blocks alone, as a spectrogram needs more. Residuals stay float32."""
    for block in blocks:
        for layer in block.modules():
            if isinstance(layer, nn.Linear):
                layer.bfloat16()  # or autocast would round the weights again at every call
        block.forward = torch.autocast(device.type, torch.bfloat16)(block.forward)
