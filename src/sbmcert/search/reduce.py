"""Finds the exact reductions. checker/reduction.py checks and applies them."""

import numpy as np

from sbmcert import _core
from sbmcert.checker.reduction import Components, Followers, allows_reductions, reduced
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.graph import Graph

_MOST_ROUNDS = 60


def reduce(relaxation: Relaxation, most_loss: float) -> tuple[Relaxation, int]:
    """A smaller relaxation with the same optimum, and how many steps lead to it."""
    rng, steps = np.random.default_rng(relaxation.path.seed), 0
    while allows_reductions(relaxation) and steps < _MOST_ROUNDS:
        step = _followers(relaxation, rng) or _components(relaxation)
        if step is None or (smaller := reduced(relaxation, step)).loss > most_loss:
            break
        relaxation, steps = smaller, steps + 1
    return relaxation, steps


def _followers(relaxation: Relaxation, rng: np.random.Generator) -> Followers | None:
    graph = relaxation.graph
    leader = dominant_neighbours(graph, graph.core.absolute_strengths)
    # A round copies the graph, which a handful of joins does not repay.
    if np.count_nonzero(leader != np.arange(graph.n)) <= graph.n // 1000:
        return None
    return Followers(without_chains(leader, rng))


def dominant_neighbours(graph: Graph, strengths: Floats, sign: int = 0) -> Indices:
    """For each vertex, the other end of an edge with half its strength, or else itself.

    Unless `sign` is 0, only the edges of that sign count.
    """
    (lower, upper, weights), leader = graph.edges(), np.arange(graph.n, dtype=np.int32)
    twice = 2 * (sign * weights if sign else np.abs(weights))
    for follower, other in ((lower, upper), (upper, lower)):
        dominant = twice >= strengths[follower]
        leader[follower[dominant]] = other[dominant]
    return leader


def without_chains(leader: Indices, rng: np.random.Generator) -> Indices:
    """Of two in a row that would follow, the one of lower priority goes first."""
    n = len(leader)
    vertices = np.arange(n, dtype=np.int32)
    priority = np.where(leader != vertices, rng.permutation(n), n)
    goes = priority < priority[leader]
    goes &= ~np.isin(vertices, leader[goes])
    return np.where(goes, leader, vertices)


def _components(relaxation: Relaxation) -> Components | None:
    leader = _core.component_leaders(relaxation.graph.core, 0)
    return Components(leader) if leader.any() else None
