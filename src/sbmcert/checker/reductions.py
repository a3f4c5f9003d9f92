"""Joins that lose no optimum, where only edges count: two sides, no penalty and no sizes."""

from dataclasses import dataclass, replace

import numpy as np

from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import ROUNDOFF, Indices


def applies_to(relaxation: Relaxation) -> bool:
    model = relaxation.model
    return relaxation.two_sided and model.sizes is None and not model.penalty


@dataclass(eq=False)
class Followers:
    """Vertex i follows leader[i] if their edge holds at least half of the weight at i.

    Moving i to the side that satisfies this edge never loses. That covers pendant vertices and
    ties between two edges. Leaders follow no one, so all followers can be moved in turn.
    """

    leader: Indices

    def apply(self, relaxation: Relaxation) -> Relaxation:
        leader, graph = _checked(self.leader, relaxation), relaxation.graph
        lower, upper, weights = graph.edges()
        to_leader = np.zeros(graph.n)
        for follower, other in ((lower, upper), (upper, lower)):
            chosen = leader[follower] == other
            to_leader[follower[chosen]] = weights[chosen]
        follows = leader != np.arange(graph.n)
        strengths = graph.core.absolute_strengths[follows]
        if np.any(2 * np.abs(to_leader[follows]) < strengths):
            raise ValueError("a reduction joins a vertex along an edge that does not dominate it")
        joined = relaxation.joined(leader, np.where(relaxation.model.sign * to_leader < 0, -1.0, 1))
        if relaxation.model.adds_exactly:
            return joined
        doubt = 2 * ROUNDOFF * float(strengths @ np.diff(graph.core.offsets)[follows])
        return replace(joined, rounding=joined.rounding + doubt)


@dataclass(eq=False)
class Components:
    """Vertex i lies in the piece of leader[i], and no edge leaves a piece.

    Swapping the sides within one piece changes nothing, so all leaders may take the same side.
    """

    leader: Indices

    def apply(self, relaxation: Relaxation) -> Relaxation:
        piece = _checked(self.leader, relaxation)
        lower, upper, _ = relaxation.graph.edges()
        if np.any(piece[lower] != piece[upper]):
            raise ValueError("a reduction separates vertices that share an edge")
        vertices = np.arange(relaxation.n, dtype=np.int32)
        leader = np.where(piece == vertices, piece[0], vertices)
        return relaxation.joined(leader, np.ones(relaxation.n))


Reduction = Followers | Components


def _checked(leader: Indices, relaxation: Relaxation) -> Indices:
    if not applies_to(relaxation):
        raise ValueError("the model allows no reductions")
    in_range = leader.shape == (relaxation.n,) and 0 <= leader.min() <= leader.max() < relaxation.n
    if not in_range or np.any(leader[leader] != leader):
        raise ValueError("the leaders of a reduction must lead themselves")
    return leader
