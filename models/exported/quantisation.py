"""Int8 layers for export. Each row is scaled by itself, so batch-mates change nothing."""

from math import gcd

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn
from torch.onnx.ops import symbolic

from unifast.models.speech.network import Memory, by_head

_LARGE_TABLE = 5000  # rows; positions are few, and stay exact
_BLOCK = 64  # columns that are rotated, or scaled, together
_GOLDEN_RATIO = 1.618034


def quantise(module: nn.Module, *, rotate: bool = True, weights_only: bool = False) -> None:
    """In place. The module can then be exported, but no longer run by torch."""
    for name, layer in list(module.named_modules(remove_duplicate=False)):
        if type(layer) is nn.Embedding and layer.num_embeddings > _LARGE_TABLE:
            module.set_submodule(name, Int8Embedding(layer))
        elif type(layer) is nn.Linear:
            module.set_submodule(
                name, Int8Weights(layer) if weights_only else Int8Linear(layer, rotate)
            )
        elif type(layer) is Memory:
            module.set_submodule(name, Int8Memory())


class Int8Embedding(nn.Module):
    rows: Tensor
    scales: Tensor

    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        scales = _scales(table.weight)
        self.register_buffer("scales", scales)
        self.register_buffer("rows", (table.weight / scales).round().to(torch.int8))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.rows[tokens].float() * self.scales[tokens]


class Int8Weights(nn.Module):
    """Small on the disk alone: the runtime restores float32 as it loads, and computes in that."""

    blocks: Tensor
    scales: Tensor

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # some models read them directly
        blocks = linear.weight.unflatten(1, (-1, gcd(linear.in_features, _BLOCK)))
        scales = _scales(blocks)
        rounded = (blocks / scales).round().to(torch.int8)
        self.register_buffer("scales", scales.permute(1, 2, 0).contiguous())
        self.register_buffer("blocks", rounded.permute(1, 2, 0).contiguous())

    def forward(self, input: Tensor) -> Tensor:
        product = input @ (self.blocks.float() * self.scales).flatten(0, 1)
        return product if self.bias is None else product + self.bias


class Int8Linear(nn.Module):
    """A transformer has a few huge activations, which would leave the rest of a row no precision.

    Rotating inputs and weights by one Hadamard matrix spreads them, and leaves the product alone.
    """

    columns: Tensor
    scales: Tensor
    rotation: Tensor | None

    def __init__(self, linear: nn.Linear, rotate: bool) -> None:
        super().__init__()
        rotation = torch.tensor(hadamard(_BLOCK) / _BLOCK**0.5).float()
        fits = linear.in_features % _BLOCK == 0
        self.register_buffer("rotation", rotation if rotate and fits else None)
        self.weight, self.bias = linear.weight, linear.bias  # some models read them directly
        weight = self._rotated(linear.weight)
        scales = _scales(weight)
        self.register_buffer("scales", scales.flatten())
        self.register_buffer("columns", (weight / scales).round().to(torch.int8).T.contiguous())

    def forward(self, input: Tensor) -> Tensor:
        rows = self._rotated(input.flatten(0, -2))
        scales = _scales(rows)
        product = scales * symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            [
                _unsigned(rows / scales, 128),
                self.columns,
                torch.tensor(1.0),
                self.scales,
                _byte(128),
            ],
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


class Int8Memory(Memory):
    """Each token reads all of a window's keys and values, so their size sets the decoder's speed.

    ONNX Runtime's quick product of a row and a matrix takes no zero point, and on some processors
    overflows unless the row has seven bits.
    """

    parts = 6

    def store(self, keys: Tensor, values: Tensor, heads: int) -> list[Tensor]:
        keys, key_scales, _ = _centred_and_rounded(keys, heads)  # softmax ignores their mean
        values, value_scales, mean_value = _centred_and_rounded(values, heads)
        offsets = keys @ torch.full((keys.shape[3], 1), 64.0)  # what the queries' zero point adds
        of_keys = [keys.to(torch.int8).mT, key_scales.mT, offsets.mT]
        return [*of_keys, values.to(torch.int8), value_scales.mT, mean_value]

    def attend(self, queries: Tensor, *stored: Tensor) -> tuple[Tensor, Tensor]:
        keys, key_scales, offsets, values, value_scales, mean_value = stored
        step = queries.abs().amax(3, keepdim=True) / 63 + 1e-20
        scores = _product(_unsigned(queries / step, 64), keys) - offsets
        weights = (scores * key_scales * step).softmax(3)
        # Most weights are under half a step. Dithering keeps their sum, which rounding would lose.
        dither = torch.tensor([n * _GOLDEN_RATIO % 1 - 0.5 for n in range(values.shape[2])])
        scaled = weights * value_scales
        step = scaled.amax(3, keepdim=True) / 127
        return _product(_unsigned(scaled / step + dither, 0), values) * step + mean_value, weights


def _centred_and_rounded(rows: Tensor, heads: int) -> list[Tensor]:
    """Whole numbers, their scales and the mean, by head. The runtime reduces only rows quickly."""
    batch, frames, width = rows.shape
    mean = torch.full((1, frames), 1 / frames) @ rows
    centred = (rows - mean).reshape(-1, width // heads)
    scales = _scales(centred)
    rounded = (centred / scales).round()
    parts = rounded.reshape(rows.shape), scales.reshape(batch, frames, heads), mean
    return [by_head(part, heads) for part in parts]


def _scales(rows: Tensor) -> Tensor:
    largest = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return largest / 127 + 1e-20


def _unsigned(values: Tensor, zero_point: int) -> Tensor:
    inputs = [values, torch.tensor(1.0), _byte(zero_point)]
    return symbolic("QuantizeLinear", inputs, dtype=torch.uint8, shape=values.shape, version=21)


def _product(row: Tensor, matrix: Tensor) -> Tensor:
    shape = (*row.shape[:-1], matrix.shape[-1])
    return symbolic(
        "MatMulInteger", [row, matrix], dtype=torch.int32, shape=shape, version=21
    ).float()


def _byte(value: int) -> Tensor:
    return torch.tensor(value, dtype=torch.uint8)
