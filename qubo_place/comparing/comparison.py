"""What `compare` returns."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from qubo_place.comparing.entries import GUESSING, machine_line
from qubo_place.comparing.figures import CONFIDENCE, Record, Reference, find_reference, summarise
from qubo_place.formats.output import TABLE_SUFFIXES, check_output, write_json, write_records
from qubo_place.problem import Problem
from qubo_place.result import number
from qubo_place.tables import as_html, as_text

FORMAT_VERSION = 1
_REFERENCES = {"given": "given", "proven": "a proven optimum", "best seen": "the best seen here"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every run's record, and the figures for each problem and entry.

    Attributes
    ----------
    runs
        A dictionary for each problem, entry and seed, in that order.
    resumed, file
        How many of them were read from disk, and where they are kept.
    """

    problems: dict[str, Problem]
    runs: list[Record]
    settings: dict[str, Any]
    given_references: dict[str, float]
    tolerance: float = 0.0
    resumed: int = 0
    interrupted: bool = False
    file: Path | None = None

    def runs_of(self, problem: str) -> dict[str, list[Record]]:
        """Return a problem's records by entry."""
        entries: dict[str, list[Record]] = {}
        for record in self.runs:
            if record["problem"] == problem:
                entries.setdefault(record["entry"], []).append(record)
        return entries

    @cached_property
    def references(self) -> dict[str, Reference]:
        return {
            name: find_reference(
                [run for run in self.runs if run["problem"] == name],
                problem.sign,
                self.given_references.get(name),
            )
            for name, problem in self.problems.items()
        }

    def rows(self) -> list[dict[str, Any]]:
        """Return the figures, one flat row for each problem and entry. See docs/compare.md."""
        rows = [
            {"problem": name, "entry": entry}
            | summarise(records, self.references[name], problem.sign, self.tolerance)
            for name, problem in self.problems.items()
            for entry, records in self.runs_of(name).items()
        ]
        columns = sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: key == "error")
        return [{key: row.get(key) for key in columns} for row in rows]

    def to_frame(self) -> Any:
        """Return `rows` as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.rows())

    @property
    def machines(self) -> list[dict[str, Any]]:
        """The hardware and versions that the runs were made on."""
        merged: dict[str, dict[str, Any]] = {}
        for machine in filter(None, (record["machine"] for record in self.runs)):
            key = repr([machine | {"versions": None}, list(machine["versions"].items())[:7]])
            merged[key] = machine | {"versions": merged.get(key, machine)["versions"] | machine["versions"]}
        return list(merged.values())

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON."""
        head = {"format_version": FORMAT_VERSION, "settings": self.settings, "tolerance": self.tolerance}
        return head | {
            "interrupted": self.interrupted,
            "machines": self.machines,
            "rows": self.rows(),
            "runs": self.runs,
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as CSV or TSV, or everything as JSON."""
        check_output(Path(path), TABLE_SUFFIXES)
        if Path(path).suffix.lower() == ".json":
            return write_json(path, self.to_dict())
        context = {
            "seeds": " ".join(map(str, self.settings["seeds"])),
            "machines": " | ".join(map(machine_line, self.machines)),
        }
        return write_records(path, [row | context for row in self.rows()])

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page that works offline."""
        from qubo_place.report import write_comparison

        write_comparison(self, path)

    def plot(self, problem: str | None = None) -> Any:
        """Plot gaps, and cost against time, for a problem or the first. Returns the matplotlib figure."""
        from qubo_place.plots.comparison import plot_comparison

        return plot_comparison(self, next(iter(self.problems)) if problem is None else problem)

    def heading(self, problem: str) -> str:
        value, kind = self.references[problem]
        reference = (
            "Nothing feasible was found."
            if value is None
            else f"Gaps are from {number(value)}, {_REFERENCES[kind]}."
        )
        return f"{self.problems[problem].describe()}. {reference}"

    def tables(self, problem: str) -> dict[str, list[list[str]]]:
        """Return a problem's tables for people, each a header and rows."""
        rows = [row for row in self.rows() if row["problem"] == problem]
        families = [
            key
            for key in (rows[0] if rows else ())
            if key.startswith("feasible") and any(row[key] is not None for row in rows)
        ]
        quality = [
            [
                "Entry",
                "Raw gap, best",
                "Raw gap, median",
                "Polished, best",
                "Polished, median",
                "Success",
                "Time to solution, s",
            ]
        ]
        effort = [
            [
                "Entry",
                "Seconds",
                "Building",
                "Sampling",
                "Decoding",
                "Cores",
                "Compiling, s",
                "Reads",
                *(key.replace("feasible_", "Holds ").replace("feasible", "Feasible") for key in families),
            ]
        ]
        for row in rows:
            if row["failed"] == row["runs"]:
                quality.append([row["entry"], "failed", *[""] * 5])
                continue
            gaps = [
                row[f"{rank}_{stage}_gap"] for stage in ("raw", "polished") for rank in ("best", "median")
            ]
            quality.append(
                [row["entry"], *("none" if gap is None else f"{gap:.2%}" for gap in gaps), *_success(row)]
            )
            shares = [
                row[f"{stage}_seconds"] and row[f"{stage}_seconds"] / row["seconds"]
                for stage in ("building", "sampling", "decoding")
            ]
            cells = [
                (row["seconds"], ".2f"), *((share, ".0%") for share in shares), (row["cores_used"], ".1f"),
                (row["compiling_seconds"], ".1f"), (row["reads"], ",.0f"),
                *((row[key], ".0%") for key in families),
            ]  # fmt: skip
            effort.append(
                [row["entry"], *("-" if value is None else format(value, style) for value, style in cells)]
            )
        return {"Quality": quality, "Each run": effort}

    def failures(self, problem: str) -> list[str]:
        return [
            f"{row['entry']} failed in {row['failed']} of {row['runs']} runs. {row['error']}"
            for row in self.rows()
            if row["problem"] == problem and row["failed"]
        ]

    def summary(self) -> list[tuple[str, str]]:
        """Return the headings and lines that say how the comparison was made."""
        settings, seeds = self.settings, self.settings["seeds"]
        limit = (
            "a fixed amount of work"
            if settings["time_limit"] is None
            else f"{float(settings['time_limit']):g} s"
        )
        bqm = (
            "one fixed BQM for all samplers"
            if settings["fixed_bqm"]
            else "each sampler with its own multiplier search"
        )
        within = f"within {100 * self.tolerance:g}% of" if self.tolerance else "at"
        lines = [
            (
                "Each run",
                f"{limit} on {settings['cores']} core{'s' * (settings['cores'] > 1)}, compilation "
                f"aside; {bqm}",
            ),
            (
                "Seeds",
                f"{seeds[0]} to {seeds[-1]}"
                if seeds == list(range(seeds[0], seeds[-1] + 1))
                else ", ".join(map(str, seeds)),
            ),
            (
                "Success",
                f"a run's best answer before polish is {within} the reference; brackets are "
                f"{CONFIDENCE:.0%} intervals",
            ),
            (
                "Guessing",
                f"{GUESSING} draws as many solutions as the busiest sampler, in whatever time that takes",
            ),
            *(("Machine", line) for line in map(machine_line, self.machines)),
        ]
        lines += [("Resumed", f"{self.resumed} runs were read from disk")] * bool(self.resumed)
        return lines + [("Interrupted", "these are the runs that had finished")] * self.interrupted

    def __repr__(self) -> str:
        parts = []
        for name in self.problems:
            parts += [
                f"{name}: {self.heading(name)}",
                *map(as_text, self.tables(name).values()),
                *self.failures(name),
            ]
        return "\n\n".join([*parts, "\n".join(f"{heading:<14}{text}" for heading, text in self.summary())])

    def _repr_html_(self) -> str:
        return "".join(
            as_html(self.tables(name)["Quality"], f"{name}: {self.heading(name)}") for name in self.problems
        )


def _success(row: dict[str, Any]) -> tuple[str, str]:
    chance = f"{row['success']:.0%} [{row['success_low']:.0%}, {row['success_high']:.0%}]"
    if row["tts99"] is None:
        return chance, f"over {row['tts99_low']:.3g}"
    return chance, f"{row['tts99']:.3g} [{row['tts99_low']:.3g}, {row['tts99_high']:.3g}]"
