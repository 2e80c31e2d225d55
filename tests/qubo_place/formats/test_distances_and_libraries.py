"""Distances, workbooks, GeoJSON, and the formats of tours, layouts and graphs."""

import csv
import json
import zipfile

import numpy as np
import openpyxl
import pytest

import qubo_place as qp
from qubo_place.core.problem import digest_of
from tests import samples

MATRIX = [[1, 5.5], [4, 2], [9, 3]]


@pytest.mark.parametrize(
    "content",
    [
        samples.WIDE,
        samples.LONG,
        ",S1,S2\n007,1,5.5\nb,4,2\nc,9,3\n".replace("007", "a").replace("a,", "z,"),
        "Road distances\n\nfrom/to;S1;S2\r\n007;1;5,5\r\n;;\r\nb;4;2\r\nc;9;3\r\n",
        "\ufeffOrigin\tDestination\tDistance "
        "(km)\n007\tS1\t1\n007\tS2\t5.5\nb\tS2\t2\nb\tS1\t4\nc\tS1\t9\nc\tS2\t3\n",
    ],
)
def test_distances_read_alike_wide_and_long(read, content):
    problem = read(content, k=1)
    assert (problem.distances.tolist(), problem.site_names, problem.client_names[1:]) == (
        MATRIX,
        ["S1", "S2"],
        ["b", "c"],
    )


def test_a_long_table_carries_its_weights_and_keeps_ids_as_text(read):
    result = qp.solve(read(samples.LONG, k=1, weight="Demand"), "exhaustive")
    assert (result.cost, result.problem.client_names[0]) == (32, "007")
    lines = dict(result.summary())
    assert [lines["Names"], lines["Sites"], lines["Weighted by"]] == [
        "clients in tract",
        "in store",
        "demand",
    ]


@pytest.mark.parametrize("distances", [samples.WIDE, samples.LONG])
def test_tables_are_joined_by_id_not_by_row(read, write, distances):
    sites = write("site,room\nS2,20\nS1,1\n", "sites.csv")
    problem = read(
        "row,id,people\n1,c,100\n2,007,1\n3,b,2\n",
        k=1,
        distances=write(distances, "d.csv"),
        sites=sites,
        weight="people",
        capacity="room",
        demand=1,
    )
    assert problem.distances.tolist() == [[3, 9], [5.5, 1], [2, 4]]
    assert (problem.capacities.tolist(), qp.solve(problem).cost) == ([20, 1], 309.5)


@pytest.mark.parametrize(
    "content",
    [
        "id,2,1,3\n1,4,0,5\n2,0,4,6\n3,6,5,0\n",
        "0,4,5\n4,0,6\n5,6,0\n",
        "from,to,km\n1,2,4\n1,3,5\n2,3,6\n",
        ",a,b,c\na,-,4,5\nb,,-,6\nc,,,-\n",
        ",a,b,c\na,0,4,5\nb,4,0,6\nc,5,6,0\n",
    ],
)
def test_square_tables_serve_tours_too(read, content):
    assert read(content, problem="tsp").distances.tolist() == [[0, 4, 5], [4, 0, 6], [5, 6, 0]]


def test_a_column_of_weights_in_a_wide_table_is_no_site(read):
    problem = read(",from,people,A,B\n,a,3,1,2\n,b,4,5,0\n", k=1, weight="People")
    assert (problem.site_names, problem.weights.tolist()) == (["A", "B"], [3, 4])


def test_a_missing_pair_is_forbidden_and_counted(read):
    problem = read(samples.LONG.replace("9,S1,c,2\n", ""), k=1)
    assert (problem.distances[2, 0], "1 missing pair forbidden" in problem.reading["Distances"]) == (
        np.inf,
        True,
    )
    assert read(samples.WIDE.replace("9", "Inf"), k=1).distances[2, 0] == np.inf


def test_an_open_document_sheet_reads_as_its_csv(read, tmp_path):
    def cell(value):
        typed = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={typed}><text:p>{value}</text:p></table:table-cell>"

    rows = [["Name", "X", "Y"], ["Bern", 4, 6.5], ["Chur", 1.5, -2], ["Thun", 9, 0]]
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "towns.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<body><table:table table:name="Towns">{body}</table:table></body>')
    clean = read("".join(",".join(map(str, row)) + "\n" for row in rows), k=1)
    assert digest_of(qp.read(tmp_path / "towns.ods", k=1)) == digest_of(clean)


def test_a_workbook_reads_as_its_csv(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Towns")
    for row in (
        ["Towns, 2026"],
        [],
        ["Name", "X", "Y", "People"],
        ["Zürich", 1.5, -2.25, 1200],
        ["Bern", "4", 6.125, 30],
        [],
        [7, 1000.5, 0, 7],
    ):
        sheet.append(row)
    book.save(tmp_path / "towns.xlsx")
    problem, clean = (
        qp.read(tmp_path / "towns.xlsx", k=1, weight="people"),
        read(samples.TOWNS, k=1, weight="people"),
    )
    assert (digest_of(problem), problem.client_names) == (digest_of(clean), ["Zürich", "Bern", "7"])
    assert problem.reading["Sheet"] == "Towns (not Sheet)"
    for row in (["Depot", "y", "x"], ["North", 9, 1], ["South", -9, 1]):
        (book["Depots"] if "Depots" in book else book.create_sheet("Depots")).append(row)
    book.save(tmp_path / "towns.xlsx")
    both = qp.read(tmp_path / "towns.xlsx", k=1, sites_sheet="depots", open_sites=["South"])
    assert (both.sites.tolist(), both.open_sites.tolist()) == ([[1, 9], [1, -9]], [1])
    sheet["C5"] = None
    book.save(tmp_path / "towns.xlsx")
    with pytest.raises(qp.InputError, match="row 5, column 'Y': the cell is empty"):
        qp.read(tmp_path / "towns.xlsx", k=1)


def test_geojson_in_and_out(read, tmp_path):
    result = qp.solve(read(samples.GEOJSON, "towns.geojson", k=1, weight="pop"), "exhaustive")
    assert result.cost == pytest.approx(1.5 * 6371.0088 * np.radians(111))
    result.save(tmp_path / "out.geojson")
    median, _, client, line = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert (median["properties"]["name"], median["geometry"]["coordinates"]) == ("Quito", [-78.5, 0])
    assert (client["properties"]["name"], line["geometry"]["coordinates"]) == (
        "=Kampala",
        [[32.5, 0], [-78.5, 0]],
    )
    result.save(tmp_path / "out.csv")
    assert [row["client"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())] == [
        "Quito",
        "'=Kampala",
    ]


def test_rules_come_from_names_and_columns(read):
    problem = read(
        samples.TOWNS, k=2, open_sites="Bern, St. Gallen", max_distance=9, capacity="1500", demand="people"
    )
    assert (
        problem.open_sites.tolist(),
        problem.demands.sum(),
        qp.solve(problem).solution.medians.tolist(),
    ) == ([1, 2], 1237, [1, 2])


def test_pmedcap_rounds_down_and_does_not_weigh_by_demand(read):
    assert qp.solve(read(samples.PMEDCAP, "a.txt", instance=2)).cost == 11


@pytest.mark.parametrize(
    ("kind", "cities", "distance"),
    [
        ("EUC_2D", "1 0 0\n2 1.5 2", 3),
        ("CEIL_2D", "1 0 0\n2 2 1", 3),
        ("ATT", "1 0 0\n2 30 10", 10),
        ("ATT", "1 0 0\n2 30 11", 11),
        ("MAN_2D", "1 0 0\n2 2.2 1.4", 4),
        ("MAX_2D", "1 0 0\n2 2.2 1.4", 2),
        ("EUC_3D", "1 0 0 0\n2 2 3 6", 7),
        ("GEO", "1 0.0 -0.30\n2 0.0 10.30", int(6378.388 * 11 * 3.141592 / 180 + 1)),
    ],
)
def test_tsplib_weight_types(read, kind, cities, distance):
    problem = read(
        f"NAME : two\nDIMENSION : 2\nEDGE_WEIGHT_TYPE: {kind}\nNODE_COORD_SECTION\n{cities}", "two.txt"
    )
    assert problem.distances.tolist() == [[0, distance], [distance, 0]]


@pytest.mark.parametrize(
    ("layout", "weights"),
    [
        ("UPPER_ROW", "1 2 3 4 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0\n4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0\nDISPLAY_DATA_SECTION\n1 0 0\n2 0 1\n3 1 1\n4 1 0"),
        ("FULL_MATRIX", "999 1 2 3 1 999 4 5 2 4 999 6 3 5 6 999"),
    ],
)
def test_tsplib_layouts(read, layout, weights):
    problem = read(samples.EXPLICIT.replace("UPPER_ROW", layout).replace("1 2\n3 4 5\n6", weights), "a.tsp")
    assert problem.distances.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_tsplib_points_become_k_median_with_a_k(read, write):
    assert (
        read(samples.COORDINATES, "a.tsp").read_solution(write("TOUR_SECTION\n1 2\n3 4 -1\n", "a.tour")).cost
        == 14
    )
    assert qp.solve(read(samples.COORDINATES, "a.tsp", k=2, metric="floor")).cost == 6


def test_qaplib_solutions_may_be_inverted(read, write):
    problem = read(samples.QAPLIB, "a.dat")
    assert problem.read_solution(write("3 80\n2 3 1", "a.sln")).cost == 2 * (9 + 2 * 5 + 3 * 7)
    problem = qp.QAP([[0, 1, 0], [0, 0, 0], [0, 0, 0]], [[0, 5, 7], [5, 0, 9], [7, 9, 0]])
    assert problem.read_solution(write("3 9\n3,1,2", "b.sln")).assignment.tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("content", "name", "options", "cost"),
    [
        (samples.GSET, "G0", {}, 3),
        (samples.GSET, "G0", {"problem": "partition"}, -1),
        (samples.DIMACS, "a.txt", {"k": 1}, 3),
        (samples.DIMACS + "e 2 1\ne 3 2\ne 4 3\n", "a.col", {"problem": "maxcut"}, 3),
        (samples.EDGES, "a.edges", {}, 6),
        ("Weight;Source;Target\n2;New York;b\n1,5;b;c\n4;c;New York\n", "a.csv", {"problem": "maxcut"}, 6),
        ("a,b\nb,c\nc,a\n", "a.csv", {"problem": "coloring", "k": 2}, 1),
        (samples.EDGES, "a.edges", {"problem": "kmedian", "k": 1}, 3.5),
    ],
)
def test_graphs(read, content, name, options, cost):
    assert qp.solve(read(content, name, **options), seed=0).cost == cost


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        (samples.WIDE.replace("4", ""), "a.csv", {"k": 1}, "row 3, column 'S1': the cell is empty"),
        (samples.WIDE.replace("4", "-4"), "a.csv", {"k": 1}, "row 3, column 'S1'.*negative"),
        (samples.WIDE + "Capacity,2,2\n", "a.csv", {"k": 1}, "'Capacity' may be no client"),
        (
            "origin,destination,km\nA,X,1\nA,Y,9\nA,Z,3\nB,X,9\nB,Y,1\nB,Z,3\n",
            "a.csv",
            {"k": 1},
            "--ids origin,destination",
        ),
        (samples.WIDE.replace("c,", "b,"), "a.csv", {"k": 1}, "'b' twice"),
        (samples.LONG + "7,S1,b,1\n", "a.csv", {"k": 1}, "row 8.*another distance"),
        (
            samples.LONG.replace("3,S2,c,2", "3,S2,c,5"),
            "a.csv",
            {"k": 1, "weight": "demand"},
            "row 5, column 'demand'",
        ),
        ("id,age,income\n1,30,5\n2,40,6\n", "a.csv", {"k": 1}, "no columns x and y"),
        (samples.TOWNS, "a.csv", {"k": 1, "open_sites": ["Basel"]}, "0 are named 'Basel'"),
        (
            samples.GEOJSON.replace("Point", "Polygon", 1),
            "a.geojson",
            {"k": 1},
            "feature 1: expected a Point",
        ),
        (
            samples.GEOJSON.replace("1.5", "null"),
            "a.geojson",
            {"k": 1, "weight": "pop"},
            "feature 2, column 'pop'",
        ),
        ("PK", "a.xlsx", {"k": 1}, "not a whole xlsx"),
        (samples.COORDINATES.replace("4 0 4.4", "2 0 4.4"), "a.tsp", {}, "line 8"),
        (samples.COORDINATES.replace("DIMENSION: 4", "DIMENSION: 3"), "a.tsp", {}, "line 8"),
        (samples.COORDINATES.replace("DIMENSION: 4", "DIMENSION: 1000000000"), "a.tsp", {}, "limit"),
        (samples.COORDINATES.replace(" EOF", "FIXED_EDGES_SECTION"), "a.tsp", {}, "line 10"),
        (samples.EXPLICIT.replace("4 5", "4 x"), "a.tsp", {}, "line 8"),
        (samples.QAPLIB + "4\n", "a.dat", {}, "line 9.*18 entries but holds 19"),
        (samples.GSET.replace("3 4", "3 6"), "a.txt", {}, "line 4"),
        (samples.GSET.replace("5 3", "1000000000 3"), "a.txt", {}, "limit"),
        (samples.DIMACS.replace("e 2 3", "f 2 3"), "a.col", {"k": 2}, "line 4"),
        (samples.DIMACS, "a.col", {}, "-k"),
        (samples.EDGES.replace("1.5", "far"), "a.edges", {}, "row 3"),
        (samples.PMEDCAP, "a.txt", {"instance": 3}, "holds 2 instances"),
        (samples.QUBO, "a.qubo", {"problem": "tsp"}, "cannot be read as tsp"),
        (samples.TOWNS, "a.csv", {"problem": "tsp", "weight": "people"}, "'weight' does not apply"),
    ],
)
def test_a_flawed_file_names_the_place(read, content, name, options, message):
    with pytest.raises(qp.InputError, match=message):
        read(content, name, **options)
