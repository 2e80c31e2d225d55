import dimod
import numpy as np
import pytest

import qubo_place as qp
from samplers.cpu.batch import CpuBatch, Variant
from samplers.cpu.layouts import Dense, Recounted, Sparse
from samplers.cpu.reads import Settings
from samplers.models.graph import read_graph
from samplers.models.packing import pack
from samplers.primitives.noise import read_keys
from tests.oracles import FIELD_TYPES, random_model


def with_cliques(kind, vartype):
    bqm = random_model(23, 0.15, kind, vartype)
    for members in (range(2, 9), range(9, 14), range(16, 23)):
        for u in members:
            for v in range(members[0], u):
                bqm.set_quadratic(u, v, FIELD_TYPES[kind][0])
    return bqm


def swept(bqm, kind, variant):
    batch = CpuBatch(
        pack(read_graph(bqm), 1.0),
        Settings(track=True, keep_best=True),
        np.zeros((0, 23), np.int8),
        read_keys(5, 0, 70),
        variant,
    )
    assert batch.packed.dtype == kind
    batch.advance(np.geomspace(0.05, 1, 30) / FIELD_TYPES[kind][0])
    return batch


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("kind", FIELD_TYPES)
def test_variants_agree_and_their_running_energies_equal_a_recount(kind, vartype):
    bqm = with_cliques(kind, vartype)
    variants = (
        [Variant(Sparse, 1), Variant(Recounted, 64)]
        if kind == "int8"
        else [Variant(Sparse, 64), Variant(Dense, 16)]
    )
    batches = [swept(bqm, kind, variant) for variant in variants]
    assert batches[0].layout.fields.shape[1] == 23 + 1 + 3  # the three cliques were found
    for best in (False, True):
        first, second = (batch.results(best)[0] for batch in batches)
        assert (first == second).all()
        for batch in batches:
            assert batch.energies(best) == pytest.approx(bqm.energies((first, range(23))), abs=1e-5)


@pytest.mark.parametrize(
    ("biases", "dtype"),
    [
        ([1, -1], "int8"),
        ([0.1, 0.3], "int8"),
        ([3e-9, 6e-9], "int8"),
        ([0.5, 63], "int8"),
        ([1, 127], "int16"),
        ([1, np.pi], "int32"),
    ],
)
def test_the_narrowest_exact_type_is_chosen(biases, dtype):
    assert pack(read_graph(dimod.BQM({0: biases[0]}, {(0, 1): biases[1]}, 0, "BINARY")), 1.0).dtype == dtype


def test_int32_gives_way_where_its_rounding_would_be_felt():
    graph = read_graph(random_model(6))
    assert [pack(graph, beta).dtype for beta in (100, 1e9, np.inf)] == ["int32", "float64", "float64"]


def test_a_coupling_that_overflows_int8_alone_still_gives_right_fields():
    bqm = dimod.BQM({0: -100, 1: -101}, {(0, 1): 200}, 0, "BINARY")
    assert pack(read_graph(bqm), 1.0).dtype == "int8"
    assert set(qp.MetropolisSampler().sample(bqm, num_reads=64, seed=0).record.energy) <= {-100, -101}
