"""Int8 layers for export. Each row is scaled by itself, so batch-mates change nothing."""

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.onnx.ops import symbolic

_LARGE_TABLE = 5000  # rows; positions are few, and stay exact
_BLOCK = 64  # columns that are rotated together


def quantise(module: nn.Module, *, rotate: bool = True) -> None:
    """In place. The module can then be exported, but no longer run by torch."""
    for name, layer in list(module.named_modules(remove_duplicate=False)):
        if type(layer) is nn.Embedding and layer.num_embeddings > _LARGE_TABLE:
            module.set_submodule(name, Int8Embedding(layer))
        elif type(layer) is nn.Linear:
            module.set_submodule(name, Int8Linear(layer, rotate))


class Int8Embedding(nn.Module):
    rows: Tensor
    scales: Tensor

    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        scales = _row_scales(table.weight)
        self.register_buffer("scales", scales)
        self.register_buffer("rows", (table.weight / scales).round().to(torch.int8))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.rows[tokens].float() * self.scales[tokens]


class Int8Linear(nn.Module):
    """A transformer has a few huge activations, which would leave the rest of a row no precision.

    Rotating inputs and weights by one Hadamard matrix spreads them, and leaves the product alone.
    """

    columns: Tensor
    scales: Tensor
    rotation: Tensor | None
    one: Tensor
    zero_point: Tensor

    def __init__(self, linear: nn.Linear, rotate: bool) -> None:
        super().__init__()
        rotation = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5).float()
        fits = linear.in_features % _BLOCK == 0
        self.register_buffer("rotation", rotation if rotate and fits else None)
        self.weight, self.bias = linear.weight, linear.bias  # some models read them directly
        weight = self._rotated(linear.weight)
        scales = _row_scales(weight)
        self.register_buffer("scales", scales.flatten())
        self.register_buffer("columns", (weight / scales).round().to(torch.int8).T.contiguous())
        self.register_buffer("one", torch.tensor(1.0))
        self.register_buffer("zero_point", torch.tensor(128, dtype=torch.uint8))

    def forward(self, input: Tensor) -> Tensor:
        rows = self._rotated(input.flatten(0, -2))
        scales = _row_scales(rows)
        rounded = symbolic(
            "QuantizeLinear",
            [rows / scales, self.one, self.zero_point],
            dtype=torch.uint8,
            shape=rows.shape,
            version=21,
        )
        product = scales * symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            [rounded, self.columns, self.one, self.scales, self.zero_point],
            dtype=torch.float32,
            shape=(rows.shape[0], len(self.scales)),
            version=1,
        )
        product = product.reshape(*input.shape[:-1], len(self.scales))
        return product if self.bias is None else product + self.bias

    def _rotated(self, rows: Tensor) -> Tensor:
        if self.rotation is None:
            return rows
        return (rows.reshape(-1, _BLOCK) @ self.rotation).reshape(-1, rows.shape[1])


def _row_scales(rows: Tensor) -> Tensor:
    largest = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True))
    return largest / 127 + 1e-20
