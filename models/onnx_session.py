"""One ONNX file as a function of arrays."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from unifast.data.errors import InputError


class Session:
    def __init__(self, file: Path, threads: int = 0) -> None:
        """With no `threads`, it uses the cores that this process may run on."""
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or cores()
        # Several sessions take turns: one that spins after its call would hold up the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        _share_buffers()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # every input has another length
        # Without VNNI, an x86 processor overflows in int8 products unless it takes a slower way.
        options.add_session_config_entry("session.x64quantprecision", "0" if _has_vnni() else "1")
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise InputError(f"{file}: missing, damaged or not an ONNX model") from error
        self.inputs = self._session.get_inputs()
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, *arrays: NDArray[Any]) -> list[Any]:
        feed = {one.name: array for one, array in zip(self.inputs, arrays, strict=True)}
        return list(self._session.run(None, feed))


@cache
def _share_buffers() -> None:
    """Fresh memory for each tensor costs a sixth of the time, so all sessions share a pool."""
    import onnxruntime as ort

    memory = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # the program around this one has registered a pool already
        ort.create_and_register_allocator(memory, ort.OrtArenaCfg(0, -1, -1, -1))


@cache
def _has_vnni() -> bool:
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        return "_vnni" in next((line for line in lines if line.startswith("flags")), "")
    return False


def cores() -> int:
    if threads := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]:
        return int(threads)
    from joblib import cpu_count  # unlike the runtime's own count, it knows a container's quota

    return int(cpu_count())
