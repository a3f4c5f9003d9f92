"""Finds the exact reductions. checker/reduction.py checks and applies them."""

import numpy as np

from sbmcert import _core
from sbmcert.checker.reduction import Components, Followers, allows_reductions, reduced
from sbmcert.checker.relaxation import Relaxation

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
    lower, upper, weights = relaxation.graph.edges()
    vertices = np.arange(relaxation.n, dtype=np.int32)
    strengths, leader = relaxation.graph.core.absolute_strengths, vertices.copy()
    for follower, other in ((lower, upper), (upper, lower)):
        dominant = 2 * np.abs(weights) >= strengths[follower]
        leader[follower[dominant]] = other[dominant]
    willing = leader != vertices
    # A round copies the graph, which a handful of joins does not repay.
    if willing.sum() <= relaxation.n // 1000:
        return None
    # Of two in a row that would follow, the one of lower priority goes first.
    priority = np.where(willing, rng.permutation(relaxation.n), relaxation.n)
    goes = priority < priority[leader]
    goes &= ~np.isin(vertices, leader[goes])
    return Followers(np.where(goes, leader, vertices))


def _components(relaxation: Relaxation) -> Components | None:
    leader = _core.component_leaders(relaxation.graph.core, 0)
    return Components(leader) if leader.any() else None
