"""From a model as the user states it to flat arrays."""

import numpy as np
from scipy import sparse

from penalties.modelling.model import LARGEST_INTEGER, Model
from penalties.modelling.polynomials import Polynomials
from penalties.presolve.rounding import TOLERANCE, allowance, bound_sizes
from samplers.constrained.program import Products, Program

# A row with a continuous variable may miss by this, and that share of its bound: a tenth of dimod's.
_ABSOLUTE, _RELATIVE = 1e-9, 1e-7


def program_of(model: Model, objective: bool = True) -> Program:
    """Return the model, to be minimised. A variable with a step counts its steps from its lower bound."""
    blocks, families = model.variables.values(), model.families.values()
    origins, steps = grid_of(model)
    low, high = (
        np.concatenate([np.zeros(0), *(getattr(block, side) for block in blocks)]) for side in ("low", "high")
    )
    integral = np.repeat([bool(block.step) for block in blocks], [len(block.low) for block in blocks]).astype(
        bool
    )
    low, high = low - origins, np.where(steps > 1, np.floor((high - origins) / steps), high)
    cost = (
        model.objective.rows.scaled(-1 if model.maximizing else 1) if objective else Polynomials.linear([0])
    )
    rows = Polynomials.stack([family.constraint.expression.rows for family in families])
    if (steps > 1).any():
        values = Polynomials.variables(np.arange(model.size)).scaled(steps).shifted(origins)
        cost, rows = cost.substitute(values), rows.substitute(values)
    binary = integral & (low >= 0) & (high <= 1)
    (linear, pairs), (matrix, products) = _split(cost, binary), _split(rows, binary)

    def by_row(values: list[np.ndarray | float]) -> np.ndarray:
        return np.concatenate(
            [
                np.zeros(0),
                *(
                    np.broadcast_to(own, len(family.constraint.low))
                    for own, family in zip(values, families, strict=True)
                ),
            ]
        )

    bounds = [by_row([getattr(family.constraint, side) for family in families]) for side in ("low", "high")]
    soft = by_row([0.0 if family.soft is None else family.soft for family in families])
    return Program(
        low=low,
        high=high,
        integral=integral,
        offset=float(cost.constant[0]),
        linear=linear.toarray()[0],
        quadratic=sparse.csr_array((pairs.coefficient, (pairs.first, pairs.second)), shape=(model.size,) * 2),
        matrix=matrix,
        products=products,
        row_low=bounds[0] - rows.constant,
        row_high=bounds[1] - rows.constant,
        tolerance=_tolerance(rows, bound_sizes(rows, *bounds), integral, np.maximum(-low, high)),
        soft=soft,
        squared=(by_row([family.squared for family in families]) > 0) & (soft > 0),
    )


def grid_of(model: Model) -> tuple[np.ndarray, np.ndarray]:
    """Return the origins and the steps that turn a program's values into the model's."""
    origins, steps = np.zeros(model.size), np.ones(model.size)
    for block in (block for block in model.variables.values() if block.step > 1):
        origins[block.indices], steps[block.indices] = block.low, block.step
    return origins, steps


def _split(rows: Polynomials, binary: np.ndarray) -> tuple[sparse.csr_array, Products]:
    """Return the linear terms, a bit's square among them, and the products with ``first <= second``."""
    linear = ~rows.quadratic | ((rows.first == rows.second) & binary[rows.first])
    terms, products = rows.terms(linear), rows.terms(~linear & (rows.coefficient != 0))
    matrix = sparse.csr_array((terms.coefficient, (terms.row, terms.first)), shape=(len(rows), len(binary)))
    matrix.eliminate_zeros()
    factors = np.minimum(products.first, products.second), np.maximum(products.first, products.second)
    return matrix, Products(products.row, *factors, products.coefficient)


def _tolerance(
    rows: Polynomials, bounds: np.ndarray, integral: np.ndarray, largest: np.ndarray
) -> np.ndarray:
    """Whole-numbered rows are exact. Others may miss by the rounding of their sums and their digits."""
    fractional = (rows.sum_by_row(rows.coefficient % 1 != 0) > 0) | (bounds % 1 != 0)
    tolerance, largest = np.zeros(len(rows)), largest.clip(0, LARGEST_INTEGER)
    if fractional.any():
        reach = np.append(largest, 1)  # NONE indexes the 1
        sizes = bounds + rows.sum_by_row(np.abs(rows.coefficient) * reach[rows.first] * reach[rows.second])
        rounding = (TOLERANCE * sizes).clip(None, 1e-8 + 1e-6 * bounds)
        tolerance = np.where(fractional, allowance(rows, bounds, largest) + rounding, 0.0)
    real = np.append(~integral, False)
    continuous = rows.sum_by_row(real[rows.first] | real[rows.second]) > 0
    return np.where(continuous, _ABSOLUTE + _RELATIVE * bounds, tolerance)
