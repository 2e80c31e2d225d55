"""One track's running sums, and changes to them that can be tried, undone or kept."""

from typing import NamedTuple

import numpy as np

from samplers.constrained.layout import BIT, Structure
from samplers.support.compiler import hot_kernel, inline

#: The columns of `State.rows`. The bounds are widened by the tolerance.
ACTIVITY, LOW, HIGH, WEIGHT = range(4)
#: The entries of `State.figures`. ``WEIGHT_SCALE`` multiplies every hard row's weight.
COST, VIOLATION, WEIGHT_SCALE, BEST_COST, LEAST_VIOLATION = range(5)
#: The entries of `State.counts`.
CHANGED, LOGGED, VIOLATED, UNSAVED, TRIAL, WORK, CURSOR, VACATED, REWEIGHED, SMOOTHED = range(10)
MOST_CHANGES = 64


class State(NamedTuple):
    x: np.ndarray
    fields: np.ndarray  # [variable]: the objective's slope, without the variable's own square
    rows: np.ndarray
    excesses: np.ndarray  # [row]: its violation after the last move that was kept
    inverse_units: np.ndarray
    chosen: np.ndarray  # [group]: its set bit
    # Each row lists its two-way entries, then the bits that would raise it, then those that would lower it.
    listed: np.ndarray
    places: np.ndarray  # [entry]: its place in ``listed``
    lowering_starts: np.ndarray
    violated: np.ndarray  # the hard rows that are
    violated_places: np.ndarray
    # The move on trial: its variables with their values before, and the activities that it replaced.
    changed: np.ndarray
    before: np.ndarray
    logged_rows: np.ndarray
    logged_activities: np.ndarray
    trials: np.ndarray  # [variable]: the last trial that changed it
    best: np.ndarray
    unsaved: np.ndarray  # the variables in which ``best`` may differ from ``x``
    is_unsaved: np.ndarray
    figures: np.ndarray
    counts: np.ndarray


@inline
def excess(rows: np.ndarray, row: int, activity: float) -> float:
    return max(max(activity - rows[row, HIGH], rows[row, LOW] - activity), 0.0)


@inline
def penalty_change(model: Structure, state: State, row: int, old: float, new: float) -> float:
    before, after = excess(state.rows, row, old), excess(state.rows, row, new)
    if row < model.hard:
        return state.rows[row, WEIGHT] * state.figures[WEIGHT_SCALE] * (after - before)
    return state.rows[row, WEIGHT] * (after - before) * (1.0 if row < model.first_squared else after + before)


@inline
def _pair(model: Structure, one: int, other: int) -> float:
    if len(model.pair_table):
        return model.pair_table[other, one]
    low, high = model.pair_starts[other], model.pair_starts[other + np.uint64(1)]
    while low < high:
        middle = (low + high) >> np.uint64(1)
        if model.pair_others[middle] == one:
            return model.pair_coefficients[middle]
        low, high = (middle + np.uint64(1), high) if model.pair_others[middle] < one else (low, middle)
    return 0.0


@inline
def cost_change(model: Structure, state: State, variable: int, step: float) -> float:
    """Fields are brought up to date only when a move is kept, so its earlier changes are looked up."""
    slope = state.fields[variable] + model.squares[variable] * (2 * state.x[variable] + step)
    for at in range(state.counts[CHANGED] if len(model.pair_others) else 0):
        other = state.changed[at]
        slope += _pair(model, variable, other) * (state.x[other] - state.before[at])
    return step * slope


@inline
def _product_shift(model: Structure, state: State, entry: int, variable: int, step: float) -> float:
    other = model.product_others[entry]
    factor = 2 * state.x[other] + step if other == variable else state.x[other]
    return model.product_coefficients[entry] * step * factor


@inline
def estimate(model: Structure, state: State, variable: int, step: float) -> float:
    """Return the change in energy of a step, which is exact unless the variable is in products."""
    change, following = cost_change(model, state, variable, step), variable + np.uint64(1)
    for entry in range(model.column_starts[variable], model.column_starts[following]):
        row = model.entry_rows[entry]
        old = state.rows[row, ACTIVITY]
        change += penalty_change(model, state, row, old, old + step * model.coefficients[entry])
    state.counts[WORK] += 4 + np.int64(model.column_starts[following] - model.column_starts[variable])
    return change


@inline
def _shift(model: Structure, state: State, row: int, shift: float, logged: int) -> float:
    old = state.rows[row, ACTIVITY]
    state.logged_rows[logged], state.logged_activities[logged] = row, old
    state.rows[row, ACTIVITY] = old + shift
    return penalty_change(model, state, row, old, old + shift)


@inline
def try_step(model: Structure, state: State, variable: int, step: float) -> float:
    """Add a step to the move that is being tried, and return the change in energy."""
    change, following = cost_change(model, state, variable, step), variable + np.uint64(1)
    logged = np.uint64(state.counts[LOGGED])
    for entry in range(model.column_starts[variable], model.column_starts[following]):
        change += _shift(model, state, model.entry_rows[entry], step * model.coefficients[entry], logged)
        logged += np.uint64(1)
    if len(model.product_rows):
        for entry in range(model.product_starts[variable], model.product_starts[following]):
            shift = _product_shift(model, state, entry, variable, step)
            change += _shift(model, state, model.product_rows[entry], shift, logged)
            logged += np.uint64(1)
    at = state.counts[CHANGED]
    state.changed[at], state.before[at] = variable, state.x[variable]
    state.x[variable] += step
    state.counts[WORK] += 6 + 2 * (np.int64(logged) - state.counts[LOGGED])
    state.counts[CHANGED], state.counts[LOGGED] = at + 1, logged
    return change


@inline
def undo(state: State, changed: int, logged: int) -> None:
    """Take back all but the first so many changes, exactly."""
    for at in range(state.counts[LOGGED] - 1, logged - 1, -1):
        state.rows[state.logged_rows[np.uint64(at)], ACTIVITY] = state.logged_activities[np.uint64(at)]
    for at in range(state.counts[CHANGED] - 1, changed - 1, -1):
        state.x[state.changed[np.uint64(at)]] = state.before[np.uint64(at)]
    state.counts[CHANGED], state.counts[LOGGED] = changed, logged


@inline
def _relist(model: Structure, state: State, bit: int) -> None:
    """A bit that has flipped would now move each of its rows the other way."""
    for entry in range(model.column_starts[bit], model.column_starts[bit + np.uint64(1)]):
        if not model.two_way[entry]:
            row, place = model.entry_rows[entry], state.places[entry]
            border = state.lowering_starts[row]
            border, state.lowering_starts[row] = (
                (border - 1, border - 1) if place < border else (border, border + 1)
            )
            other = state.listed[np.uint64(border)]
            state.listed[place], state.listed[np.uint64(border)] = other, entry
            state.places[other], state.places[entry] = place, border


@inline
def _settle_row(model: Structure, state: State, row: int) -> None:
    before, after = state.excesses[row], excess(state.rows, row, state.rows[row, ACTIVITY])
    if before == after:
        return
    state.excesses[row], counts = after, state.counts
    if row >= model.hard:
        state.figures[COST] += (
            state.rows[row, WEIGHT]
            * (after - before)
            * (1.0 if row < model.first_squared else after + before)
        )
        return
    state.figures[VIOLATION] += (after - before) * state.inverse_units[row]
    if before == 0:
        state.violated[counts[VIOLATED]], state.violated_places[row] = row, counts[VIOLATED]
        counts[VIOLATED] += 1
    elif after == 0:
        counts[VIOLATED] -= 1
        last = state.violated[counts[VIOLATED]]
        state.violated[state.violated_places[row]], state.violated_places[last] = (
            last,
            state.violated_places[row],
        )


@inline
def save_if_best(state: State) -> None:
    """The best state is the least violating one, and of feasible ones the cheapest."""
    figures = state.figures
    if state.counts[VIOLATED] == 0:
        figures[VIOLATION] = 0.0
        better = figures[LEAST_VIOLATION] > 0 or figures[COST] < figures[BEST_COST]
    else:
        figures[VIOLATION] = max(figures[VIOLATION], 1e-300)
        better = figures[VIOLATION] < figures[LEAST_VIOLATION]
    if better:
        figures[LEAST_VIOLATION] = figures[VIOLATION]
        figures[BEST_COST] = figures[COST] if figures[VIOLATION] == 0 else np.inf
        for at in range(state.counts[UNSAVED]):
            variable = state.unsaved[at]
            state.best[variable], state.is_unsaved[variable] = state.x[variable], False
        state.counts[UNSAVED] = 0


@inline
def keep(model: Structure, state: State) -> None:
    """Make the move that is being tried final."""
    counts = state.counts
    for at in range(counts[CHANGED]):
        variable = state.changed[at]
        step, following = state.x[variable] - state.before[at], variable + np.uint64(1)
        slope = state.fields[variable] + model.squares[variable] * (state.x[variable] + state.before[at])
        state.figures[COST] += step * slope
        for entry in range(model.pair_starts[variable], model.pair_starts[following]):
            state.fields[model.pair_others[entry]] += step * model.pair_coefficients[entry]
        counts[WORK] += np.int64(model.pair_starts[following] - model.pair_starts[variable]) // 4
        if model.kinds[variable] == BIT:
            _relist(model, state, variable)
            if step > 0 and model.groups[variable] >= 0:
                state.chosen[model.groups[variable]] = variable
        if not state.is_unsaved[variable]:
            state.unsaved[counts[UNSAVED]], state.is_unsaved[variable] = variable, True
            counts[UNSAVED] += 1
    for at in range(counts[LOGGED]):
        _settle_row(model, state, state.logged_rows[at])
    counts[WORK] += 10 + 3 * counts[LOGGED]
    counts[CHANGED] = counts[LOGGED] = 0
    save_if_best(state)


@hot_kernel
def begin(model: Structure, state: State) -> None:
    """Fill in the lists, given the values, the activities, and the cost without soft rows."""
    # While the entries are placed, these count how many of a row's first two kinds are.
    two_ways, raising = state.violated_places, state.lowering_starts
    for row in range(len(state.rows)):
        two_ways[row], raising[row] = model.row_starts[row], model.one_way_starts[row]
        state.excesses[row] = model.row_starts[row + 1]
    for entry in range(len(model.entry_rows)):
        row = model.entry_rows[entry]
        if model.two_way[entry]:
            place, two_ways[row] = two_ways[row], two_ways[row] + 1
        elif (model.coefficients[entry] > 0) == (state.x[model.entry_variables[entry]] == 0):
            place, raising[row] = raising[row], raising[row] + 1
        else:
            state.excesses[row] -= 1
            place = np.int64(state.excesses[row])
        state.listed[place], state.places[entry] = entry, place
    for row in range(len(state.rows)):
        state.excesses[row] = 0.0
        _settle_row(model, state, row)
    save_if_best(state)
