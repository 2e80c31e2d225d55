"""Acceptance rules, each stated once as the threshold that a move's cost must not exceed."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

METROPOLIS, GIBBS, JOHNSON, DESCENT = range(4)
_ONE = np.float32(1)  # a plain 1 would make a GPU work in float64


def threshold(rule: int, uniform: Any) -> Any:
    """Turn a uniform number in (0, 1) into the largest ``cost / temperature`` that is accepted.

    This inverts each rule's acceptance probability, so a kernel needs one comparison per move and
    no exponential. It is plain arithmetic, so that it compiles for the CPU and for a GPU.
    """
    if rule == METROPOLIS:
        return -math.log(uniform)
    if rule == GIBBS:
        return math.log(_ONE - uniform) - math.log(uniform)
    if rule == JOHNSON:
        return _ONE - uniform
    return -uniform  # at zero temperature, a negative threshold admits strict improvements alone


@dataclass(frozen=True)
class Acceptance:
    """A rule that decides whether a move is taken."""

    code: int


class Metropolis(Acceptance):
    """Accept with probability ``min(1, exp(-cost / T))``, so always at zero cost."""

    def __init__(self) -> None:
        super().__init__(METROPOLIS)


class Gibbs(Acceptance):
    """Accept with probability ``1 / (1 + exp(cost / T))``. Also known as Barker's rule."""

    def __init__(self) -> None:
        super().__init__(GIBBS)


class Johnson(Acceptance):
    """Accept with probability ``1 - cost / T``, clipped to [0, 1].

    This approximates `Metropolis` and does not sample Boltzmann weights.
    """

    def __init__(self) -> None:
        super().__init__(JOHNSON)


_BY_NAME = {"metropolis": Metropolis(), "gibbs": Gibbs(), "barker": Gibbs(), "johnson": Johnson()}


def acceptance_rule(rule: str | Acceptance) -> Acceptance:
    """Look a rule up by name, in any letter case."""
    if isinstance(rule, Acceptance):
        return rule
    if str(rule).lower() not in _BY_NAME:
        raise ValueError(f"proposal_acceptance_criteria must be one of {', '.join(_BY_NAME)}, got {rule!r}.")
    return _BY_NAME[rule.lower()]
