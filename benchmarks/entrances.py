"""Every method, reader and writer, through Python and the command, at a usual size and at ten times that."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
from scipy.spatial.distance import cdist

import qubo_place as qp
from benchmarks.measure import run_process, table, timed
from qubo_place.cli import main

COMMAND = [sys.executable, "-m", "qubo_place"]


def lines(rows, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def points(size):
    return np.random.default_rng(size).uniform(0, 50, (size, 2)).round(5)


def places(size):
    return [
        ("name", "lat", "lon", "people"),
        *((f"p{at}", *point, 1 + at % 9) for at, point in enumerate(points(size).tolist())),
    ]


def edges(size):
    return [
        (one + 1, other + 1, 1 + (one + other) % 9)
        for one, other in nx.random_regular_graph(6, size, seed=0).edges
    ]


def distances(cells):
    return cdist(points(cells // 100), points(100)).round(3)


def workbook(size):
    book = openpyxl.Workbook()
    for row in places(size):
        book.active.append(row)
    book.save("made.xlsx")
    return Path("made.xlsx").read_bytes()


def geojson(size):
    shapes = [
        {"type": "Feature", "geometry": {"type": "Point", "coordinates": point}, "properties": {"name": at}}
        for at, point in enumerate(points(size).tolist())
    ]
    return json.dumps({"type": "FeatureCollection", "features": shapes})


def qaplib(cells):
    size = round(cells**0.5)
    return f"{size}\n" + lines(
        np.vstack(
            [np.random.default_rng(0).integers(0, 9, (size, size)), cdist(*[points(size)] * 2).astype(int)]
        )
    )


def model(size):
    """Return a cover of a graph's edges by its nodes."""
    rows = "".join(f" c{at}: x{one} + x{other} >= 1\n" for at, (one, other, _) in enumerate(edges(size)))
    names = [f"x{at + 1}" for at in range(size)]
    return f"Minimize\n obj: {' + '.join(names)}\nSubject To\n{rows}Binary\n {' '.join(names)}\nEnd\n"


MAKERS = {
    "points.csv": lambda size: lines(places(size), ","),
    "semicolons.csv": lambda size: lines(places(size), ";").replace(".", ","),
    "points.xlsx": workbook,
    "points.geojson": geojson,
    "wide.csv": lambda size: lines(
        [
            ("client", *(f"S{at}" for at in range(100))),
            *((f"c{at}", *row) for at, row in enumerate(distances(size).tolist())),
        ],
        ",",
    ),
    "long.csv": lambda size: lines(
        [
            ("client", "site", "distance"),
            *((f"c{i}", f"S{j}", value) for (i, j), value in np.ndenumerate(distances(size))),
        ],
        ",",
    ),
    "pmed.txt": lambda size: lines([(size, 3 * size, 10), *edges(size)]),
    "pmedcap.txt": lambda size: lines(
        [
            (1,),
            (1, 0),
            (size, size // 10, 60),
            *((at, *point, 1 + at % 9) for at, point in enumerate(points(size).tolist())),
        ]
    ),
    "cities.tsp": lambda size: (
        f"DIMENSION: {size}\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n"
        + lines((at, *point) for at, point in enumerate((1e4 * points(size)).tolist(), 1))
    ),
    "qaplib.dat": qaplib,
    "gset.txt": lambda size: lines([(size, 3 * size), *edges(size)]),
    "graph.col": lambda size: lines(
        [("p edge", size, 3 * size), *(("e", *edge[:2]) for edge in edges(size))]
    ),
    "graph.edges": lambda size: lines(edges(size)),
    "model.qubo": lambda size: lines(
        [("p qubo 0", size + 1, 0, 3 * size), *((*edge[:2], edge[2] - 5) for edge in edges(size))]
    ),
    "model.lp": model,
}
READERS = {
    "pmed.txt": 300,
    "pmedcap.txt": 10_000,
    "wide.csv": 100_000,
    "long.csv": 100_000,
    "qaplib.dat": 100_000,
    "model.lp": 2000,
}
QUICK = "-k 10 --method random --option guesses=1 --time-limit 0.01"
COMMANDS = [
    *(
        ("points.csv", size, f"solve -k 5 --method {method}")
        for method, size in (
            ("assignment", 20),
            ("compact", 100),
            ("anneal", 2000),
            ("continuous", 300),
            ("milp", 20),
            ("kmeans", 2000),
            ("random", 2000),
        )
    ),
    ("points.csv", 100, "solve -k 2 --method exhaustive"),
    ("points.csv", 500, "solve -k 20 --max-distance 1200"),
    ("pmedcap.txt", 100, "solve"),
    *(
        ("cities.tsp", size, f"solve --method {method}")
        for method, size in (("qubo", 5), ("anneal", 1000), ("ring", 2000))
    ),
    *(("qaplib.dat", size, f"solve --method {method}") for method, size in (("qubo", 64), ("anneal", 900))),
    ("gset.txt", 2000, "solve"),
    ("gset.txt", 2000, "solve --problem partition"),
    ("graph.col", 2000, "solve -k 3"),
    ("model.qubo", 2000, "solve"),
    ("model.lp", 100, "solve"),
    ("points.csv", 100, "tune -k 5 --plot out.png --report out.html"),
    (
        "gset.txt",
        1000,
        "compare --samplers metropolis,neal --seeds 2 --time-limit 0.5 --runs runs.jsonl --report out.html",
    ),
    ("points.csv", 17, "embed -k 3 --plot out.png"),
    ("points.csv", 10, "solve -k 3 --sampler embedded"),
    *(("gset.txt", 5000, f"export --num-sweeps 10 --out out{suffix}") for suffix in (".bqm", ".coo")),
    ("gset.txt", 5000, "decode --map out.coo --samples rows.txt"),
    *(
        ("points.csv", 5000, f"solve {QUICK} {output}")
        for output in (
            "--out out.csv",
            "--out out.geojson",
            "--plot out.png",
            "--plot out.svg",
            "--report out.html",
        )
    ),
    ("cities.tsp", 1000, "solve --method ring --gif out.gif --report out.html"),
    ("gset.txt", 2000, "solve --num-sweeps 10 --plot out.png"),
    ("qaplib.dat", 900, "solve --num-sweeps 10 --plot out.png"),
]


def made(name, size):
    path = Path(f"{size}-{name}")
    if not path.exists():
        content = MAKERS[name](size)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def reader_rows():
    for name in MAKERS:
        size, options = (
            READERS.get(name, 10_000),
            {"k": 3} if name.endswith((".csv", ".xlsx", ".geojson", ".col")) else {},
        )
        qp.read(made(name, 100 if size < 100_000 else 400), **options)
        seconds = [timed(partial(qp.read, made(name, count), **options))[0] for count in (size, 10 * size)]
        yield (
            name,
            f"{size:,}",
            f"{seconds[0]:.3f}, {seconds[1]:.3f}",
            f"{made(name, 10 * size).stat().st_size / seconds[1] / 1e6:.0f}",
        )


def command_rows(chosen):
    for name, size, line in chosen:
        cells = []
        for count in (size, 10 * size):
            command, *options = line.split()
            arguments = [command, str(made(name, count)), *options] + ["--seed", "0"] * (command != "decode")
            if command == "decode":
                qp.export(qp.read(made(name, count)), "out.coo", num_sweeps=10)
                np.savetxt("rows.txt", np.random.default_rng(0).integers(0, 2, (100, count)), "%d")
            for call in [quietly] * (1 + (count == size)) + [
                lambda arguments: run_process([*COMMAND, *arguments])
            ]:
                Path("runs.jsonl").unlink(missing_ok=True)
                cells.append(call(arguments))
        _, small, (small_process, small_memory), large, (large_process, large_memory) = cells
        shown = line.replace(QUICK, "...").replace("out.", "FILE.").partition(" --seeds")[0]
        yield (
            f"`{shown}`",
            f"{name}, {size:,}",
            f"{small:.2f}, {large:.2f}",
            f"{small_process:.1f}, {large_process:.1f}",
            f"{small_memory:.0f}, {large_memory:.0f}",
        )


def quietly(arguments):
    """Time a command's library calls in this process, where imports and kernels are loaded."""
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        seconds, status = timed(partial(main, arguments))
    assert status == 0, arguments
    return seconds


def start_rows():
    def median(arguments):
        return np.median([run_process(arguments)[0] for _ in range(5)])

    np.savetxt("thirty.csv", np.random.default_rng(0).uniform(0, 1, (30, 2)), delimiter=",")
    solve = [*COMMAND, "solve", "thirty.csv", "-k", "4"]
    for code in ("import dimod", "import qubo_place", "import qubo_place; qubo_place.solve"):
        yield f"`python -c '{code}'`", f"{median([sys.executable, '-c', code]):.2f}"
    yield "`--help`", f"{median([*COMMAND, '--help']):.2f}"
    yield (
        "`solve` on 30 points, the first run ever",
        f"{run_process(solve, env=os.environ | {'NUMBA_CACHE_DIR': 'fresh'})[0]:.1f}",
    )
    yield "The same with a warm cache", f"{median(solve):.2f}"


def refusal_rows():
    billion = {
        "pmed.txt": "1000000000 1 1\n1 2 3\n",
        "gset.txt": "1000000000 1\n1 2 3\n",
        "a.dat": "1000000000\n1 2\n",
        "a.col": "p edge 1000000000 1\ne 1 2\n",
        "a.tsp": "DIMENSION: 1000000000\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n",
        "a.qubo": "p qubo 0 1000000000 1000000000 0\n0 0 1\n",
    }
    for name, content in billion.items():
        Path(name).write_text(content)
    cases = {
        "A header that claims a billion nodes, in six formats": [[name] for name in billion],
        "A QUBO of 20,000 points, in either form": [
            [str(made("points.csv", 20_000)), "-k", "9", "--method", method]
            for method in ("assignment", "compact")
        ],
        "A QUBO within our limits, but not within the cap": [
            [str(made("points.csv", 480)), "-k", "9", "--method", "assignment", "--search", "off"]
        ],
    }
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (4 * 2**30,) * 2)
    for name, commands in cases.items():
        options = {"status": 2, "preexec_fn": cap, "stderr": subprocess.DEVNULL}
        seconds = [run_process([*COMMAND, "solve", *arguments], **options)[0] for arguments in commands]
        yield (name, f"{max(seconds):.1f}")


def run(_):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        table("Starting", ("Process", "Seconds"), start_rows())
        table("Refusals under a cap of 4 GB", ("Input", "Slowest, s"), refusal_rows())
        table("Readers", ("File", "Size", "Seconds, and at ten times the size", "MB/s"), reader_rows())
        table(
            "Commands",
            ("Command", "Input and size", "Python, s", "Process, s", "Peak MB"),
            command_rows(COMMANDS),
        )
