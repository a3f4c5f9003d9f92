"""What a partition from leidenalg brings with it. leidenalg is not imported here."""

from __future__ import annotations

import math
import sys
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.io.assemble import Edges, rebuilt, same_pairs
from sbmcert.io.numbers import as_floats
from sbmcert.io.options import ReadOptions

_MODELS = {
    "ModularityVertexPartition": "modularity",
    "RBConfigurationVertexPartition": "modularity",
    "CPMVertexPartition": "cpm",
}
_NAME = "the leidenalg partition"


class LeidenSettings(NamedTuple):
    kind: str
    """The name of leidenalg's class, such as `CPMVertexPartition`."""
    model: str | None
    """None if sbmcert lacks that objective."""
    resolution: float | None


def leiden_settings(labels: object) -> LeidenSettings | None:
    """The model that a leidenalg partition was made for; None for any other labels."""
    if not hasattr(labels, "_partition"):
        return None
    kinds = (kind for kind in type(labels).__mro__ if kind.__module__.startswith("leidenalg"))
    if (kind := next(kinds, None)) is None:
        return None
    resolution = getattr(labels, "resolution_parameter", None)
    return LeidenSettings(kind.__name__, _MODELS.get(kind.__name__), resolution)


def _cpm_sizes(partition: Any, truncated: list[int]) -> Floats:
    """leidenalg hands its sizes back without their fractions, so they are checked against the
    penalty that it charges, with or without each vertex's pair with itself."""
    free = partition.quality(0)
    charged, slack = free - partition.quality(1), 1e-12 * abs(free)
    vertices = partition.graph.vs
    for values in (truncated, *(vertices[name] for name in vertices.attributes())):
        sizes = as_floats(values)
        if np.array_equal(np.trunc(sizes), truncated):
            squares = float(np.sum(np.bincount(partition.membership, sizes) ** 2))
            penalties = (squares + sign * float(sizes.sum()) for sign in (-1, 0, 1))
            if any(math.isclose(p, charged, rel_tol=1e-11, abs_tol=slack) for p in penalties):
                return sizes
    raise InputError(f"{_NAME} does not tell its node sizes; give them as vertex_weights=")


def with_own_weights(
    graph: Graph, partition: Any, vertices: Indices, options: ReadOptions, is_its_graph: bool
) -> Graph:
    """`graph` as leidenalg saw it. `vertices` holds the number of each of the partition's."""
    # leidenalg keeps the weights in C++ alone, and its own copies get them by this call.
    contents = sys.modules["leidenalg._c_leiden"]._MutableVertexPartition_get_py_igraph
    _, directed, pairs, weights, sizes = contents(partition._partition)
    settings = leiden_settings(partition)
    if options.get("vertex_weights") is None and settings and settings.model == "cpm":
        own_sizes = np.empty(graph.n)
        own_sizes[vertices] = _cpm_sizes(partition, sizes)
        graph = replace(graph, vertex_weights=None if np.all(own_sizes == 1) else own_sizes)
    if "weight" in options or options.get("unweighted"):
        return graph
    sources, targets = vertices[np.array(pairs, dtype=np.int32).reshape(-1, 2).T]
    own = Edges(_NAME, graph.n, graph.ids, [sources.copy()], [targets.copy()], None)
    own.directed, own.oriented, own.multigraph = directed, directed, True
    if not (is_its_graph or same_pairs(graph, Graph(own.merged("max", options)[0]))):
        note = f"{_NAME} was made for a graph with other edges, so its weights are not used"
        return replace(graph, notes=(*graph.notes, note))
    own.weights = [as_floats(weights)]
    has = "its weights" if np.any(own.weights[0] != 1) else "no weights"
    kept = [note for note in graph.notes if "weights from" not in note]
    graph = replace(graph, notes=(*kept, f"edges as {_NAME} has them, with {has}"))
    return rebuilt(graph, own, options)
