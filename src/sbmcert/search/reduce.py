"""Finds the exact reductions. checker/reductions.py checks and applies them."""

import numpy as np

from sbmcert import _core
from sbmcert.checker.reductions import Components, Followers, Reduction, applies_to
from sbmcert.checker.relaxation import Relaxation

_MOST_ROUNDS = 60


def reduce(relaxation: Relaxation, rng: np.random.Generator) -> tuple[Relaxation, list[Reduction]]:
    """A smaller relaxation with the same optimum, and the steps that lead to it."""
    steps: list[Reduction] = []
    while applies_to(relaxation) and len(steps) < _MOST_ROUNDS:
        step = _followers(relaxation, rng) or _components(relaxation)
        if step is None:
            break
        steps.append(step)
        relaxation = step.apply(relaxation)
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
    leader = _core.component_leaders(relaxation.graph.core)
    return Components(leader) if leader.any() else None
