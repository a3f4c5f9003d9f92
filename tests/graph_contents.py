"""A graph as plain Python values, to compare with what a test wrote by hand."""

import numpy as np


def ids_of(graph):
    return graph.names(np.arange(graph.n))


def edges_of(graph):
    """Each edge's weight, keyed by the set of its two ids."""
    sources, targets, weights = graph.edges()
    pairs = map(frozenset, zip(graph.names(sources), graph.names(targets), strict=True))
    return dict(zip(pairs, weights.tolist(), strict=True))


def edges(*rows):
    return {frozenset(row[:2]): row[2] if row[2:] else 1 for row in rows}


def arcs_of(graph):
    """The total weight of the arcs from each id to each other; None for an undirected graph."""
    if (arcs := graph.arcs) is None:
        return None
    weights = np.ones(len(arcs.sources)) if arcs.weights is None else arcs.weights
    totals = {}
    for i, j, weight in zip(
        graph.names(arcs.sources), graph.names(arcs.targets), weights, strict=True
    ):
        totals[i, j] = totals.get((i, j), 0) + weight
    return totals


def loops_of(graph):
    loops = [] if graph.loops is None else zip(ids_of(graph), graph.loops.tolist(), strict=True)
    return {name: weight for name, weight in loops if weight}
