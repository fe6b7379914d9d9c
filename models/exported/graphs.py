"""Writing torch modules as ONNX, in float32 or with int8 weights."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.models.fusion.ensemble import Ensemble

_LARGE_TABLE = 5000  # rows; positions are few, and stay exact
_BLOCK = 128
_INT8_ARITHMETIC = 4  # ONNX Runtime's `accuracy_level`


def write_graph(
    module: nn.Module,
    inputs: Sequence[Any],
    free_axes: Sequence[Sequence[int]],
    file: Path,
    *,
    int8: bool = False,
) -> None:
    """`inputs` are examples, and `free_axes` are those of each that may have any length."""
    if int8:
        _shrink_tables(module)
    with _quietly():
        program = torch.onnx.export(
            _Positional(module).eval(),
            tuple(map(torch.as_tensor, inputs)),
            dynamic_shapes=(tuple(dict.fromkeys(a, torch.export.Dim.AUTO) for a in free_axes),),
            opset_version=21,
            verbose=False,
        )
        assert program is not None
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with the paths of this machine
        if int8:
            _save_int8(program.model_proto, file)
        else:
            program.save(file, external_data=False)


class HeadGraph(nn.Module):
    """One fold's heads on the arrays of `head_inputs`."""

    def __init__(self, head: Ensemble) -> None:
        super().__init__()
        self.head = head

    def forward(self, present: Tensor, conversation: Tensor, speaker: Tensor, *rows: Tensor) -> Any:
        features: dict[str, Tensor] = dict(zip(self.head.modalities, rows, strict=True))
        return self.head(Batch(features, present, conversation, speaker, label=speaker))


class _Positional(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, *inputs: Tensor) -> Any:
        return self.module(*inputs)


class _Int8Table(nn.Module):
    rows: Tensor
    scales: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.register_buffer("scales", weight.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127)
        self.register_buffer("rows", (weight / self.scales).round().to(torch.int8))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.rows[tokens].float() * self.scales[tokens]


def _shrink_tables(module: nn.Module) -> None:
    for name, table in list(module.named_modules()):
        if type(table) is nn.Embedding and table.num_embeddings > _LARGE_TABLE:
            module.set_submodule(name, _Int8Table(table.weight.detach()))


def _save_int8(graph: Any, file: Path) -> None:
    """Blockwise, so that activations are scaled row by row and never by their batch-mates."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(
        graph, bits=8, block_size=_BLOCK, is_symmetric=True, accuracy_level=_INT8_ARITHMETIC
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(file), use_external_data_format=False)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter and the quantizer log every node, and the latter configures the root logger."""
    handlers = logging.root.handlers[:]
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            yield
    finally:
        logging.disable(logging.NOTSET)
        logging.root.handlers[:] = handlers
