"""Embedding, the rehearsal, the mock of a real machine, and the trip through other solvers."""

import json
import socket
import time
from collections import Counter
from pathlib import Path

import dimod
import dwave.graphs
import neal
import networkx as nx
import numpy as np
import pytest
from dimod.serialization import coo
from dwave.embedding import verify_embedding
from dwave.system import EmbeddingComposite
from dwave.system.coupling_groups import coupling_groups
from dwave.system.testing import MockDWaveSampler

import qubo_place as qp
from qubo_place.cli import main
from samplers.hardware import programming
from tests.oracles import ground_energy, k_median_optimum, random_model, same_rows

POINTS = np.random.default_rng(0).uniform(0, 1, (16, 2))
PROBLEM = qp.KMedian.from_points(POINTS, 3)
OPTIMUM = k_median_optimum(PROBLEM.distances, 3)


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A test reached for the network."))


class Strict(MockDWaveSampler):
    """The mock, which here also refuses what a real solver would."""

    def __init__(self, family="pegasus", size=3, fails_at=None):
        super().__init__(
            topology_type=family,
            topology_shape=[size, 4][: 1 + (family == "zephyr")],
            broken_nodes=[30, 31],
            parameter_warnings=False,
        )
        self.sent, self.fails_at = [], fails_at
        self.properties |= {"num_reads_range": [1, 80], "h_range": [-2.0, 1.0]}
        del self.properties["per_qubit_coupling_range"]
        self.properties[f"per_{'group' if family == 'zephyr' else 'qubit'}_coupling_range"] = [-2.5, 1.5]

    def sample(self, bqm, **options):
        self.sent.append(options)
        if len(self.sent) == self.fails_at:
            raise ConnectionError("the line went dead")
        assert options.keys() <= self.parameters.keys()
        assert (options["auto_scale"], bqm.vartype, options["num_reads"] <= 80) == (False, dimod.SPIN, True)
        graph = self.to_networkx_graph()
        groups = list(coupling_groups(graph)) or [graph.edges(qubit) for qubit in bqm.variables]
        sums = [sum(bqm.adj[u].get(v, 0) for u, v in group if u in bqm.variables) for group in groups]
        limits = [(bqm.linear.values(), -2, 1), (bqm.quadratic.values(), -2, 1), (sums, -2.5, 1.5)]
        assert max(
            max(min(values) / low, max(values) / high) for values, low, high in limits
        ) == pytest.approx(1 - 1e-9, abs=1e-9)
        return super().sample(bqm, **options)


@pytest.mark.parametrize(
    ("name", "graph"),
    [
        ("P3", dwave.graphs.pegasus_graph(3)),
        ("zephyr 2", dwave.graphs.zephyr_graph(2)),
        ("C4", dwave.graphs.chimera_graph(4)),
    ],
)
def test_the_compact_form_embeds_as_a_clique(name, graph):
    embedding = qp.embed(PROBLEM, topology=name)
    assert verify_embedding(embedding.chains, nx.complete_graph(16), graph)
    assert (embedding.method, embedding.figures["found_by"]) == ("compact", "clique")
    assert embedding.figures["qubits"] == len(
        {qubit for chain in embedding.chains.values() for qubit in chain}
    )
    assert embedding.plot().collections


def test_a_sparse_model_goes_to_the_heuristic_and_avoids_a_chips_dead_qubits(tmp_path):
    mock, graph = Strict(), nx.cycle_graph(40)
    graph.add_node("alone")
    (tmp_path / "chip.json").write_text(json.dumps(mock.properties))
    embedding = qp.embed(qp.MaxCut(graph), topology=tmp_path / "chip.json")
    assert embedding.figures["found_by"] == "minorminer"
    assert verify_embedding(
        embedding.chains, nx.convert_node_labels_to_integers(graph), mock.to_networkx_graph()
    )


def test_what_cannot_fit_is_refused_with_the_way_out():
    assignment = qp.embed(PROBLEM, "assignment", "P3")
    assert (assignment.fits, assignment.alternative, "272 variables" in assignment.reason) == (
        False,
        "compact",
        True,
    )
    assert "largest clique" in qp.embed(qp.KMedian(np.ones((2, 26)), 2), topology="P3").reason
    assert "within 0.01 s" in qp.embed(qp.MaxCut(nx.cycle_graph(100)), topology="P3", time_limit=0.01).reason
    with pytest.raises(ValueError, match="only 128 qubits"):
        qp.solve(PROBLEM, "assignment", "embedded(topology=P3)")


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_the_rehearsal_is_a_dimod_sampler(vartype):
    sampler, bqm = qp.EmbeddedSampler("P3"), random_model(10, vartype=vartype)
    dimod.testing.assert_sampler_api(sampler)
    sampleset = sampler.sample(bqm, num_reads=64, seed=0)
    dimod.testing.assert_sampleset_energies(sampleset, bqm)
    assert sampleset.first.energy == pytest.approx(ground_energy(bqm))
    assert same_rows(sampleset, sampler.sample(bqm, num_reads=64, seed=0))
    weak, firm = (
        sampler.sample(bqm, num_reads=64, chain_strength=strength).record.chain_break_fraction.mean()
        for strength in (0.01, 20)
    )
    assert weak > 0.2 > firm == 0
    assert (
        sampler.sample(bqm, num_reads=64, noise=3, seed=0).record.energy.mean()
        > sampleset.record.energy.mean() + 1
    )
    assert sampler.sample(dimod.BQM({}, {}, 2, vartype)).first.energy == 2


def test_rounding_and_noise_are_as_stated():
    sampler, rng = qp.EmbeddedSampler("P2"), np.random.default_rng(0)
    exact = programming.Program([], rng.uniform(-4, 4, 5000), (None, None), rng.uniform(-2, 1, 5000), 1, 1)
    rounded, noisy = sampler.distorted(exact, 3, 0, rng), sampler.distorted(exact, None, 0.03, rng)
    assert (set(rounded.fields), set(2 * rounded.couplings)) == (set(range(-4, 5)), set(range(-4, 3)))
    assert np.std([noisy.fields - exact.fields, noisy.couplings - exact.couplings], axis=1) == pytest.approx(
        [0.03] * 2, rel=0.05
    )


@pytest.mark.parametrize(
    ("problem", "method"), [(PROBLEM, "auto"), (qp.KMedian(PROBLEM.distances[:3, :3], 1), "assignment")]
)
def test_a_search_embeds_once_and_tunes_the_chains(problem, method, monkeypatch, tmp_path):
    searches, find = [], programming.find_chains
    monkeypatch.setattr(programming, "find_chains", lambda *arguments: searches.append(1) or find(*arguments))
    tuning = qp.tune(problem, method, "embedded(topology=P3)", seed=0, rounds=20)
    assert tuning.result.sampled_cost == pytest.approx(k_median_optimum(problem.distances, problem.k))
    assert (len(searches), len({entry.chain_strength for entry in tuning.history}) > 10) == (1, True)
    qp.save_multipliers(tuning.multipliers, tmp_path / "tuned.json")
    assert (
        qp.load_multipliers(tmp_path / "tuned.json").chain_strength == tuning.multipliers.chain_strength > 0
    )


def test_a_saved_embedding_is_reused_and_a_given_strength_holds(tmp_path):
    embedding = qp.embed(PROBLEM, topology="P4")
    embedding.save(tmp_path / "chains.json")
    options = {"topology": "P4", "embedding": tmp_path / "chains.json"}
    result = qp.solve(
        PROBLEM,
        sampler="embedded",
        sampler_options=options | {"chain_strength": 0.7},
        rounds=3,
        stop_early=False,
    )
    assert result.sampleset.info["embedding_context"]["embedding"] == embedding.chains
    assert {entry.chain_strength for entry in result.history} == {0.7}
    grid = qp.tune(PROBLEM, sampler="embedded", sampler_options=options, grid={"chain_strength": [0.01, 9]})
    assert grid.history[0].broken_share > grid.history[1].broken_share
    assert grid.plot().axes
    with pytest.raises(ValueError, match="does not suit"):
        qp.solve(PROBLEM, sampler="embedded", sampler_options=options | {"topology": "C4"})


@pytest.mark.parametrize("chip", [("pegasus", 3), ("zephyr", 2)])
def test_a_machine_gets_few_calls_within_its_limits(chip):
    sampler = qp.QpuSampler(mock := Strict(*chip))
    result = qp.solve(PROBLEM, sampler=sampler, time_limit=1e6, stop_early=False)
    assert (len(mock.sent), len(result.history), result.failure) == (10, 10, None)
    assert result.cost == pytest.approx(OPTIMUM)
    with pytest.raises(ValueError, match="10 paid calls"):
        qp.solve(PROBLEM, sampler=sampler)
    with pytest.raises(ValueError, match="num_reads from 1 to 80"):
        qp.solve(PROBLEM, sampler=qp.QpuSampler(mock), num_reads=81)
    assert len(mock.sent) == 10


def test_a_failed_call_loses_no_earlier_round(monkeypatch):
    monkeypatch.setattr("dwave.system.DWaveSampler", lambda: Strict(fails_at=4))
    with pytest.warns(UserWarning, match="line went dead"):
        result = qp.solve(PROBLEM, sampler="dwave", stop_early=False)
    assert (len(result.history), result.cost) == (3, pytest.approx(OPTIMUM))
    assert "Round 4 failed" in str(result)


def load_alone(path, about):
    """Read an exported model with dimod or NumPy, and nothing of ours."""
    if path.suffix == ".bqm":
        return dimod.BQM.from_file(path.read_bytes())
    if path.suffix == ".npy":
        matrix = np.load(path)
        bqm = dimod.BQM(matrix.diagonal(), np.triu(matrix, 1), 0, about["vartype"])
    else:
        bqm = coo.loads(path.read_text(), vartype=about["vartype"])
    return bqm + about["offset"]


@pytest.mark.parametrize("method", ["assignment", "compact"])
@pytest.mark.parametrize(
    ("suffix", "ising"),
    [(".qubo", False), *((suffix, ising) for suffix in (".bqm", ".coo", ".npy") for ising in (False, True))],
)
def test_energies_and_medians_survive_the_trip(method, suffix, ising, tmp_path):
    problem, path = qp.KMedian.from_points(1e-7 * POINTS, 3), tmp_path / f"model{suffix}"
    tuning = qp.tune(problem, method, seed=0, rounds=25)
    qp.export(tuning, path, ising=ising)
    about = json.loads(Path(f"{path}.map.json").read_text())
    sampleset = neal.Neal().sample(
        load_alone(path, about),
        num_reads=100,
        num_sweeps=300,
        beta_range=about["multipliers"]["beta_range"],
        seed=0,
    )
    bits = (sampleset.record.sample > 0).astype(np.int8), about["variables"]
    assert sampleset.record.energy == pytest.approx(
        tuning.model.to_bqm(tuning.multipliers).energies(bits), rel=1e-9, abs=0
    )
    result = qp.decode(problem, sampleset, path)
    medians = result.sampled_solution.medians
    assert result.sampled_cost == pytest.approx(
        1e-7 * PROBLEM.distances[:, medians].min(axis=1).sum(), rel=1e-9, abs=0
    )
    assert result.sampled_cost < 1.03e-7 * OPTIMUM
    assert about["names"][-1] == "y[15]"


def test_the_commands_read_samples_in_any_form(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.savetxt("points.csv", POINTS, delimiter=",")
    given = ["points.csv", "-k", "3"]
    assert main(["embed", *given, "--topology", "P3", "--save", "chains.json", "--plot", "chip.png"]) == 0
    assert main(["embed", *given, "--topology", "P2"]) == 1
    assert main(["export", *given, "--method", "compact", "--rounds", "3", "--out", "model.qubo"]) == 0
    bits = np.zeros((2, 16), int)
    bits[1, [2, 5, 11]] = 1
    sampleset = dimod.SampleSet.from_samples(
        (bits[:, ::-1], range(15, -1, -1)), "BINARY", [0, 0], sort_labels=False
    )
    np.save("spins.npy", 2 * bits - 1)
    np.savetxt("spins.txt", 2 * bits - 1)
    np.savetxt("strings.txt", bits, "%d", "")
    sampleset.to_pandas_dataframe().to_csv("frame.csv")
    Path("set.json").write_text(json.dumps(sampleset.to_serializable()))
    Path("dicts.json").write_text(json.dumps([dict(enumerate(row)) for row in bits.tolist()]))
    capsys.readouterr()
    found = Counter()
    for name in ("spins.npy", "spins.txt", "strings.txt", "frame.csv", "set.json", "dicts.json"):
        assert main(["decode", *given, "--map", "model.qubo", "--samples", name, "--json"]) == 0
        found[tuple(json.loads(capsys.readouterr().out)["sampled_solution"]["medians"])] += 1
    assert found == {(2, 5, 11): 6}
    np.save("objects.npy", np.array([{}]), allow_pickle=True)
    np.save("short.npy", bits[:, 1:])
    np.save("none.npy", bits[:1])
    decode = ["decode", *given, "--map", "model.qubo.map.json", "--no-polish", "--samples"]
    assert [main([*decode, name]) for name in ("objects.npy", "short.npy", "none.npy")] == [2, 2, 1]
    assert main([*decode, "spins.npy", "-k", "4"]) == 2
    assert "another problem" in capsys.readouterr().err


def test_a_comparison_shares_the_stated_calls_whatever_the_workers():
    sampler = qp.QpuSampler(mock := Strict(), max_calls=2)
    with pytest.raises(qp.InputError, match="2 paid calls, and has 3 runs"):
        qp.compare(PROBLEM, sampler, seeds=3, workers=2)
    assert not mock.sent
    rows = qp.compare(PROBLEM, sampler, seeds=2, workers=2).rows()
    assert (len(mock.sent), rows[0]["runs"], rows[0]["failed"]) == (2, 2, 0)


def test_a_wait_in_the_queue_is_no_hang():
    class Queued(Strict):
        def sample(self, bqm, **options):
            time.sleep(0.3)
            return super().sample(bqm, **options)

    rows = qp.compare(PROBLEM, qp.QpuSampler(Queued(), max_calls=2), seeds=2, timeout=0.01).rows()
    assert rows[0]["failed"] == 0


def test_oceans_own_composite_has_the_same_cap():
    class Counting(MockDWaveSampler):
        calls = 0

        def sample(self, bqm, **options):
            self.calls += 1
            return super().sample(bqm, **options)

    problem = qp.KMedian.from_points(POINTS[:5], 2)
    qp.solve(problem, sampler=EmbeddingComposite(mock := Counting()), time_limit=1e6, stop_early=False)
    assert mock.calls == 10


def test_a_connection_that_we_open_is_closed(monkeypatch):
    closed = []
    monkeypatch.setattr(Strict, "close", lambda self: closed.append(self), raising=False)
    monkeypatch.setattr("dwave.system.DWaveSampler", Strict)
    qp.solve(PROBLEM, sampler="dwave", rounds=1)
    qp.compare(PROBLEM, "dwave", seeds=1, rounds=1)
    assert [len(mock.sent) for mock in closed] == [1, 1]


def test_a_fast_anneal_is_not_sent_with_fields():
    (mock := Strict()).parameters["fast_anneal"] = []
    with pytest.raises(ValueError, match="no fields"):
        qp.solve(PROBLEM, sampler=qp.QpuSampler(mock), sampler_options={"fast_anneal": True})
    assert not mock.sent


def test_chains_and_exports_number_the_variables_alike(tmp_path):
    cqm, (b, a), n = dimod.CQM(), dimod.Binaries("ba"), dimod.Integer("n", upper_bound=3)
    cqm.set_objective(a * b - n)
    cqm.add_constraint(a + b + n == 3)
    chains, about = qp.embed(cqm, topology="P3").chains, qp.export(cqm, tmp_path / "a.coo", seed=0, rounds=5)
    exported = coo.loads((tmp_path / "a.coo").read_text(), dimod.BINARY)
    assert verify_embedding(chains, exported.quadratic, dwave.graphs.pegasus_graph(3))
    assert list(map(dimod.variables.serialize_variable, chains.variables)) == about["variables"]


def test_a_model_is_tuned_classically_and_cut_down_to_fit():
    rng, model = np.random.default_rng(0), qp.Model()
    sizes, x = rng.integers(5, 50, 90), model.binary("x", 90)
    values = sizes + rng.integers(0, 30, 90)
    model.maximize(values @ x)
    model.constrain(room=sizes @ x <= 1000)
    result = qp.solve(model, sampler=qp.EmbeddedSampler("P3", embedding_time_limit=0.01), seed=0)
    assert (len(result.history), result.num_reads) == (10, 10 * 128)
    assert result.qubo_size.sampled_bits <= 24
    assert result.sampled_cost > 0.99 * qp.solve(model, "milp").cost
    assert "Tuned first" in str(result)
