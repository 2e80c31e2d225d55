import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from samplers.constrained.layout import lay_out
from samplers.constrained.program import Products, Program
from samplers.constrained.state import ACTIVITY, BEST_COST, COST, VIOLATED
from samplers.constrained.tracks import MIXES, RowTrack

SIZE, ROWS = 14, 8


def random_program(rng):
    """Two one-hot groups, two free bits, three integers and three reals, under rows of every kind."""

    def numbers(*shape, share=0.5):
        return rng.integers(-5, 6, shape) * (rng.random(shape) < share) * 1.0

    matrix, cubes = numbers(ROWS, SIZE), np.triu(numbers(ROWS, SIZE, SIZE, share=0.02 * rng.integers(2)))
    matrix[:2], cubes[:2] = np.kron(np.eye(2, 5), np.ones(3))[:, :SIZE], 0
    low = np.append([1, 1], np.where(rng.random(ROWS - 2) < 0.5, -np.inf, rng.integers(-6, 1, ROWS - 2)))
    soft = np.append([0, 0], rng.choice([0, 0, 1.5], ROWS - 2))
    pairs = np.triu(numbers(SIZE, SIZE, share=0.3 * rng.integers(2)))
    program = Program(
        low=np.repeat([0.0, -3, -2], [8, 3, 3]),
        high=np.repeat([1.0, 6, 2.5], [8, 3, 3]),
        integral=np.arange(SIZE) < 11,
        offset=7.0,
        linear=numbers(SIZE),
        quadratic=sparse.csr_array(pairs),
        matrix=sparse.csr_array(matrix),
        products=Products(*np.nonzero(cubes), cubes[cubes != 0]),
        row_low=low,
        row_high=np.append([1, 1], rng.integers(0, 7, ROWS - 2)) * 1.0,
        tolerance=np.zeros(ROWS),
        soft=soft,
        squared=(soft > 0) & (rng.random(ROWS) < 0.5),
    )
    return program, matrix, cubes, pairs


@pytest.mark.parametrize("mix", MIXES)
@given(seed=st.integers(0, 10**6))
def test_running_sums_equal_a_recount_after_every_few_moves(mix, seed):
    rng = np.random.default_rng(seed)
    program, matrix, cubes, pairs = random_program(rng)
    laid_out, structure = lay_out(program)
    order = 2 + np.argsort(1 * (program.soft > 0)[2:] + program.squared[2:], kind="stable")

    def recount(x):
        activities = matrix @ x + np.einsum("rij,i,j", cubes, x, x)
        misses = np.maximum(activities - program.row_high, program.row_low - activities).clip(0)
        cost = 7 + program.linear @ x + x @ pairs @ x + program.soft @ misses ** (1 + program.squared)
        return activities, misses * (program.soft == 0), cost

    start = np.rint(rng.uniform(program.low, program.high).clip(None, 2))
    track = RowTrack(laid_out, structure, start, np.ones(len(laid_out.soft)), seed, mix=mix)
    track.sweep_work, state, kept = 1, track.state, 0
    for beta in np.geomspace(0.01, 2, 40):
        kept += track.advance(np.array([beta]))
        activities, misses, cost = recount(state.x)
        assert state.rows[:, ACTIVITY] == pytest.approx(activities[order], abs=1e-8)
        assert state.figures[COST] == pytest.approx(cost, abs=1e-6)
        assert list(activities[:2]) == [1, 1]
        assert (misses > 1e-8).sum() <= state.counts[VIOLATED]
        assert set(order[state.violated[: state.counts[VIOLATED]]]) >= set(np.flatnonzero(misses > 1e-8))
        assert ((program.low - 1e-12 <= state.x) & (state.x <= program.high + 1e-12)).all()
        assert (state.x[:11] % 1 == 0).all()
        if state.figures[BEST_COST] < np.inf:
            _, misses, cost = recount(state.best)
            assert (misses.max(), cost) == pytest.approx((0, state.figures[BEST_COST]), abs=1e-6)
    assert kept > 10
