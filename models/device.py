"""Choosing where the networks run. On a machine with no GPU, that imports no torch."""

import ctypes
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from unifast.data.errors import InputError

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

DEVICE_NAME = r"^(auto|cpu|mps|cuda(:\d+)?)$"


@cache
def resolve_device(name: str) -> str:
    """A device that works. `auto` is the CUDA GPU if there is one, and else the CPU."""
    if not re.match(DEVICE_NAME, name):
        raise InputError(f"device: {name!r} is none of auto, cpu, cuda, cuda:N and mps")
    if name == "cpu" or (name == "auto" and not _has_gpu_driver()):
        return "cpu"
    gpu = "cuda" if name == "auto" else name
    if (fault := _fault_of(gpu)) is None:
        return gpu
    if name != "auto":
        raise InputError(f"device: {name} was asked for, but {fault}")
    log.warning("Using the CPU, as %s.", fault)
    return "cpu"


def choose_device(name: str) -> "torch.device":
    import torch

    return torch.device(resolve_device(name))


def asked_precision() -> str:
    return _setting("UNIFAST_PRECISION", "float32", "int8")


def asked_runtime() -> str:
    return _setting("UNIFAST_RUNTIME", "torch")


def _setting(variable: str, *choices: str) -> str:
    value = os.environ.get(variable, "").strip().lower() or "auto"
    if value not in ("auto", *choices):
        raise InputError(f"{variable}: expected auto or {' or '.join(choices)}, not {value!r}")
    return value


def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulating it is slower than float32."""
    import torch

    if device.startswith("cuda"):
        with torch.cuda.device(device):
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@contextmanager
def reporting_out_of_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        # CUDA and MPS share no class for it.
        if "out of memory" not in str(error):
            raise
        raise InputError("the GPU is out of memory; free some, or use --device cpu") from error


def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists()  # ROCm, which torch calls cuda too
    return True


def _fault_of(gpu: str) -> str | None:
    import torch

    kind, _, index = gpu.partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else int(torch.backends.mps.is_available())
    if int(index or 0) >= count:
        return f"torch sees only {count}" if count else "torch sees no GPU"
    try:
        # Torch lists a GPU that its build has no kernels for, and fails at the first of them.
        torch.ones(1, device=gpu).add(1).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        return f"this build of torch cannot use the GPU ({cause})"
    return None
