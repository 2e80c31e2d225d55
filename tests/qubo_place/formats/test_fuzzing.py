"""Every parser of ours, on damaged files. HYPOTHESIS_PROFILE=long runs fifty times as many."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import qubo_place as qp
from qubo_place.formats.samples import as_rows
from samplers.backends.registry import find_sampler
from tests import samples
from tests.paths import DATA

COUNTED = {
    "pmed.txt": (samples.PMED, {}),
    "pmedcap.txt": (samples.PMEDCAP, {"instance": 2}),
    "points.tsp": (samples.COORDINATES, {}),
    "matrix.tsp": (samples.EXPLICIT, {}),
    "qaplib.dat": (samples.QAPLIB, {}),
    "gset.txt": (samples.GSET, {}),
    "dimacs.col": (samples.DIMACS, {"k": 2}),
    "qbsolv.qubo": (samples.QUBO, {}),
    "model.lp": (samples.LP, {}),
    "points.geojson": (samples.GEOJSON, {"k": 1, "weight": "pop"}),
}
FILES = COUNTED | {
    **{
        f"{writer}.lp": ((DATA / "lp" / f"{writer}.lp").read_text(), {})
        for writer in ("gurobi_extended", "cplex_extended", "pyomo")
    },
    "points.csv": (samples.TOWNS, {"k": 1, "weight": "people"}),
    "wide.csv": (samples.WIDE, {"k": 1}),
    "long.csv": (samples.LONG, {"k": 1, "weight": "demand"}),
    "graph.edges": (samples.EDGES, {}),
}
PIECES = [
    *'0129.,;:-e "\n\r\tx[]{}é²\0\x0c',
    "nan",
    "inf",
    "1e999",
    "1e100",
    "9" * 20,
    "null",
    "EOF",
    "_",
    *"<>=*^/+",
]


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(content)))
        lines = content.splitlines(keepends=True) or [""]
        inserted = "".join(draw(st.lists(st.sampled_from(PIECES + lines), max_size=2)))
        content = content[:at] + inserted + content[at + draw(st.sampled_from([0, 1, 1, 2, 6, 30])) :]
    return content


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", FILES)
@given(data=st.data())
def test_a_damaged_file_gives_a_problem_or_our_error(folder, name, data):
    content, options = FILES[name]
    (folder / name).write_bytes(data.draw(damaged(content)).encode())
    try:
        problem = qp.read(folder / name, **options)
    except qp.InputError:
        return
    assert np.isfinite(problem.random_costs(3, np.random.default_rng(0))).all()


@pytest.mark.parametrize("name", COUNTED)
def test_a_truncated_file_never_gives_a_smaller_problem(read, name):
    content, options = COUNTED[name]
    whole = read(content, name, **options).describe()
    for end in range(len(content)):
        try:
            assert read(content[:end], name, **options).describe() == whole
        except qp.InputError:
            continue


@given(data=st.data())
def test_damaged_solutions_samples_and_multipliers_are_read_or_refused(folder, data):
    readers = {
        "a.tour": ("NAME: a\nTOUR_SECTION\n1\n3 2\n-1\nEOF\n", qp.TSP(np.ones((3, 3))).read_solution),
        "a.sln": ("3 9\n2 3 1\n", qp.QAP(*np.ones((2, 3, 3))).read_solution),
        "rows.txt": ("0,1,2,energy\n1,0,1,-2\n0,0,1,5\n", lambda path: as_rows(path, 3)),
        "rows.json": ('[{"0": 1, "1": -1, "2": 1}]', lambda path: as_rows(path, 3)),
        "tuned.json": (
            json.dumps(qp.Multipliers({"a": 1.0}, {"a": np.ones(2)}, beta_range=(1, 2)).to_dict()),
            qp.load_multipliers,
        ),
    }
    name = data.draw(st.sampled_from(list(readers)))
    (folder / name).write_bytes(data.draw(damaged(readers[name][0])).encode())
    try:
        assert readers[name][1](folder / name) is not None
    except qp.InputError:
        return


@given(damaged("tabu(timeout=5, tenure=[1, 2])"))
def test_a_damaged_sampler_name_is_read_or_refused(spec):
    try:
        assert find_sampler(spec.replace(":", "")).sampler.parameters
    except ValueError as error:
        assert "sampler must be" in str(error) or "option" in str(error)  # noqa: PT017
