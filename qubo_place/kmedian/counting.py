"""Steers the ``k_count`` family, which both formulations have."""

from dataclasses import dataclass

import numpy as np


@dataclass
class CountSteering:
    """Corrections to a formulation's own estimates of the family's price and weight.

    ``shift`` is added to the price in units of a scale that follows the formulation's terms, and
    ``firmness`` multiplies the weight. That rises while less than the share ``wanted`` of the reads hold.
    """

    shift: float = 0.0
    firmness: float = 1.0
    wanted: float = 0.5

    def update(self, surplus: np.ndarray, relative_weight: float) -> None:
        """Learn from how many sites too many each read opened, under a weight of so many scales."""
        mean = float(surplus.mean())
        # One site too many means that the price is short by about twice the weight. Part of that is
        # added, since the other terms move too.
        self.shift += 0.5 * relative_weight * np.clip(mean, -2, 2)
        held = (surplus == 0).mean()
        # A weight that always holds also keeps the sampler from swapping sites.
        self.firmness *= (
            1.15
            if held < self.wanted
            else 0.7
            if held == 1 and self.firmness > 1
            else 0.92
            if held > 1.7 * self.wanted
            else 1
        )
        self.firmness = float(np.clip(self.firmness, 1e-2, 1e6))
