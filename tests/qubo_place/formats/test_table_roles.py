"""Tables in which a row or a column is easily taken for something else."""

import json
import shlex

import pandas as pd
import pytest

import qubo_place as qp
from qubo_place.cli import main
from tests.paths import DATA

TABLES = DATA / "tables"


@pytest.fixture(autouse=True)
def among_the_tables(monkeypatch):
    monkeypatch.chdir(TABLES)


def solved(command, capsys):
    assert main(["solve", *shlex.split(command), "--seed", "0", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("command", "cost", "medians"),
    [
        ("degrees_prefixed.csv -k 1", 696.98, ["Oslo"]),
        ("degrees_census_names.csv -k 3 --coordinates INTPTLAT,INTPTLON", 1211.90, None),
        ("degrees_census_names.csv -k 3", 1211.90, None),
        ("degrees_as_xy.csv -k 3 --metric great-circle", 1211.90, None),
        ("degrees_other_datum.geojson -k 1", 3293.28, None),
        ("wide_extra_column.csv -k 1", 90, ["York"]),
        ("square_extra_column.csv -k 1", 70, ["B"]),
        ("wide_grand_total.csv -k 2", 55, ["Leeds", "Hull"]),
        ("wide_rent_row.csv -k 1 --ignore Rent", 90, ["York"]),
        ("wide_rent_row.csv -k 1 --keep Rent", 220, ["Leeds"]),
        ("client_named_max.csv -k 1", 70, ["S2"]),
        ("wide_sites_in_rows.csv -k 1", 99, ["Depot B"]),
        ("wide_with_coordinates.csv -k 1 --format matrix", 90, ["Store B"]),
        ("square_zero_triangle.csv -k 1", 80, ["B"]),
        ("long_letter_case.csv -k 1", 45, ["Y"]),
        ("failed_geocode.csv -k 3 --ignore 'Not geocoded'", 1211.90, None),
        ("numeric_ids.csv -k 1 --open 1", 696.98, ["1"]),
        ("capacity_people.csv -k 2 --weight people --capacity 1000", 10_000, None),
        ("roads_km.csv -k 2 --format edges --problem kmedian", 54, None),
        ("edges_header.csv --problem maxcut", 2, None),
        ("qubo_triples.txt --format triples --maximize", 12, None),
        ("wide_minutes.csv -k 1", 105, ["York"]),
    ],
)
def test_the_evidence_or_an_option_gives_the_right_answer(command, cost, medians, capsys):
    result = solved(command, capsys)
    assert result["cost"] == pytest.approx(cost, abs=0.005)
    assert medians is None or result["solution"]["median_names"] == medians


@pytest.mark.parametrize(
    ("command", "doubt", "way_out"),
    [
        ("degrees_as_xy.csv -k 3", "X, Y", "--metric great-circle"),
        ("unlabelled_total.csv -k 2", "totals", "--ignore 'row 6'"),
        ("wide_rent_row.csv -k 1", "'Rent'", "--ignore Rent"),
        ("wide_with_coordinates.csv -k 1", "Store A", "--format matrix"),
        ("failed_geocode.csv -k 3", "0, 0", "--ignore 'Not geocoded'"),
        ("qubo_triples.txt", "diagonal", "--format triples"),
        ("wide_units.csv -k 1", "'800 m'", "row 3, column 'York'"),
    ],
)
def test_a_doubt_is_one_line_with_the_way_out(command, doubt, way_out, capsys):
    assert main(["solve", *command.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert doubt in line
    assert way_out in line


def test_the_summary_says_what_was_read_as_what():
    lines = dict(qp.solve(qp.read("unused_weight.csv", k=2), "exhaustive").summary())
    assert (lines["Names"], lines["Unused"]) == ("name", "weight")
    assert lines["Coordinates"] == "latitude from lat, longitude from lon"


@pytest.mark.parametrize(
    "name", ["degrees_prefixed", "wide_extra_column", "wide_grand_total", "long_letter_case", "numeric_ids"]
)
def test_a_frame_is_read_as_its_file_is(name):
    from_file, from_frame = qp.read(f"{name}.csv", k=1), qp.read(pd.read_csv(f"{name}.csv"), k=1)
    assert from_frame.distances.tolist() == from_file.distances.tolist()
    assert list(map(str, from_frame.site_names)) == list(map(str, from_file.site_names))


@pytest.mark.parametrize(
    ("content", "cost"),
    [
        ("name;lat;lon\na;47.377;8.540\nb;48.377;8.540\n", 111.195),
        ("name,x,y\na,1.75E+01,0\nb,2.5E+00,0\n", 15),
        ("x,y\n0.1,0.2\n0.4,0.6\n", 0.5),
        ("from,Leeds,York,remarks\na,10,30,new\nb,20,10,\nc,50,30,call first\n", 70),
        ("origin,destination,km\n1,1,4\n1,2,9\n2,1,8\n2,2,1\n3,1,7\n3,2,2\n", 12),
        (",Leeds,York,Hull\na,10,30,50\nb,20,10,40\nc,50,30,10\nd,40,20,15\nYhteensä,120,90,115\n", 90),
        (",Depot N,Depot S,Depot W,Hub\na,10,30,50,15\nb,20,10,40,12\nc,50,30,10,20\nd,40,20,15,18\n", 65),
        ("FROM,LEEDS,YORK,HULL,ORDERS\na,10,30,50,3\nb,20,10,40,1\nc,50,30,10,2\nd,40,20,15,4\n", 90),
        ("FROM,LHR,MAN,BHX,QTY\na,10,30,50,3\nb,20,10,40,1\nc,50,30,10,2\nd,40,20,15,4\n", 90),
        (",min,min\ndepot,Leeds,York\nzone,,\na,10,30\nb,20,10\nc,50,30\n", 70),
        (" city | x | y\n------+---+---\n a    | 0 | 0\n b    | 3 | 4\n(2 rows)\n", 5),
        ("0.0e+00 2.0e+00 5.0e+00\n2.0e+00 0.0e+00 4.0e+00\n5.0e+00 4.0e+00 0.0e+00\n", 6),
        ('name,WKT\na,"POINT (500000 6000000)"\nb,"POINT (500003 6000004)"\n', 5),
    ],
)
def test_ordinary_tables_need_no_option(read, content, cost):
    assert qp.solve(read(content, k=1), "exhaustive").cost == pytest.approx(cost, abs=0.001)


def test_a_column_whose_marks_may_differ_from_the_others_is_asked_about(read):
    content = "name;lat;lon;people\na;50.9375;6.9603;1.250\nb;48.1351;11.582;980\n"
    with pytest.raises(qp.InputError, match="--decimal"):
        read(content, k=1, weight="people")
    problem = read(content, k=1, weight="people", decimal=",")
    assert (problem.weights.tolist(), problem.points[1].tolist()) == ([1250, 980], [48.1351, 11.582])


def test_a_hidden_first_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "places.xlsx") as book:
        pd.DataFrame({"x": [0, 9], "y": [0, 0]}).to_excel(book, sheet_name="old", index=False)
        pd.DataFrame({"x": [0, 3], "y": [0, 4]}).to_excel(book, sheet_name="new", index=False)
        book.sheets["old"].sheet_state, book.book.active = "hidden", 1
    assert qp.read(tmp_path / "places.xlsx", k=1).distances.max() == 5


def test_tsplib_geom_is_in_metres_and_fixed_edges_are_refused_by_name(read):
    head = "TYPE: TSP\nDIMENSION: 2\nEDGE_WEIGHT_TYPE: GEOM\n"
    cities = "NODE_COORD_SECTION\n1 0 0\n2 0 1\nEOF\n"
    # A degree on TSPLIB's sphere of radius 6,378,388 m is 111,323.87 m, and is rounded up.
    assert read(head + cities, "a.tsp").distances[0, 1] == 111_324
    with pytest.raises(qp.InputError, match=r"(?i)fixed.edges"):
        read(head + "FIXED_EDGES_SECTION\n1 2\n-1\n" + cities, "a.tsp")


def test_dimacs_may_count_edges_twice_and_a_loop_is_named(read):
    assert "2 edges" in read("p edge 3 4\ne 1 2\ne 2 3\n", "a.col", k=2).describe()
    with pytest.raises(qp.InputError, match="edge to itself"):
        read("p edge 3 2\ne 1 2\ne 3 3\n", "a.col", k=2)
