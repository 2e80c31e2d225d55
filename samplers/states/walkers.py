"""The loop that anneals a user's own states. The same source runs plain, and compiled by numba."""

import copy
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from numbers import Number
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted, overload

from samplers.states.moves import Move
from samplers.states.tracks import Tracks, accepted_cost, next_bits
from samplers.support.compiler import Kernel, kernel

#: A user's state, of any type.
State = Any

_NAN = "The energy of a state is NaN. Return infinity for a state that is not allowed."


def _either(returned: State, changed: State) -> State:
    """A move returns the new state, or changes its argument and returns nothing."""
    return changed if returned is None else returned


@overload(_either, inline="always", strict=False)
def _compiled_either(returned: State, changed: State) -> Kernel:
    return (
        (lambda returned, changed: changed) if returned == numba.none else lambda returned, changed: returned
    )


def _copy_into(spare: State, state: State) -> State:
    raise NotImplementedError


@overload(_copy_into, inline="always", strict=False)
def _compiled_copy_into(spare: State, state: State) -> Kernel:
    def elementwise(spare: State, state: State) -> State:
        if state.size != spare.size:
            return state.copy()
        for at in range(state.size):
            spare.flat[at] = state.flat[at]
        return spare

    return elementwise if isinstance(state, numba.types.Array) else lambda spare, state: state


def _is_frozen(state: State) -> bool:
    if isinstance(state, tuple | frozenset):
        return all(map(_is_frozen, state))
    return state is None or isinstance(state, Number | str | bytes | np.generic)


def _copier(state: State) -> Callable[[State, State], State]:
    """Return the cheapest way to copy such states that keeps a move from reaching the original."""
    if _is_frozen(state):
        return lambda _, state: state
    if (isinstance(state, np.ndarray) and state.dtype != object) or (
        type(state) in (list, set, dict)
        and state
        and all(map(_is_frozen, state.values() if isinstance(state, dict) else state))
    ):
        return lambda _, state: state.copy()
    return lambda _, state: copy.deepcopy(state)


def _returned(returned: State, unchanged: State) -> State:
    if returned is None:
        raise TypeError(
            f"The move returned None. A state such as {unchanged!r} cannot change, so return a new one."
        )
    return returned


def _loop(energy: Kernel, move: Kernel, arity: int, keep: Kernel, either: Kernel = _either) -> Kernel:
    def walk(
        states: tuple[State, ...],
        levels: tuple[float, ...],
        limits: Any,
        steps: Any,
        rng: np.random.Generator,
        given: Any,
    ) -> Any:
        (current, best, spare), (now, lowest), (sign, args, settings), taken = states, levels, given, 0
        for at in range(len(limits)):
            spare = keep(spare, current)
            if arity == 1:
                trial = either(move(spare), spare)
            elif arity == 2:
                trial = either(move(spare, rng), spare)
            elif arity == 3:
                trial = either(move(spare, rng, steps[at]), spare)
            else:
                trial = either(move(spare, rng, steps[at], settings), spare)
            level = sign * energy(trial, *args)
            if level != level:
                raise ValueError(_NAN)
            level = math.inf if level == -math.inf else level
            # Among states that are not allowed, the walk goes on until it finds one that is.
            if level - now <= limits[at] or now == math.inf:
                current, spare, now, taken = trial, current, level, taken + 1
                if level < lowest:
                    best, lowest = keep(best, current), level
        return (current, best, spare), (now, lowest), taken

    return walk


@numba.njit(inline="always")
def _compiled_keep(spare: State, state: State) -> State:
    return _copy_into(spare, state)


@functools.lru_cache(maxsize=32)
def _compiled_loop(energy: Kernel, move: Kernel, arity: int) -> Kernel:
    move = move if is_jitted(move) else numba.njit(inline="always", error_model="numpy")(move)
    return numba.njit(nogil=True, error_model="numpy")(_loop(energy, move, arity, _compiled_keep))


def _arity(move: Kernel) -> int:
    signature = inspect.signature(getattr(move, "py_func", move))
    for count in (1, 2, 3):
        try:
            signature.bind(*range(count))
        except TypeError:
            continue
        names = list(signature.parameters)
        return max([count] + [at + 1 for at, name in enumerate(names[:3]) if name == ("", "rng", "step")[at]])
    raise TypeError(f"move must take (state), (state, rng) or (state, rng, step), got {signature}.")


@kernel
def _limits(rule: int, stream: np.ndarray, betas: np.ndarray, size: int) -> np.ndarray:
    limits = np.empty(len(betas) * size, np.float64)
    for sweep in range(len(betas)):
        for at in range(sweep * size, (sweep + 1) * size):
            limits[at] = accepted_cost(rule, next_bits(stream), betas[sweep])
    return limits


class Landscape:
    """An energy and a move, joined in one loop. It is compiled if they are both fit for that."""

    def __init__(
        self, energy: Kernel, move: Any, first: State, args: tuple[object, ...], sign: float
    ) -> None:
        for name, function in (("energy", energy), ("move", getattr(move, "function", move))):
            if isinstance(move, type) or not callable(function):
                raise TypeError(f"{name} must be a function, or a move such as Swap(), got {function!r}.")
        self._energy, self._move, self.sign = energy, move, sign
        ready_made = isinstance(move, Move)
        self.compiled = is_jitted(energy) and (ready_made or is_jitted(move))
        first = self.adopt(first)
        self.given = sign, args, move.settings(first) if ready_made else 0
        function, arity = (move.function, 4) if ready_made else (move, _arity(move))
        self.keep = _copier(first)
        self.walk = (
            _compiled_loop(energy, function, arity)
            if self.compiled
            else _loop(energy, function, arity, self.keep, _returned if _is_frozen(first) else _either)
        )

    def adopt(self, state: State) -> State:
        """Return a copy of a starting state, in the form that the loop works on."""
        if isinstance(self._move, Move):
            array = np.array(state, self._move.dtype)
            if self._move.dtype == np.int64 and not np.array_equal(array, state):
                raise ValueError(f"A start on a grid must be whole numbers, got {state!r}.")
            self._move.settings(array)
            return array
        return np.array(state) if self.compiled and isinstance(state, list) else copy.deepcopy(state)

    def begin(self, state: State) -> tuple[tuple[State, ...], tuple[float, float]]:
        """Return the states and levels that `walk` starts from."""
        level = self.sign * float(self._energy(state, *self.given[1]))
        if math.isnan(level):
            raise ValueError(_NAN)
        level = math.inf if level == -math.inf else level
        return tuple(self.keep(None, state) for _ in range(3)), (level, level)

    def run(
        self,
        states: tuple[State, ...],
        levels: tuple[float, ...],
        limits: np.ndarray,
        steps: np.ndarray,
        rng: np.random.Generator,
    ) -> Any:
        """Try one move for each limit on its cost."""
        if self.compiled:
            return self.walk(states, levels, limits, steps, rng, self.given)
        return self.walk(states, levels, limits.tolist(), steps.tolist(), rng, self.given)


class Walkers(Tracks):
    """Tracks through a landscape. ``step_at`` gives the step size for each inverse temperature."""

    def __init__(
        self,
        landscape: Landscape,
        starts: Sequence[Any],
        rngs: Sequence[np.random.Generator],
        rule: int,
        step_at: Callable[[np.ndarray], np.ndarray],
        most_steps: float,
        record: bool,
        **sizes: Any,
    ) -> None:
        super().__init__(len(starts), **sizes)
        self.landscape, self.rngs, self.rule, self.step_at = landscape, rngs, rule, step_at
        self.most_steps, self.steps = most_steps, 0
        begun = [landscape.begin(start) for start in starts]
        self.states = [states for states, _ in begun]
        self.levels[:, :2] = [levels for _, levels in begun]
        self.paths = [[start] for start in starts] if record else None
        self._sizes = np.empty(0)

    def advance(self, betas: np.ndarray) -> int:
        count = int(min(len(betas) * self.size, self.most_steps - self.steps))
        self._sizes = np.repeat(self.step_at(betas), self.size)[:count]
        taken = super().advance(betas)
        self.steps += count
        for path, states in zip(self.paths or (), self.states, strict=False):
            path.append(self.landscape.keep(None, states[0]))
        return taken

    def walk(self, track: int, betas: np.ndarray) -> int:
        limits = _limits(self.rule, self.streams[track], betas, self.size)[: len(self._sizes)]
        levels = tuple(self.levels[track, :2].tolist())
        self.states[track], self.levels[track, :2], taken = self.landscape.run(
            self.states[track], levels, limits, self._sizes, self.rngs[track]
        )
        return taken

    def restart_from_best(self) -> None:
        leader = int(self.levels[:, 0].argmin())
        state = self.states[leader][0]
        self.states = [(self.landscape.keep(None, state), best, spare) for _, best, spare in self.states]
        self.levels[:, 0] = self.levels[leader, 0]
