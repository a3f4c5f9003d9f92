"""`recover`: find a partition, and judge it."""

from typing import Any, Unpack

import numpy as np

from sbmcert.api.certify import Options, only
from sbmcert.core.options import EffortOptions, reject_unknown
from sbmcert.core.partition import OUTLIER, OUTLIER_LABEL, Partition
from sbmcert.core.runtime import ThreadLimit
from sbmcert.heuristics.start import find_partition
from sbmcert.io import ReadOptions, as_graph, write_labels
from sbmcert.io.files import PathName, check_outputs
from sbmcert.results.result import Result
from sbmcert.search.effort import Effort
from sbmcert.search.ladder import climb


def recover(
    graph: Any,
    *,
    output: PathName | None = None,
    save_certificate: PathName | None = None,
    **options: Unpack[Options],
) -> Result:
    """Find the best partition that the time allows, and prove it optimal or bound the gap.

    Clusters are numbered from 0 in the order of their first vertices.

    Args:
        graph: a path, a SciPy or NumPy matrix, a NetworkX or igraph graph, or a table of edges.
        output: where to write the labels.
        save_certificate: where to write the proof, for `verify`.
        **options: those of the command line, such as `sizes`, `clusters`, `model` and `time_limit`.
    """
    reject_unknown("recover", options, Options.__optional_keys__)
    check_outputs([output, save_certificate], [graph])
    with ThreadLimit(options.get("threads")):
        read = as_graph(graph, **only(options, ReadOptions))
        effort = Effort(**only(options, EffortOptions))
        model, start = find_partition(read, options, seed=effort.seed, seconds=effort.remaining)
        result = climb(model, start, effort, adopt=True)
    if result.partition is not start:
        _name_canonically(result)
    result.partition.outlier_label = options.get("outlier_label", OUTLIER_LABEL)
    if output is not None:
        write_labels(output, result.partition, [graph])
    if save_certificate is not None:
        result.save_certificate(save_certificate, [graph])
    return result


def _name_canonically(result: Result) -> None:
    """Only the names change, because the proof refers to the clusters by their codes."""
    partition = result.partition
    canonical = Partition.canonical(partition.graph, partition.codes)
    names = np.full(partition.clusters + 1, OUTLIER)
    names[partition.codes] = canonical.codes
    partition.names = names[:-1].tolist()
    result.sizes = list(canonical.sizes)
