"""How one anneal went."""

from typing import TYPE_CHECKING

import dimod
import numpy as np

from qubo_place.core.errors import InputError
from qubo_place.display.figures import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_trace(sampleset: dimod.SampleSet, figure: "Figure | None" = None) -> "Figure":
    """Plot energy, acceptance and temperature by sweep, and return the matplotlib figure.

    ``sampleset`` comes from ``MetropolisSampler().sample(..., trace=True)``.
    """
    if "trace" not in sampleset.info:
        raise InputError("This sample set has no trace. Sample with trace=True.")
    trace, figure = sampleset.info["trace"], new_figure(7, 7, figure)
    sweeps = np.arange(1, len(trace["temperature"]) + 1)
    energy, acceptance, temperature = figure.subplots(3, sharex=True, height_ratios=[2, 1, 1])
    energy.plot(sweeps, trace["mean_energy"], label="mean of the reads")
    energy.plot(sweeps, trace["best_energy"], label="best so far")
    energy.set_ylabel("energy")
    energy.legend()
    acceptance.plot(sweeps, trace["acceptance"])
    acceptance.set(ylabel="acceptance", ylim=(0, None))
    temperature.plot(sweeps, trace["temperature"])
    temperature.set(xlabel="sweep", ylabel="temperature", yscale="log")
    return figure
