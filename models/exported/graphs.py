"""Writing torch modules as ONNX."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from onnxscript import ir
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.models.exported.contents import Unexportable
from unifast.models.fusion.ensemble import Ensemble


def write_graphs(
    modules: Mapping[Path, nn.Module], inputs: Sequence[Any], free_axes: Sequence[Sequence[int]]
) -> None:
    """`inputs` are examples, and `free_axes` are those of each that may have any length.

    Tracing is slow, so several `modules` must differ only in their weights, and share one trace.
    """
    first, *others = (_Positional(module).eval() for module in modules.values())
    try:
        with _quietly():
            program = torch.onnx.export(
                first,
                tuple(map(torch.as_tensor, inputs)),
                dynamic_shapes=(tuple(dict.fromkeys(a, torch.export.Dim.AUTO) for a in free_axes),),
                opset_version=21,
                optimize=not others,  # it would fold the first one's weights into the graph
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise Unexportable(f"torch cannot write it as ONNX ({cause})") from error
    assert program is not None
    graph = program.model.graph
    for node in graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with the paths of this machine
    for file, module in zip(modules, (first, *others), strict=True):
        if module is not first:
            weights = module.state_dict()
            for name in weights.keys() & graph.initializers.keys():
                graph.initializers[name].const_value = ir.tensor(weights[name].numpy(), name=name)
        # Weights in a file of their own are mapped into memory, and not parsed.
        program.save(file, external_data=True)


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


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter logs every node."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            yield
    finally:
        logging.disable(logging.NOTSET)
