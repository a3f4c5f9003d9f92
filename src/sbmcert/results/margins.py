"""How firmly each vertex belongs to its cluster."""

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import Floats
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem


def vertex_margins(problem: Problem, partition: Partition) -> Floats:
    """The value lost when a vertex alone makes its best move, whether or not sizes allow it."""
    graph, codes, ones = problem.graph, partition.codes, np.ones(problem.graph.n)
    penalties = [(price, ones if mass is None else mass) for price, mass in problem.doubles]
    own, rival = _core.pulls_by_rows(graph.core, codes, partition.clusters, problem.sign, penalties)
    with_itself = sum((price * mass**2 for price, mass in penalties), 0 * ones)
    inlier = codes >= 0
    own += with_itself
    if problem.clusters is None or partition.clusters < problem.clusters:
        rival = np.maximum(rival, 0)
    if not problem.allows_outliers:
        return np.where(np.isfinite(rival), own - rival, own)
    entry_price = with_itself / 2 - problem.linear_doubles
    # With fixed sizes, an outlier can enter only in another vertex's place.
    displaced = entry_price if problem.sizes is None else own[inlier].min()
    return np.where(inlier, own - np.maximum(rival, entry_price), displaced - rival)
