"""What `compare` returns."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qubo_place.commands.comparing.entries import GUESSING
from qubo_place.commands.comparing.figures import (
    CONFIDENCE,
    Record,
    Reference,
    find_reference,
    gap,
    summarise,
)
from qubo_place.core.checks import one_of
from qubo_place.core.files import PathLike, check_output
from qubo_place.core.problem import Problem
from qubo_place.core.text import Summary, counted, number
from qubo_place.display.comparison import plot_comparison
from qubo_place.display.figures import new_figure
from qubo_place.display.machine import machine_line
from qubo_place.display.report import CaptionedTable, Section, picture, write_page
from qubo_place.display.tables import as_html, as_lines, as_text
from qubo_place.formats.output import TABLE_SUFFIXES, write_json, write_records
from qubo_place.formats.stored import COMPARISON

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_GAPS = ("Raw gap, best", "Raw gap, median", "Polished, best", "Polished, median")
_REFERENCES = {"given": "given", "proven": "a proven optimum", "best seen": "the best seen here"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` returns: every run's record, and the figures for each problem and entry.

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
        """Return the figures, one flat row for each problem and entry.

        Gaps are shares, before (``raw``) and after polish. ``success`` is the share of runs within the
        tolerance, and ``tts99`` the seconds to 99% success; ``_low`` and ``_high`` end their 95% intervals.
        """
        rows = [
            {"problem": name, "entry": entry}
            | summarise(records, self.references[name], problem.sign, self.tolerance)
            for name, problem in self.problems.items()
            for entry, records in self.runs_of(name).items()
        ]
        columns = sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: key == "error")
        return [{key: row.get(key) for key in columns} for row in rows]

    def to_frame(self) -> "pd.DataFrame":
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
        head = {"format_version": COMPARISON.version, "settings": self.settings, "tolerance": self.tolerance}
        return head | {
            "interrupted": self.interrupted,
            "machines": self.machines,
            "rows": self.rows(),
            "runs": self.runs,
        }

    def save(self, path: PathLike) -> None:
        """Write the rows as CSV or TSV, or everything as JSON."""
        check_output(Path(path), TABLE_SUFFIXES)
        if Path(path).suffix.lower() == ".json":
            return write_json(path, self.to_dict())
        context = {
            "seeds": " ".join(map(str, self.settings["seeds"])),
            "machines": " | ".join(map(machine_line, self.machines)),
        }
        return write_records(path, [row | context for row in self.rows()])

    def report(self, path: PathLike) -> None:
        """Write one ``.html`` page that works offline."""
        entries = {record["entry"] for record in self.runs}
        counts = {
            "Problems": self.problems,
            "Entries": entries,
            "Seeds": self.settings["seeds"],
            "Runs": self.runs,
        }
        method = (
            "Time to solution is one run's time, times the runs needed for 99% success. Costs are "
            "recomputed from the samples."
        )
        sections = [*map(self._section, self.problems), Section("Method", method, facts=self.summary())]
        write_page(
            path, "Sampler comparison", [(name, str(len(items))) for name, items in counts.items()], sections
        )

    def _section(self, name: str) -> Section:
        section = Section(name, self.heading(name), warnings=self.failures(name))
        section.tables += [CaptionedTable(caption, rows) for caption, rows in self.tables(name).items()]
        caption = (
            "Each mark, and each line, is one seed. A run that drew nothing feasible has no filled mark."
        )
        section.pictures.append(picture(caption, lambda: self.plot(name)))
        solved = [record for record in self.runs if record["problem"] == name and record["solution"]]
        sign, presenter = self.problems[name].sign, self.problems[name].presenter
        if solved and not presenter.why_no_picture():
            best = min(solved, key=lambda record: sign * record["cost"])
            caption = (
                f"The best solution after polish, {number(best['cost'])}, by {best['entry']} on seed "
                f"{best['seed']}."
            )
            solution = presenter.from_data(best["solution"])
            section.pictures.append(
                picture(caption, lambda: presenter.draw(solution, new_figure(7, 6).subplots()))
            )
        return section

    def plot(self, problem: str | None = None) -> "Figure":
        """Plot gaps, and cost against time, for a problem or the first."""
        name = next(iter(self.problems)) if problem is None else problem
        one_of("problem", name, self.problems)
        reference, sign = self.references[name].value, self.problems[name].sign
        return plot_comparison(self.runs_of(name), lambda cost: gap(cost, reference, sign))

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
        quality = [["Entry", *_GAPS, "Success", "Time to solution, s"]]
        shares_held = (key.replace("feasible_", "Holds ").replace("feasible", "Feasible") for key in families)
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
                *shares_held,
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
                [row["entry"], *("none" if own is None else f"{own:.2%}" for own in gaps), *_success(row)]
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

    def summary(self) -> Summary:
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
        in_a_row = seeds == list(range(seeds[0], seeds[-1] + 1))
        lines = [
            ("Each run", f"{limit} on {counted(settings['cores'], 'core')}, compilation aside; {bqm}"),
            ("Seeds", f"{seeds[0]} to {seeds[-1]}" if in_a_row else ", ".join(map(str, seeds))),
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
        if exchanging := dict.fromkeys(record["entry"] for record in self.runs if record.get("exchanges")):
            lines.append(
                (
                    "Moves",
                    f"{', '.join(exchanging)} used exchange moves, where others have single flips alone",
                )
            )
        if self.resumed:
            lines.append(("Resumed", f"{self.resumed} runs were read from disk"))
        if self.interrupted:
            lines.append(("Interrupted", "these are the runs that had finished"))
        return lines

    def __repr__(self) -> str:
        parts = []
        for name in self.problems:
            parts += [
                f"{name}: {self.heading(name)}",
                *map(as_text, self.tables(name).values()),
                *self.failures(name),
            ]
        return "\n\n".join([*parts, as_lines(self.summary())])

    def _repr_html_(self) -> str:
        return "".join(
            as_html(self.tables(name)["Quality"], f"{name}: {self.heading(name)}") for name in self.problems
        )


def _success(row: dict[str, Any]) -> tuple[str, str]:
    chance = f"{row['success']:.0%} [{row['success_low']:.0%}, {row['success_high']:.0%}]"
    if row["tts99"] is None:
        return chance, f"over {row['tts99_low']:.3g}"
    return chance, f"{row['tts99']:.3g} [{row['tts99_low']:.3g}, {row['tts99_high']:.3g}]"
