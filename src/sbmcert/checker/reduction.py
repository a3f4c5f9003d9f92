"""Proof by joins that lose no optimum, where only edges count: two sides, no penalty, no sizes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sbmcert.checker import allowances
from sbmcert.checker.bound import Bound, Goal, Proof
from sbmcert.checker.joins import check_leaders
from sbmcert.checker.path import common_parent
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices


@dataclass(eq=False)
class Followers:
    """Vertex i follows leader[i] if their edge holds at least half of the weight at i.

    Moving i to the side that satisfies this edge never loses. That covers pendant vertices and
    ties between two edges. Leaders follow no one, so all followers can be moved in turn.
    """

    leader: Indices

    def joins(self, relaxation: Relaxation) -> tuple[Indices, Floats, float]:
        leader, graph = self.leader, relaxation.graph
        lower, upper, weights = graph.edges()
        to_leader = np.zeros(graph.n)
        for follower, other in ((lower, upper), (upper, lower)):
            chosen = leader[follower] == other
            to_leader[follower[chosen]] = weights[chosen]
        follows = leader != np.arange(graph.n)
        strengths = graph.core.absolute_strengths[follows]
        if np.any(2 * np.abs(to_leader[follows]) < strengths):
            raise ValueError("a reduction joins a vertex along an edge that does not dominate it")
        loss = allowances.dominance(float(strengths @ np.diff(graph.core.offsets)[follows]))
        return leader, np.where(relaxation.sign * to_leader < 0, -1.0, 1.0), loss


@dataclass(eq=False)
class Components:
    """Vertex i lies in the piece of leader[i], and no edge leaves a piece.

    Swapping the sides within one piece changes nothing, so all leaders may take the same side.
    """

    leader: Indices

    def joins(self, relaxation: Relaxation) -> tuple[Indices, Floats, float]:
        piece, (lower, upper, _) = self.leader, relaxation.graph.edges()
        if np.any(piece[lower] != piece[upper]):
            raise ValueError("a reduction separates vertices that share an edge")
        vertices = np.arange(relaxation.n, dtype=np.int32)
        return np.where(piece == vertices, piece[0], vertices), np.ones(relaxation.n), 0.0


Reduction = Followers | Components


@dataclass(eq=False)
class Reduced(Proof):
    reduction: Reduction
    rest: Proof

    def subproofs(self, relaxation: Relaxation) -> list[tuple[Relaxation, Proof]]:
        return [(reduced(relaxation, self.reduction), self.rest)]

    def check(self, relaxation: Relaxation, below: list[Bound], goal: Goal) -> Bound:
        return reduction_bound(*below)


@dataclass(eq=False)
class _Applied:
    reduction: Reduction


def allows_reductions(relaxation: Relaxation) -> bool:
    return relaxation.two_sided and relaxation.size is None and not relaxation.penalties


def reduced(relaxation: Relaxation, reduction: Reduction) -> Relaxation:
    if not allows_reductions(relaxation):
        raise ValueError("the problem allows no reductions")
    check_leaders(reduction.leader, relaxation.n)
    leader, sides, loss = reduction.joins(relaxation)
    (path,) = relaxation.path.split(_Applied(reduction), [relaxation.problem])
    smaller = relaxation.joined(path, leader, sides)
    if relaxation.is_bordered or not relaxation.problem.weights.add_as_doubles:
        smaller.loss += loss + allowances.misplaced_optimum(relaxation.rounding)
    return smaller


def reduction_bound(rest: Bound) -> Bound:
    parent, step = common_parent([rest.path], 1), rest.path.step
    if not isinstance(step, _Applied):
        raise ValueError("the bound is not that of a reduced problem")
    return Bound(parent, Reduced(step.reduction, rest.proof), rest.value, rest.randomized)
