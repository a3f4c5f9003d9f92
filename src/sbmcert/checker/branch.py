"""Proof by cases: a pair of vertices is together or apart, until one partition at most is left."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from sbmcert.checker.bound import Bound, Goal, Proof
from sbmcert.checker.path import common_parent
from sbmcert.checker.relaxation import Pair, Relaxation, ordered
from sbmcert.core.exact import Fraction
from sbmcert.core.partition import OUTLIER, Partition


@dataclass(eq=False)
class Branch(Proof):
    pair: Pair
    together: Proof
    apart: Proof

    def subproofs(self, relaxation: Relaxation) -> list[tuple[Relaxation, Proof]]:
        return list(zip(branches(relaxation, self.pair), (self.together, self.apart), strict=True))

    def check(self, relaxation: Relaxation, below: list[Bound], goal: Goal) -> Bound:
        return branch_bound(*below)


@dataclass(eq=False)
class Decided(Proof):
    """The decisions so far leave no choice."""

    def check(self, relaxation: Relaxation, below: list[Bound], goal: Goal) -> Bound:
        return decided_bound(relaxation)


@dataclass(eq=False)
class _Decision:
    pair: Pair


def branches(relaxation: Relaxation, pair: Pair) -> tuple[Relaxation, Relaxation]:
    """Where the pair is together, and where it is apart. Each competitor is in one of them."""
    (i, j), n = ordered(*pair), relaxation.n
    if not 0 <= i <= j < n or (i == j and not relaxation.allows_outliers):
        raise ValueError(f"({i}, {j}) is not a pair to branch on")
    first, second = relaxation.path.split(_Decision((i, j)), [relaxation.problem] * 2)
    leader, sides = np.arange(n, dtype=np.int32), np.ones(n)
    leader[j] = i
    inliers = relaxation.inliers | {i} if relaxation.allows_outliers else relaxation.inliers
    together = replace(relaxation, inliers=inliers).joined(first, leader, sides)
    if relaxation.two_sided:
        return together, relaxation.joined(second, leader, np.where(np.arange(n) == j, -1.0, 1.0))
    return together, replace(relaxation, path=second, apart=relaxation.apart | {(i, j)})


def branch_bound(together: Bound, apart: Bound) -> Bound:
    parent, step = common_parent([together.path, apart.path], 2), together.path.step
    if not isinstance(step, _Decision):
        raise ValueError("the bounds are not those of two branches")
    proof = Branch(step.pair, together.proof, apart.proof)
    randomized = together.randomized or apart.randomized
    return Bound(parent, proof, max(together.value, apart.value), randomized)


def decided_bound(relaxation: Relaxation) -> Bound:
    """Infinite while the decisions leave a choice. Else its anchor is what they leave, if any."""
    problem, path = relaxation.problem, relaxation.path
    most = max(problem.sizes) if problem.sizes else problem.limit.most if problem.limit else None
    if most is not None and not relaxation.two_sided:
        placed = sorted(relaxation.inliers) if relaxation.allows_outliers else slice(None)
        if relaxation.count[placed].max(initial=0) > most:
            return Bound(path, Decided(), -math.inf)
    if (candidate := _sole_candidate(relaxation)) is None:
        return Bound(path, Decided(), math.inf)
    if not problem.admits(candidate):
        return Bound(path, Decided(), -math.inf)
    value = problem.value(candidate) + Fraction(relaxation.loss)
    return Bound(path, Decided(), value, anchor=candidate)


def _sole_candidate(relaxation: Relaxation) -> Partition | None:
    n, apart = relaxation.n, relaxation.apart
    inside = sorted(relaxation.inliers) if relaxation.allows_outliers else range(n)
    if len(apart) < len(inside) * (len(inside) - 1) // 2 + n - len(inside):
        return None
    undecided = {(i, j) for i in inside for j in inside if i < j} - apart
    if undecided or any((i, i) not in apart for i in set(range(n)) - set(inside)):
        return None
    codes = np.full(n, OUTLIER, dtype=np.int32)
    codes[list(inside)] = np.arange(len(inside))
    return Partition.canonical(relaxation.problem.graph, relaxation.competitor(codes))
