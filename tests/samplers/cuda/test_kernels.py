"""The real kernels on tiny models. These run on a card, or under numba's simulator."""

import dimod
import numpy as np
import pytest

from samplers.annealers.metropolis import MetropolisSampler
from samplers.cpu.reads import Settings
from samplers.cuda import DeviceError
from samplers.models.graph import read_graph
from samplers.models.packing import pack
from samplers.primitives.noise import read_keys
from samplers.schedules.cooling import Constant
from tests.oracles import FIELD_TYPES, ground_energy, is_local_minimum, random_model

# The simulator works on NumPy scalars, which warn where a GPU's integers wrap as intended.
pytestmark = pytest.mark.filterwarnings("ignore:overflow encountered")


def sample(bqm, **options):
    return MetropolisSampler().sample(bqm, device="cuda", **{"seed": 0} | options)


@pytest.fixture(params=["sparse", "dense"])
def layout(request, gpu, monkeypatch):
    monkeypatch.setattr("samplers.cuda.batch._is_dense", lambda packed: request.param == "dense")
    return request.param


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_finds_the_enumerated_ground_state(layout, vartype):
    bqm = random_model(6, 0.7, vartype=vartype)
    sampleset = sample(bqm, num_reads=7, num_sweeps=12)
    dimod.testing.assert_sampleset_energies(sampleset, bqm)
    assert sampleset.first.energy == pytest.approx(ground_energy(bqm))


@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_fields_and_tracked_energies_equal_a_recount(gpu, layout, kind):
    bqm = random_model(6, 0.7, kind, "BINARY")
    packed = pack(read_graph(bqm), 1.0)
    assert packed.dtype == kind
    settings = Settings(track=True, keep_best=True)
    with gpu(packed, settings, np.zeros((0, 6), np.int8), read_keys(1, 0, 11)) as batch:
        assert batch.advance(np.full(3, 0.5 / FIELD_TYPES[kind][0])) > 0
        for best in (False, True):
            samples = batch.results(best)[0]
            assert batch.energies(best) == pytest.approx(bqm.energies((samples, range(6))), abs=1e-6)
        if layout == "dense":
            couplings = np.zeros((6, 6))
            for (u, v), bias in bqm.quadratic.items():
                couplings[u, v] = couplings[v, u] = bias
            fields = batch._model[-1].copy_to_host()[:11, :6] * packed.unit
            assert fields == pytest.approx(batch.results()[0] @ couplings, abs=1e-6)


def test_initial_states_come_back_after_no_sweeps(layout):
    states = np.random.default_rng(0).integers(0, 2, (9, 5))
    sampleset = sample(random_model(5, vartype="BINARY"), initial_states=(states, range(5)), num_sweeps=0)
    assert (sampleset.record.sample == states).all()


def test_descent_ends_at_local_minima(layout):
    bqm = random_model(6, kind="int8")
    assert all(is_local_minimum(bqm, row) for row in sample(bqm, num_reads=5, num_sweeps=0, descend=True))


def test_restarts_continue_from_the_lowest_read(layout):
    bqm = random_model(6)
    options = {"num_reads": 8, "num_sweeps": 2, "cooling": Constant(0)}
    assert (
        sample(bqm, parallel="restart", **options).record.energy.max()
        <= sample(bqm, **options | {"num_sweeps": 1}).first.energy
    )


def test_samples_do_not_depend_on_batches_or_launch_shapes(gpu, monkeypatch):
    from samplers.cuda import batch

    bqm, options = random_model(8, 0.2, "int8"), {"num_reads": 70, "num_sweeps": 2, "keep_best": True}
    expected = sample(bqm, **options).record.sample
    assert len(np.unique(expected, axis=0)) > 1
    monkeypatch.setattr(batch, "_room", lambda packed: 64)
    assert (sample(bqm, **options).record.sample == expected).all()
    # So few threads a block that words are full, and each colour is spread over several blocks.
    monkeypatch.setattr(batch, "card", lambda: batch.Card(processors=3, free_bytes=10**8))
    monkeypatch.setattr(batch, "_CLASS_WORTH_A_LAUNCH", 1)
    monkeypatch.setattr(batch, "_BLOCK", 2)
    assert (sample(bqm, **options).record.sample == expected).all()


def test_a_model_beyond_the_free_memory_is_refused(gpu, monkeypatch):
    from samplers.cuda import batch

    monkeypatch.setattr(batch, "card", lambda: batch.Card(processors=2, free_bytes=1000))
    with pytest.raises(DeviceError, match="free memory"):
        sample(random_model(8))


def test_orders_that_the_gpu_lacks_are_refused(gpu):
    with pytest.raises(ValueError, match="need device='cpu'"):
        sample(random_model(3), randomize_order=True)
