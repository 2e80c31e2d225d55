"""Every kernel compiles for an H100. This needs the CUDA compiler, but no card."""

from types import SimpleNamespace

import pytest
from numba import boolean, cuda, float32, float64, int8, int16, int32, int64, uint64

import qubo_place as qp
from samplers.primitives.acceptance import DESCENT, GIBBS, JOHNSON, METROPOLIS

BITS = uint64[:, :, ::1]
SHARED = (
    BITS,
    BITS,
    BITS,
    int64[:, ::1],
    uint64[:, ::1],
    uint64[::1],
    float32[::1],
    int64,
    int64,
    int64,
    boolean,
    boolean,
)


@pytest.fixture
def ptx(simulated, monkeypatch):
    if simulated:
        pytest.skip("the simulator compiles nothing")
    # Device functions are compiled for the current card, whatever the kernel's target is.
    h100 = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: h100)

    def compile_for_sm_90(kernel, *signature):
        text, _ = cuda.compile_ptx(kernel.py_func, signature, cc=(9, 0), fastmath=True)
        assert ".target sm_90" in text
        return text

    return compile_for_sm_90


@pytest.mark.parametrize(
    ("rule", "slot_bits", "lanes"), [(METROPOLIS, 8, 32), (GIBBS, 16, 8), (JOHNSON, 32, 16), (DESCENT, 64, 8)]
)
def test_sparse_sweep_works_in_integers_and_float32(ptx, rule, slot_bits, lanes):
    from samplers.cuda.sparse import sparse_kernel

    model = int32[::1], int32[:, ::1], int32[::1], (int16 if slot_bits == 8 else int64)[::1], int64[::1]
    assert ".f64" not in ptx(sparse_kernel(rule, slot_bits, lanes), *model, *SHARED)


@pytest.mark.parametrize("whole", [int32, int64])
def test_dense_sweep_works_in_integers_and_float32(ptx, whole):
    from samplers.cuda.dense import dense_kernel

    assert ".f64" not in ptx(
        dense_kernel(METROPOLIS, whole is int64), whole[:, ::1], int64[::1], whole[:, ::1], *SHARED
    )


def test_state_kernels_compile(ptx):
    from samplers.cuda import words

    assert "st.global" in ptx(words.write_states, BITS, int8[:, ::1], int64, uint64[::1], int64, int64)
    assert "st.global" in ptx(words.read_samples, BITS, int64, int64, int64, int8[:, ::1])
    model = float64[::1], int64[::1], int32[::1], float64[::1]
    assert ".f64" in ptx(words.sum_energies, BITS, int64, int64, int64, *model, float64[:, ::1])


@pytest.mark.skipif(cuda.is_available(), reason="there is a card")
def test_without_a_card_the_sampler_says_what_is_missing_and_does_not_fall_back():
    with pytest.raises(qp.DeviceError, match=r"NVIDIA driver"):
        qp.MetropolisSampler().sample_ising({0: 1}, {}, device="cuda")
