"""Opens the GPU, or says what is missing."""

import functools
from importlib.util import find_spec

from samplers.cpu.reads import Batch
from samplers.cuda import DeviceError
from samplers.support.clock import compiling


@functools.cache
def open_device() -> type[Batch]:
    """Return the batch class for the GPU, or raise `DeviceError`."""
    if find_spec("numba_cuda") is None:
        raise DeviceError(
            "device='cuda' needs the cuda extra. In a clone of qubo-place, run: pip install '.[cuda]'"
        )
    with compiling():
        from numba import cuda

        if not cuda.is_available():
            reason = " ".join(str(cuda.cuda_error()).split())
            if "NO_DEVICE" in reason or reason == "None":
                raise DeviceError(
                    "device='cuda' found the NVIDIA driver, but no card. Check CUDA_VISIBLE_DEVICES."
                )
            raise DeviceError(f"device='cuda' needs a working NVIDIA driver, and found none: {reason}")
        cuda.current_context()

        from samplers.cuda.batch import CudaBatch

    return CudaBatch
