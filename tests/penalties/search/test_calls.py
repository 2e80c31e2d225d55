import dimod
import pytest

import qubo_place as qp
from penalties.search.calls import SamplerCaller
from penalties.search.feedback import Proposal

ONES = dimod.BQM({"a": -1, "b": -2}, {}, 0, "BINARY")


def test_a_sampler_without_a_time_limit_is_paced_by_its_reads():
    now = 0.0

    class Slow(dimod.RandomSampler):
        def sample(self, bqm, num_reads):
            nonlocal now
            now += 0.1 * num_reads
            return super().sample(bqm, num_reads=num_reads)

    model = qp.formulate(ONES)
    drawn = SamplerCaller(Slow(), {"num_reads": 1000}, {}, lambda: now)(
        model, Proposal(model.complete(None)), 0, 5.0
    )
    assert (len(drawn.sampleset), now) == (50, pytest.approx(5))
