"""Steers the ``k_count`` family, which both formulations have."""

from dataclasses import dataclass

import numpy as np

# One site too many means that the price is short by about twice the weight. Only part of that is
# added, since the other terms move too.
_PRICE_STEP, _LARGEST_SURPLUS = 0.5, 2
# A weight that always holds also keeps the sampler from swapping sites.
_RAISE, _EASE, _EASE_IF_STIFF, _EASE_ABOVE_WANTED, _FACTOR_LIMITS = 1.15, 0.92, 0.7, 1.7, (1e-2, 1e6)


@dataclass
class CountSteering:
    """Corrections to a formulation's own estimates of the family's price and weight.

    ``price_shift`` is in units of a scale that follows the formulation's terms. ``weight_factor`` rises
    while less than the share ``wanted`` of the reads open exactly k sites.
    """

    price_shift: float = 0.0
    weight_factor: float = 1.0
    wanted: float = 0.5

    def update(self, surplus: np.ndarray, relative_weight: float) -> None:
        """Learn from how many sites too many each read opened, under a weight of so many scales."""
        self.price_shift += (
            _PRICE_STEP * relative_weight * np.clip(surplus.mean(), -_LARGEST_SURPLUS, _LARGEST_SURPLUS)
        )
        held = (surplus == 0).mean()
        if held < self.wanted:
            self.weight_factor *= _RAISE
        elif held == 1 and self.weight_factor > 1:
            self.weight_factor *= _EASE_IF_STIFF
        elif held > _EASE_ABOVE_WANTED * self.wanted:
            self.weight_factor *= _EASE
        self.weight_factor = float(np.clip(self.weight_factor, *_FACTOR_LIMITS))
