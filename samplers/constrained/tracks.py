"""Tracks that anneal a program."""

import numpy as np

from samplers.constrained.layout import Structure
from samplers.constrained.moves import sweeps
from samplers.constrained.program import Program
from samplers.constrained.state import MOST_CHANGES, State, begin
from samplers.states.tracks import Tracks

#: A sweep's work, counted in visits to a row of about two nanoseconds each.
SWEEP_WORK = 50_000
#: Mixes of moves. Each kind has its most repairs, the candidates for each, and a share of the work.
MIXES: dict[str, list[tuple[int, int, float]]] = {
    "shallow": [(0, 1, 2), (1, 1, 2), (1, 8, 1)],
    "even": [(0, 1, 1), (1, 1, 1), (2, 6, 1), (6, 16, 1)],
    "deep": [(0, 1, 0.3), (1, 8, 1), (3, 4, 1), (10, 30, 1.5)],
}


def within_structure(
    model: Structure, x: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest values that keep the bounds and the groups, and each group's set bit."""
    x = x.clip(model.low, model.high)
    keys = x[model.members] + 0.5 * rng.random(len(model.members))
    highest = np.maximum.reduceat(keys, model.group_starts[:-1]) if len(keys) else keys
    chosen = np.zeros(len(highest), np.uint64)
    winners = model.members[keys == highest[model.groups[model.members]]]
    chosen[model.groups[winners]] = winners
    x[model.members], x[chosen] = 0, 1
    return x, chosen


def new_state(
    program: Program, model: Structure, start: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> State:
    x, chosen = within_structure(model, start, rng)
    size, count, entries = program.size, len(program.soft), len(model.entry_rows)
    bounds = program.row_low - model.tolerances, program.row_high + model.tolerances
    pulls, lengths = program.quadratic @ x, np.diff(model.column_starts) + np.diff(model.product_starts)
    logged = int(np.sort(lengths)[-MOST_CHANGES:].sum()) + 1
    figures = np.zeros(16)
    figures[:5] = program.offset + (program.linear + pulls) @ x, 0, 1, np.inf, np.inf
    state = State(
        x=x,
        fields=program.linear + pulls + x @ program.quadratic - 2 * model.squares * x,
        rows=np.column_stack(
            [program.activities(x), *bounds, np.where(program.soft > 0, program.soft, weights)]
        ),
        excesses=np.zeros(count),
        inverse_units=1 / program.units,
        chosen=chosen,
        listed=np.zeros(entries, np.uint32),
        places=np.zeros(entries, np.uint32),
        lowering_starts=np.zeros(count, np.int64),
        violated=np.zeros(count, np.uint32),
        violated_places=np.zeros(count, np.int64),
        changed=np.zeros(MOST_CHANGES, np.uint64),
        before=np.zeros(MOST_CHANGES),
        logged_rows=np.zeros(logged, np.uint32),
        logged_activities=np.zeros(logged),
        trials=np.zeros(size, np.int64),
        best=x.copy(),
        unsaved=np.zeros(size, np.uint32),
        is_unsaved=np.zeros(size, bool),
        figures=figures,
        counts=np.zeros(24, np.int64),
    )
    begin(model, state)
    return state


class RowTrack(Tracks):
    """One track on what `lay_out` returns. Its energy is its cost, or infinite while a row is violated.

    ``rate`` is by how much a violated row's weight rises at a time.
    """

    def __init__(
        self,
        program: Program,
        model: Structure,
        start: np.ndarray,
        weights: np.ndarray,
        seed: int,
        *,
        mix: str = "even",
        rate: float = 0.005,
    ) -> None:
        super().__init__(1, SWEEP_WORK // 20, 3 * SWEEP_WORK, seed, 1)
        self.model, self.rate = model, rate
        self.sweep_work = SWEEP_WORK
        self.state = new_state(program, model, start, weights, np.random.default_rng(seed))
        self.kinds = np.array([(*kind, 0) for kind in MIXES[mix]], np.float64)

    def walk(self, track: int, betas: np.ndarray) -> int:
        return sweeps(
            self.model,
            self.state,
            self.kinds,
            self.rate,
            self.sweep_work,
            betas,
            self.streams[0],
            self.levels[0],
        )
