import numpy as np
import pytest

import qubo_place as qp

RNG = np.random.default_rng(0)
A, B, W = RNG.normal(size=(3, 4)), RNG.normal(size=(4, 4)), RNG.normal(size=4)


@pytest.mark.parametrize(
    "formula",
    [
        lambda x, y: A * x - y + 2,
        lambda x, y: 1 - x / W,
        lambda x, y: (x + 1) * (W - y),
        lambda x, y: -((x.sum(axis=0) - y) ** 2),
        lambda x, y: x.sum(axis=-1)[:, None] * y,
        lambda x, y: y @ B @ y,
        lambda x, y: x @ B,
        lambda x, y: A.T @ x,
        lambda x, y: x.T[::-1, 1:] + x[0, 2],
        lambda x, y: x[[0, 2, 2], [1, 1, 3]] * y[W.min() < W],
        lambda x, y: np.sum(x[..., None] * x[:, None], axis=(0, 2)),
        lambda x, y: sum(row for row in x),
    ],
)
def test_an_expression_evaluates_as_numpy_does(formula):
    model, values = qp.Model(), RNG.normal(size=16)
    expression = formula(model.binary("x", (3, 4)), model.binary("y", 4))
    expected = formula(values[:12].reshape(3, 4), values[12:])
    assert expression.shape == np.shape(expected)
    assert expression.rows(values[:, None]).reshape(expression.shape) == pytest.approx(expected)
    assert expression._repr_latex_().count("{") == expression._repr_latex_().count("}") > 0


def test_k_median_displays_as_mathematics():
    model = qp.Model()
    x, y = model.binary("x", (3, 4)), model.binary("y", 4)
    model.minimize((model.data("d", A) * x).sum())
    model.constrain(onehot=x.sum(axis=1) == 1, cover=x <= y, **{"<b>$": y.sum() == 2})
    latex = model._repr_latex_()
    assert r"\sum_{i,j} d_{i,j} \, x_{i,j}" in latex
    assert r"\sum_{j} x_{i,j} = 1 \quad \forall\, i" in latex
    assert r"x_{i,j} \le y_{j} \quad \forall\, i, j" in latex
    assert "<" not in latex
    assert latex.count("$") == 4


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda model, x: x * x * x, "degree two"),
        (lambda model, x: 0 <= x <= 1, "between"),
        (lambda model, x: x < 1, "<="),
        (lambda model, x: x * [1, np.nan, 2], r"nan at index \(1,\)"),
        (lambda model, x: x + qp.Model().binary("x", 3), "different models"),
        (lambda model, x: model.minimize(x), "sum"),
        (lambda model, x: model.binary("x"), "already"),
        (lambda model, x: [model.constrain(a=x <= 1) for _ in range(2)], "already"),
        (lambda model, x: model.constrain(a=True), "comparison"),
        (lambda model, x: model.integer("n", low=0.2, high=0.8), "whole number"),
        (lambda model, x: model.add_family("a", x <= 1, soft=-1), "positive"),
    ],
)
def test_mistakes_are_named(mistake, message):
    model = qp.Model()
    with pytest.raises((ValueError, TypeError), match=message):
        mistake(model, model.binary("x", 3))


def test_a_long_sum_built_in_a_loop_displays_cut_short():
    x = qp.Model().binary("x", 2000)
    assert sum(x[at] for at in range(2000))._repr_latex_().endswith(r"x_{10} + \dots$")
