"""One ONNX file as a function of arrays."""

import os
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
        # Every input has another length, so kept buffers would only pile up.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        # Without VNNI, an x86 processor would otherwise overflow in int8 products.
        options.add_session_config_entry("session.x64quantprecision", "1")
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no base class
            raise InputError(f"{file}: missing, damaged or not an ONNX model") from error
        self.inputs = self._session.get_inputs()
        self.outputs = self._session.get_outputs()
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, *arrays: NDArray[Any]) -> list[Any]:
        feed = {one.name: array for one, array in zip(self.inputs, arrays, strict=True)}
        return list(self._session.run(None, feed))


def cores() -> int:
    if threads := os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]:
        return int(threads)
    from joblib import cpu_count  # unlike the runtime's own count, it knows a container's quota

    return int(cpu_count())
