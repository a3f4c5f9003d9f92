"""Proof by a sum over independent parts.

If no two vertices of different parts gain from being together, a competitor's value is at most the
sum of its values within the parts. Each part is a problem of its own, with no sizes and no limit.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from operator import add

import numpy as np

from sbmcert import _core
from sbmcert.checker.bound import Bound, Goal, Proof
from sbmcert.checker.path import common_parent
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.exact import Rational
from sbmcert.core.graph import Graph
from sbmcert.core.problem import Problem


@dataclass(eq=False)
class Sum(Proof):
    part: Indices
    """For each of the problem's vertices, its part: 0, 1, ... Vertices keep their order in it."""
    proofs: tuple[Proof, ...]
    targets: tuple[float, ...]
    """How far to work out the bound of each part."""

    def subproofs(self, relaxation: Relaxation) -> list[tuple[Relaxation, Proof]]:
        if self.part.max(initial=-1) + 1 != len(self.proofs):
            raise ValueError("a part has no proof")
        return list(zip(split(relaxation, self.part), self.proofs, strict=True))

    def goal_of(self, subproof: int, goal: Goal) -> Goal:
        return goal._replace(target=self.targets[subproof])

    def check(self, relaxation: Relaxation, below: list[Bound], goal: Goal) -> Bound:
        return sum_bound(below)


@dataclass(eq=False)
class _Split:
    part: Indices
    count: int


def members(part: Indices) -> list[Indices]:
    """The vertices of each part."""
    order = np.argsort(part, kind="stable").astype(np.int32)
    return np.split(order, np.cumsum(np.bincount(part))[:-1])


def inner_edges(problem: Problem, part: Indices) -> tuple[Indices, Indices, Floats]:
    """The edges inside parts. Raises ValueError unless the parts are independent."""
    if part.shape != (problem.graph.n,) or part.min() < 0 or not np.bincount(part).all():
        raise ValueError("the parts do not divide the vertices")
    lower, upper, weights = problem.graph.edges()
    inside = part[lower] == part[upper]
    if np.any(problem.sign * weights[~inside] > 0) or not problem.penalties_repel:
        raise ValueError("vertices of different parts gain from being together")
    return lower[inside], upper[inside], weights[inside]


def split(relaxation: Relaxation, part: Indices) -> list[Relaxation]:
    problem = relaxation.problem
    lower, upper, weights = inner_edges(problem, part)
    edges = np.argsort(part[lower], kind="stable")
    ends = np.cumsum(np.bincount(part[lower], minlength=part.max() + 1))
    place, problems = np.empty(len(part), np.int32), []
    for vertices, own in zip(members(part), np.split(edges, ends[:-1]), strict=True):
        place[vertices] = np.arange(len(vertices))
        listed = [place[lower[own]]], [place[upper[own]]], [weights[own]]
        subgraph = Graph(_core.graph_from_edges(len(vertices), *listed)[0])
        problems.append(problem.restricted(vertices, subgraph))
    paths = relaxation.path.split(_Split(part, len(problems)), problems)
    return [Relaxation.along(path) for path in paths]


def greatest_value(bound: Bound) -> Rational:
    """The most that a competitor can have, by a finite bound on a whole problem.

    Where steps are shorter than rounding errors, only the runner-up shows that the anchor is best.
    """
    problem, most = bound.path.problem, bound.value
    if bound.anchor is not None:
        most = min(most, max(problem.value(bound.anchor), bound.runner_up))
    return problem.round_down(most)


def sum_bound(bounds: list[Bound]) -> Bound:
    """It holds for the whole problem, and so for any subproblem."""
    step = bounds[0].path.step
    if not isinstance(step, _Split):
        raise ValueError("the bounds are not those of parts")
    parent = common_parent([bound.path for bound in bounds], step.count)
    proofs = tuple(bound.proof for bound in bounds)
    if not all(-math.inf < bound.value < math.inf for bound in bounds):
        return Bound(parent, Sum(step.part, proofs, (0.0,) * len(proofs)), math.inf)
    values = [greatest_value(bound) for bound in bounds]
    steps = [bound.path.problem.step for bound in bounds]
    proof = Sum(step.part, proofs, tuple(map(float, map(add, values, steps))))
    randomized = any(bound.randomized for bound in bounds)
    return Bound(parent, proof, parent.problem.constant + sum(values), randomized)
