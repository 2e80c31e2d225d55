"""The sample set that our samplers return."""

import time
from typing import Any

import dimod
import numpy as np

from samplers.models.graph import Graph, sorted_labels

INTERRUPTED = "KeyboardInterrupt"


class SamplingInterrupted(KeyboardInterrupt):
    """Ctrl-C during a call. ``sampleset`` holds the reads as far as they had come."""

    def __init__(self, sampleset: dimod.SampleSet) -> None:
        super().__init__()
        self.sampleset = sampleset


def to_sampleset(
    bqm: dimod.BinaryQuadraticModel,
    graph: Graph,
    batches: list[tuple[np.ndarray, np.ndarray]],
    info: dict[str, Any],
    marks: tuple[int, int],
) -> dimod.SampleSet:
    """Join batches of samples and energies, one row a read, laid out as neal does.

    ``marks`` are the `time.perf_counter_ns` at which the call, and then the sampling, began.
    Raises `SamplingInterrupted` if Ctrl-C ended the sampling.
    """
    sampled = time.perf_counter_ns()
    labels = graph.labels
    columns: Any = slice(None)
    if not isinstance(labels, range) and sorted_labels(labels) is None:
        place = {label: at for at, label in enumerate(labels)}
        labels = list(bqm.variables)
        columns = [place[label] for label in labels]
    fields = [("sample", np.int8, (graph.size,)), ("energy", np.float64), ("num_occurrences", np.int64)]
    record = np.empty(sum(len(energies) for _, energies in batches), fields)
    record["num_occurrences"] = 1
    first = 0
    for samples, energies in batches:
        rows = record[first : first + len(energies)]
        rows["sample"], rows["energy"] = samples[:, columns], energies
        first += len(energies)
    sampleset = dimod.SampleSet(record.view(np.recarray), labels, info, bqm.vartype)
    sampleset.info["timing"] = {
        "preprocessing_ns": marks[1] - marks[0],
        "sampling_ns": sampled - marks[1],
        "postprocessing_ns": time.perf_counter_ns() - sampled,
    }
    if info["stopped_by"] == INTERRUPTED:
        raise SamplingInterrupted(sampleset)
    return sampleset
