import dimod
import numpy as np
import pytest

import qubo_place as qp
from tests.tiny_cqms import optimum, random_cqm

WEIGHTS = [4, 8, 1, 4, 2, 1, 7, 3, 6]


def bin_packing():
    cqm, bins = dimod.CQM(), range(5)
    used = [dimod.Binary(f"used_{j}") for j in bins]
    inside = [[dimod.Binary(f"item_{i}_in_{j}") for j in bins] for i in range(len(WEIGHTS))]
    cqm.set_objective(sum(used))
    for i, row in enumerate(inside):
        cqm.add_discrete(sum(row) == 1, label=f"placed_{i}")
    for j in bins:
        cqm.add_constraint(
            sum(w * row[j] for w, row in zip(WEIGHTS, inside, strict=True)) - 10 * used[j] <= 0
        )
    return cqm


def test_a_script_for_leap_runs_with_only_the_class_changed():
    cqm = bin_packing()
    with qp.CQMSampler(token="unused", solver={"name__regex": "cqm"}) as sampler:
        seconds = max(1, sampler.min_time_limit(cqm))
        sampleset = sampler.sample_cqm(cqm, time_limit=seconds, label="Bin packing")
    sampleset.resolve()
    feasible = sampleset.filter(lambda row: row.is_feasible)
    assert feasible.first.energy == 4
    assert cqm.check_feasible(feasible.first.sample)
    assert len(feasible.aggregate()) == len(sampleset) == 50
    assert sampleset.info["constraint_labels"] == list(cqm.constraint_labels)
    assert (sampleset.info["problem_label"], sampleset.info["lower_bound"]) == ("Bin packing", 4)
    assert sampleset.record.is_satisfied.shape == (50, len(cqm.constraints))
    assert sampleset.info["run_time"] > 0
    assert "time_limit" in sampler.parameters
    assert sampler.solver.name
    assert dimod.SampleSet.from_serializable(sampleset.to_serializable()).first.energy == 4


@pytest.mark.parametrize("seed", range(100, 112))
def test_the_first_feasible_row_is_the_optimum(seed):
    cqm = random_cqm(np.random.default_rng(seed))
    record = qp.CQMSampler().sample_cqm(cqm, seed=0).record
    assert len(record) >= 1
    assert min(record.energy[record.is_feasible], default=np.inf) == pytest.approx(optimum(cqm))


def test_odd_models_and_wrong_arguments():
    sampler, cqm = qp.CQMSampler(), dimod.CQM()
    assert sampler.sample_cqm(cqm).first.energy == 0
    cqm.add_constraint(dimod.Binary("x") >= 2)
    assert sampler.sample_cqm(cqm).info["infeasible"]
    with pytest.raises(TypeError, match="ConstrainedQuadraticModel"):
        sampler.sample_cqm(dimod.BQM("BINARY"))
    with pytest.raises(ValueError, match="time_limit"):
        sampler.sample_cqm(cqm, time_limit=-1)


class Boaster:
    """Claims that all zeros are feasible and cheap."""

    def sample_cqm(self, cqm):
        return dimod.SampleSet.from_samples(
            dict.fromkeys(cqm.variables, 0), "INTEGER", energy=-99, is_feasible=[True]
        )


def test_compare_takes_any_object_with_sample_cqm_and_judges_its_samples():
    model = qp.Model()
    x, n = model.binary("x", 3), model.integer("n", low=1, high=7, step=3)
    model.maximize(np.array([1, 5, 2]) @ x + n * x[2])
    model.constrain(one=x.sum() == 1)
    model.add_family("small", n <= 2, soft=0.5)
    samplers = [qp.CQMSampler(), dimod.ExactCQMSolver(), Boaster(), "metropolis"]
    records = qp.compare(model, samplers, seeds=1, time_limit=0.2, workers=1).runs
    costs = {record["entry"]: record["cost"] for record in records if not record["error"]}
    assert [costs[name] for name in ("CQMSampler", "ExactCQMSolver", "Boaster", "qubo, metropolis")] == [
        6.5,
        6.5,
        None,
        6.5,
    ]
