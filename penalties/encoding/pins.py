"""Bits that presolve has fixed.

They stay in the BQM, so that samples keep their labels and places. Their values replace them in the
objective and in the rows, and a row of its own holds each to its value.
"""

import numpy as np

from penalties.encoding.rows import Check
from penalties.modelling.polynomials import Polynomials


class Pins:
    def __init__(self) -> None:
        self.bits, self.values, self._held = np.zeros(0, np.int64), np.zeros(0), np.zeros(0, bool)

    def add(self, bits: np.ndarray, values: np.ndarray) -> None:
        self.bits, self.values = np.append(self.bits, bits), np.append(self.values, values)
        self._held = np.zeros(len(self.bits), bool)

    def substituted(self, rows: Polynomials) -> Polynomials:
        if not len(self.bits):
            return rows
        size = max(rows.first.max(initial=0), rows.second.max(initial=0), self.bits.max()) + 1
        constants, free = np.zeros(size), np.delete(np.arange(size), self.bits)
        constants[self.bits] = self.values
        return rows.substitute(Polynomials.linear(constants, free, free, np.ones(len(free)))).over_bits()

    def applied(self, check: Check) -> Check:
        """Substitute, and add the rows of those bits that are met here first."""
        met = np.isin(self.bits, [check.rows.first, check.rows.second]) if len(self.bits) else self._held
        if not met.any():
            return check
        new, self._held = met & ~self._held, met | self._held
        return Check(
            Polynomials.stack([self.substituted(check.rows), Polynomials.variables(self.bits[new])]),
            np.append(check.low, self.values[new]),
            np.append(check.high, self.values[new]),
            np.append(check.tolerance, np.zeros(new.sum())),
        )
