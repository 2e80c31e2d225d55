import pytest
from numba import cuda

from samplers.cuda.device import open_device

SIMULATED = hasattr(cuda, "simulator") and cuda.jit.__module__.startswith("numba.cuda.simulator")

if SIMULATED:
    # The simulator has no registers, and refuses the hint about them.
    _jit = cuda.jit
    cuda.jit = lambda *arguments, max_registers=None, **options: _jit(*arguments, **options)


@pytest.fixture
def simulated():
    return SIMULATED


@pytest.fixture
def gpu(monkeypatch):
    """The batch class, on a real card or on a tiny simulated one."""
    if not cuda.is_available():
        pytest.skip("needs a card, or NUMBA_ENABLE_CUDASIM=1")
    batch_class = open_device()
    if SIMULATED:
        from samplers.cuda import batch, dense

        monkeypatch.setattr(batch, "card", lambda: batch.Card(processors=2, free_bytes=10**8))
        monkeypatch.setattr(dense, "STRETCH", 4)
    return batch_class
