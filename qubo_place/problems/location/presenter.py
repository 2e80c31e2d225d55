"""A placement in words, tables, GeoJSON and a picture."""

import json
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from qubo_place.core.presenter import Presenter, Table
from qubo_place.core.text import abbreviated
from qubo_place.display.figures import add_lines, add_points, literal, palette
from qubo_place.display.maps import on_page, projected
from qubo_place.formats.geojson import feature
from qubo_place.problems.location.instance import KMedianInstance, Placement

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS, _MOST_LINES = 25, 10_000


class PlacementPresenter(Presenter[KMedianInstance, Placement]):
    def headline(self, solution: Placement) -> tuple[str, str]:
        return "Medians", abbreviated([self.problem.site_names[site] for site in solution.medians])

    def to_data(self, solution: Placement) -> dict[str, Any]:
        names = [str(self.problem.site_names[site]) for site in solution.medians]
        return {
            "medians": solution.medians.tolist(),
            "median_names": names,
            "assignment": solution.assignment.tolist(),
        }

    def from_data(self, data: dict[str, Any]) -> Placement:
        return self.problem.place(data["medians"], np.array(data["assignment"]))

    def table(self, solution: Placement) -> Table:
        yield "client", "site", "distance", "weight"
        yield from zip(
            self.problem.client_names,
            map(self.problem.site_names.__getitem__, solution.assignment.tolist()),
            self.problem.space.paired(solution.assignment).tolist(),
            self.problem.weights.tolist(),
            strict=True,
        )

    def writers(self) -> Mapping[str, Callable[[Placement], str]]:
        return {".geojson": self._geojson} if self.problem.metric == "great-circle" else {}

    def _geojson(self, solution: Placement) -> str:
        """Write each median and each client as a point, and each assignment as a line."""
        problem = self.problem
        assert problem.points is not None
        assert problem.sites is not None
        clients, sites = (
            np.column_stack([np.where(abs(east) > 180, east - np.copysign(360, east), east), north]).tolist()
            for north, east in (problem.points.T, problem.sites.T)
        )
        served = np.bincount(solution.assignment, minlength=problem.num_sites).tolist()
        features = [
            feature(
                "Point", sites[site], role="median", name=str(problem.site_names[site]), clients=served[site]
            )
            for site in solution.medians.tolist()
        ]
        rows = list(self.table(solution))[1:]
        for point, median, (name, site, distance, weight) in zip(
            clients, solution.assignment.tolist(), rows, strict=True
        ):
            about = {"name": str(name), "site": str(site), "distance": distance, "weight": weight}
            features.append(feature("Point", point, role="client", **about))
            if point != sites[median]:
                features.append(feature("LineString", [point, sites[median]], role="assignment", **about))
        return json.dumps({"type": "FeatureCollection", "features": features}, allow_nan=False) + "\n"

    def why_no_picture(self) -> str | None:
        if self.problem.points is None and self.problem.num_clients != self.problem.num_sites:
            return "A picture needs coordinates, or the distances between all clients."
        return None

    def draw(self, solution: Placement, ax: "Axes") -> None:
        problem = self.problem
        clients = on_page(ax, problem.points, problem.metric, lambda: problem.distances)
        sites = clients if problem.sites is None else projected(problem.sites, problem.metric)
        own_colours = palette("tab10" if problem.k <= 10 else "tab20", np.arange(problem.k) % 20)
        colours = own_colours[np.searchsorted(solution.medians, solution.assignment)]
        if problem.sites is not problem.points and len(sites) <= _MOST_LINES:
            add_points(
                ax, sites, marker="s", s=18, facecolors="none", edgecolors="0.6", label="candidate site"
            )
        if len(clients) <= _MOST_LINES:
            lines = np.stack([clients, sites[solution.assignment]], axis=1)
            add_lines(ax, lines, colors=colours, linewidths=0.7, alpha=0.5)
        area = np.clip(2500 / len(clients), 4, 28) * np.clip(
            problem.weights / (problem.weights.mean() or 1), 0.25, 20
        )
        add_points(
            ax,
            clients,
            c=colours,
            s=area,
            linewidths=0,
            label="client",
            rasterized=len(clients) > _MOST_LINES,
        )
        add_points(
            ax,
            sites[solution.medians],
            c=own_colours,
            marker="*",
            s=220 if problem.k <= _MOST_LABELS else 70,
            edgecolors="black",
            linewidths=0.7,
            zorder=3,
            label="median",
        )
        if len(problem.open_sites):
            add_points(
                ax,
                sites[problem.open_sites],
                s=420,
                facecolors="none",
                edgecolors="black",
                label="already open",
            )
        for site in solution.medians if problem.k <= _MOST_LABELS else ():
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
            ax.annotate(
                literal(problem.site_names[site]),
                sites[site],
                xytext=(8, 8),
                textcoords="offset points",
                bbox=box,
            )
        ax.margins(0.08)
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=4, frameon=False)
