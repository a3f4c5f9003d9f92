"""Proof by evaluating every partition of many small independent parts, all in one product.

Against a cluster for each vertex, a part's row holds what each pair gains together, and each vertex
as an outlier. A partition's column says which of those it collects.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from sbmcert.checker import allowances
from sbmcert.checker.bound import Bound, Goal, Proof
from sbmcert.checker.parts import inner_edges
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.exact import Rational
from sbmcert.core.partition import OUTLIER
from sbmcert.core.problem import Problem

_MOST_VERTICES, _MOST_PARTITIONS = 16, 2**17
_VALUES_AT_ONCE = 2**18


@dataclass(eq=False)
class SmallParts(Proof):
    part: Indices
    """For each vertex: 0, 1, ..."""

    def check(self, relaxation: Relaxation, below: list[Bound], goal: Goal) -> Bound:
        return small_parts_bound(relaxation, self.part)[0]


def small_parts_bound(relaxation: Relaxation, part: Indices) -> tuple[Bound, Indices]:
    """A bound on the whole problem, and the best labels found, which start at 0 in each part."""
    problem, n = relaxation.problem, len(part)
    lower, upper, weights = inner_edges(problem, part)
    sizes, place = np.bincount(part)[part], np.empty(n, np.int32)
    order, codes = np.argsort(part, kind="stable"), np.empty(n, np.int32)
    value = problem.constant + problem.alone.total() * (n // len(problem.alone.wholes))
    alone = np.broadcast_to(problem.alone.doubles(), n) * problem.allows_outliers
    for size in np.unique(sizes).tolist():
        labels, collects = _partitions(size, problem.clusters or size, problem.allows_outliers)
        vertices = order[sizes[order] == size].reshape(-1, size)
        place[vertices] = np.arange(vertices.size).reshape(-1, size)
        terms, own = np.zeros((vertices.size, size)), sizes[lower] == size
        terms[place[lower[own]], place[upper[own]] % size] = problem.sign * weights[own]
        first, second = np.triu_indices(size)
        terms = terms.reshape(-1, size, size)[:, first, second]
        magnitudes = np.abs(terms).sum(axis=1) + np.abs(alone[vertices]).sum(axis=1)
        for price, mass in problem.doubles:
            masses = np.ones(vertices.shape) if mass is None else mass[vertices]
            terms -= price * masses[:, first] * masses[:, second]
            magnitudes += abs(price) * np.abs(masses).sum(axis=1) ** 2
        terms[:, first == second] = -alone[vertices]
        most, best = _greatest(terms, collects)
        codes[vertices] = labels[best]
        most += allowances.small_parts(magnitudes, len(first) + len(problem.penalties))
        value += _rounded_sum(problem, most)
    return Bound(relaxation.path, SmallParts(part), value), codes


def _greatest(terms: Floats, collects: Floats) -> tuple[Floats, Indices]:
    most, best = np.empty(len(terms)), np.empty(len(terms), np.int32)
    length = max(_VALUES_AT_ONCE // len(collects), 16)
    for start in range(0, len(terms), length):
        values = terms[start : start + length] @ collects.T
        best[start : start + length] = found = values.argmax(axis=1)
        most[start : start + length] = values[np.arange(len(found)), found]
    return most, best


def _rounded_sum(problem: Problem, bounds: Floats) -> Rational:
    """Each part's gain over its singletons is a whole number of steps."""
    distinct, counts = np.unique(bounds, return_counts=True)
    step = Fraction(problem.step)
    ratios = zip(map(float.as_integer_ratio, distinct.tolist()), counts.tolist(), strict=True)
    over, under = step.numerator, step.denominator
    return step * sum(count * (top * under // (bottom * over)) for (top, bottom), count in ratios)


def _partitions(size: int, clusters: int, allows_outliers: bool) -> tuple[Indices, Floats]:
    """The labels of each, and for each i ≤ j whether the two are together, or i = j an outlier."""
    labels = np.empty((1, 0), np.int32)
    for _ in range(size):
        unused = labels.max(axis=1, initial=OUTLIER) + 1
        choices = np.arange(OUTLIER if allows_outliers else 0, min(clusters, size), dtype=np.int32)
        row, choice = np.nonzero(choices <= unused[:, None])
        if size > _MOST_VERTICES or len(row) > _MOST_PARTITIONS:
            raise ValueError("a part is too large to be searched with the small ones")
        labels = np.column_stack([labels[row], choices[choice]])
    first, second = np.triu_indices(size)
    is_out = labels[:, first] == OUTLIER
    together = (labels[:, first] == labels[:, second]) & ~is_out
    return labels, np.where(first == second, is_out, together).astype(float)
