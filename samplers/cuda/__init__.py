"""The Metropolis sampler's kernels for NVIDIA GPUs. Importing this package needs no GPU."""

import functools
from importlib.util import find_spec

from samplers.compiler import compiling
from samplers.reads import Batch


class DeviceError(ValueError):
    """The GPU cannot be used. The message says what is missing."""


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
