"""The numbers that turn a penalty model into one BQM."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

# Only what a reader of version 1 would rebuild wrongly is written as 2, for it to refuse.
FORMAT_VERSION = 2
#: In a general model's shaping: the bits that are sampled, and which of the others are set.
KEPT, ONES = "kept_bits", "set_bits"
OFFSETS = ("offset_bits", "offset_rows", "offset_sizes")
_ARRAYS = ("prices", "extra_weights", "shaping")


@dataclass(frozen=True, eq=False)
class Multipliers(Mapping[str, float]):
    """A weight for each family, and what a search adds to them. It reads as a mapping of weights.

    Attributes
    ----------
    prices, extra_weights
        For some families, a linear price for each row, and an addition to each row's weight.
    shaping
        Arrays from which a formulation rebuilds terms of its own, such as radii.
    beta_range
        Inverse temperatures that suit the BQM, if known.
    inequalities
        The encoding that these were tuned for, where the model has rows that it affects.
    chain_strength
        For a sampler that embeds, in the BQM's own units.
    presolved
        Whether these were tuned on a model that was restated: by presolve, by families of roles, or by
        a choice of bits for its numbers. None suits either.
    integers, continuous_step
        How integers without an encoding of their own were spelt, and any step given for continuous ones.
    """

    weights: dict[str, float] = field(default_factory=dict)
    prices: dict[str, np.ndarray] = field(default_factory=dict)
    extra_weights: dict[str, np.ndarray] = field(default_factory=dict)
    shaping: dict[str, np.ndarray] = field(default_factory=dict)
    beta_range: tuple[float, float] | None = None
    inequalities: str | None = None
    chain_strength: float | None = None
    presolved: bool | None = None
    integers: str | None = None
    continuous_step: float | None = None

    def __getitem__(self, family: str) -> float:
        return self.weights[family]

    def __iter__(self) -> Iterator[str]:
        return iter(self.weights)

    def __len__(self) -> int:
        return len(self.weights)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Multipliers):
            return self.weights == other
        return self.to_dict() | {"presolved": None} == other.to_dict() | {"presolved": None}

    def __repr__(self) -> str:
        weights = ", ".join(f"{name}={weight:.4g}" for name, weight in self.weights.items())
        return f"Multipliers({weights}{''.join(f'; with {name}' for name in _ARRAYS if getattr(self, name))})"

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON. Python's JSON keeps every float exactly."""
        arrays = {
            name: {key: values.tolist() for key, values in getattr(self, name).items()} for name in _ARRAYS
        }
        beta_range = self.beta_range and [float(beta) for beta in self.beta_range]
        weights = {name: float(weight) for name, weight in self.weights.items()}
        return {
            "format_version": FORMAT_VERSION
            if self.presolved or {KEPT, *OFFSETS} & self.shaping.keys()
            else 1,
            "weights": weights,
            **arrays,
            "beta_range": beta_range,
            "inequalities": self.inequalities,
            "chain_strength": self.chain_strength,
            "presolved": self.presolved,
            "integers": self.integers,
            "continuous_step": self.continuous_step,
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Multipliers":
        """Undo `to_dict`."""
        try:
            prices, extra_weights, shaping = [
                {key: np.array(values, np.float64) for key, values in data.get(name, {}).items()}
                for name in _ARRAYS
            ]
            weights = {name: float(weight) for name, weight in data["weights"].items()}
            hot, cold = data.get("beta_range") or (None, None)
            return cls(
                weights,
                prices=prices,
                extra_weights=extra_weights,
                shaping=shaping,
                beta_range=None if hot is None or cold is None else (float(hot), float(cold)),
                inequalities=data.get("inequalities"),
                chain_strength=None if data.get("chain_strength") is None else float(data["chain_strength"]),
                presolved=data.get("presolved", False),
                integers=data.get("integers"),
                continuous_step=None
                if data.get("continuous_step") is None
                else float(data["continuous_step"]),
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(f"These saved multipliers are damaged: {error!r}.") from None
