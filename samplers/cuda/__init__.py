"""The Metropolis sampler's kernels for NVIDIA GPUs. Importing this package needs no GPU."""


class DeviceError(ValueError):
    """The GPU cannot be used. The message says what is missing."""
