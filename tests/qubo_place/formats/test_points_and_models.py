import dimod
import pytest

import qubo_place as qp
from tests.samples import LP, PMED, QUBO, TOWNS


@pytest.mark.parametrize(
    "content",
    [
        TOWNS,
        TOWNS.encode("utf-8-sig"),
        TOWNS.encode("utf-16"),
        TOWNS.encode("cp1252"),
        TOWNS.replace("\n", "\r\n"),
        TOWNS.replace(",", "\t"),
        TOWNS.replace(",", " , "),
        TOWNS.replace("-", "\u2212"),
        TOWNS.replace("name,x,y,people", "Name,X (km),Y,PEOPLE"),
        TOWNS.replace("1200", '"1,200"'),
        TOWNS.replace("\n", ",,\n\n,,,\n"),
        "Towns, 2024 survey\n\n" + TOWNS,
        "name;x;y;people\nZürich;1,5;-2,25;1.200\nBern;4;6,125;30\nSt. Gallen;1 000,5;0;7",
        "people,y,name,x\n1200,-2.25,Zürich,1.5\n30,6.125,Bern,4\n7,0,St. Gallen,1000.5\n",
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_one(read, content):
    problem = read(content, k=1, weight="people")
    assert problem.points.tolist() == [[1.5, -2.25], [4, 6.125], [1000.5, 0]]
    assert problem.weights.tolist() == [1200, 30, 7]
    assert problem.client_names == ["Zürich", "Bern", "St. Gallen"]


@pytest.mark.parametrize(
    ("content", "options", "points"),
    [
        ("1,2\n3,4\n", {}, [[1, 2], [3, 4]]),
        ("1 2\n3  4\n", {}, [[1, 2], [3, 4]]),
        ("7,1,2\n8,3,4\n", {"coordinates": "2,3"}, [[1, 2], [3, 4]]),
        ("id,x,y,z\n7,1,2,3\n", {}, [[1, 2, 3]]),
        ("x1,x2,x3\n1,2,3\n", {}, [[1, 2, 3]]),
        ("x,y,2020\n1,2,5\n3,4,6\n", {}, [[1, 2], [3, 4]]),
        ("x;y\n1,500;2\n", {"decimal": ","}, [[1.5, 2]]),
        ("long,lat\n-122,37\n", {}, [[37, -122]]),
        ("long,lat\n-122,37\n", {"coordinates": "long,lat"}, [[37, -122]]),
    ],
)
def test_coordinates_are_found(read, content, options, points):
    problem = read(content, k=1, **options)
    assert problem.points.tolist() == points
    assert ("great-circle" in problem.describe()) == ("lat" in content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x,y\n1,\n3,4\n5,6\n", "row 2, column 'y': the cell is empty"),
        ("x,y\nn/a,n/a\n3,4\n5,6\n", "row 2, column 'x'"),
        ("1,oops\n3,4\n5,6\n", "row 1, column '2'"),
        ("x,y\n1,2\n3,nan\n", "row 3, column 'y'"),
        ("x,y\n1,2\n3,1e999\n", "too large"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "row 3: 3 cells"),
        ("x;y\n1,500;2\n", "--decimal"),
        ("7,1,2\n8,3,4\n", "--coordinates"),
        ("id,size\n1,2\n", "--coordinates"),
        ("x,X,y\n1,2,3\n", "of x, X, y, name the coordinates"),
        ("lat,lon\n120,30\n", "row 2, column 'lat'"),
        ('name,x,y\n"a,1,2\nb,3,4\n', "quotation"),
        ("name,x,y\na,1,2\nTotal,1,2\n", "totals"),
        ("x,y\n", "no rows"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "not a text file"),
    ],
)
def test_a_flawed_table_names_the_place(read, content, message):
    with pytest.raises(qp.InputError, match=message):
        read(content, k=1)


def test_sites_come_from_a_second_table(read, tmp_path):
    (tmp_path / "sites.csv").write_text("y,x,name\n4,3,depot\n")
    problem = read("x,y\n0,0\n3,0\n", k=1, sites=tmp_path / "sites.csv")
    assert (problem.distances.tolist(), problem.site_names) == ([[5], [4]], ["depot"])


def test_pmed_uses_shortest_paths_and_the_last_of_repeated_edges(read):
    problem = read(PMED, "pmed.txt")
    assert (problem.k, problem.distances[0].tolist()) == (2, [0, 4, 14, 16])
    assert read(PMED.encode("utf-16"), "pmed.txt", k=3).k == 3


def test_model_files_keep_their_sense_and_labels(read):
    assert dict(qp.solve(read(QUBO, "a.txt"), seed=0).solution) == {0: 0, 3: 0, 8: 1}
    assert qp.solve(read(QUBO, "a.qubo", maximize=True), seed=0).cost == 2.5
    assert qp.solve(read(LP, "a.LP"), seed=0, rounds=20).cost == 4
    cqm = dimod.lp.loads(LP)
    assert qp.solve(read(cqm.to_file().read(), "model"), seed=0, rounds=20).cost == -4
    assert qp.solve(read(dimod.BQM({"s": 2}, {}, 1, "SPIN").to_file().read(), "a.bqm"), seed=0).cost == -1


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (PMED[:-6], "a.txt", "announces 5 edges but holds 4"),
        (PMED.replace("3 4 2", "3 5 2"), "a.txt", "line 4"),
        (PMED.replace("3 4 2", "3 4 nan"), "a.txt", "line 4"),
        ("1000000000 1 1\n1 2 3\n", "a.txt", "the limit"),
        (QUBO[:-6], "a.qubo", "holds 3"),
        (QUBO.replace("3 8 4", "3 9 4"), "a.qubo", "line 6"),
        (LP[:-4], "a.lp", "End"),
        (LP.replace("Binary", " room: x <= 1\nBinary"), "a.lp", "same label"),
        (dimod.BQM({"s": 2}, {}, 1, "SPIN").to_file().read()[:70], "a.bqm", "not a whole"),
    ],
)
def test_a_flawed_file_is_refused(read, content, name, message):
    with pytest.raises(qp.InputError, match=message):
        read(content, name)


@pytest.mark.parametrize(("bound", "cost"), [("x = 0", 3), ("y >= 1", 3)])
def test_bounds_on_a_binary_variable_hold(read, bound, cost):
    assert (
        qp.solve(read(LP.replace("Binary", f"Bounds\n {bound}\nBinary"), "a.lp"), seed=0, rounds=9).cost
        == cost
    )
