"""A model as a matrix problem, perhaps narrowed by decisions about pairs of vertices.

A competitor's same-cluster matrix is Z = κJ + (1-κ)Y with Y positive semidefinite, where κ = 1/r
if there are at most r clusters and no outliers, and κ = 0 otherwise. For two clusters Y = σσᵀ.
Entries of Y are 1 or `floor`. Its diagonal is 1, but 0 at an outlier. The competitor's value is

    offset + scale·⟨C, Y⟩,    C = sign·A + diag(loops) - penalty·mass·massᵀ.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import ROUNDOFF, Floats, Indices
from sbmcert.core.graph import Graph
from sbmcert.core.partition import OUTLIER, Partition

if TYPE_CHECKING:
    from sbmcert.models.base import Model

Pair = tuple[int, int]


@dataclass(eq=False)
class Relaxation:
    """Each vertex here stands for a set of the model's vertices that move as one."""

    model: Model
    graph: Graph
    count: Floats
    """How many vertices each stands for; one that takes the opposite side counts as -1."""
    mass: Floats
    loops: Floats | float
    rounding: float
    """A bound on the error that the arithmetic so far adds to any competitor's value."""
    share: float
    """κ."""
    offset: float
    size: float | None
    """countᵀ·Y·count, if the sizes fix it."""
    image: Indices | None = None
    """Where each of the model's vertices went; None if nothing has been joined."""
    sides: Floats | None = None
    """-1 where a vertex of the model takes the side opposite to its image."""
    apart: frozenset[Pair] = frozenset()
    """Pairs (i, j), i ≤ j, that share no cluster. (i, i) makes i an outlier."""
    inliers: frozenset[int] = frozenset()

    @classmethod
    def of(cls, model: Model) -> Relaxation:
        ones = np.ones(model.graph.n)
        clusters = model.clusters or 1
        share = 1 / clusters if clusters > 1 and not model.allows_outliers else 0.0
        all_pairs = (
            model.sign * model.graph.core.total_weight - model.penalty / 2 * model.total_mass**2
        )
        size = None
        if model.sizes is not None:
            size = float(squares := sum([size * size for size in model.sizes]))
            if share:
                size = (clusters * squares - model.graph.n**2) / (clusters - 1)
        return cls(
            model,
            model.graph,
            count=ones,
            mass=ones if model.mass is None else model.mass,
            loops=-model.inlier_penalty,
            rounding=4 * model.rounding,
            share=share,
            offset=model.offset + share * all_pairs,
            size=size,
        )

    @property
    def n(self) -> int:
        return self.graph.n

    @property
    def two_sided(self) -> bool:
        return self.share == 0.5

    @property
    def is_whole(self) -> bool:
        """Whether every competitor of the model is still here."""
        return self.image is None and not self.apart and not self.inliers

    @property
    def floor(self) -> float:
        return -self.share / (1 - self.share)

    @property
    def scale(self) -> float:
        return (1 - self.share) / 2

    @property
    def balanced(self) -> bool:
        """Whether Y·count = 0, as it is when all sizes are equal."""
        return self.size == 0

    @property
    def trace(self) -> float | None:
        """Σ count_i·Y_ii, if it is fixed and the diagonal is not."""
        sizes = self.model.sizes
        return float(sum(sizes)) if sizes and self.model.allows_outliers else None

    def joined(self, leader: Indices, sides: Floats) -> Relaxation:
        """Make row i of Y sides[i] times row leader[i]. Leaders must lead themselves."""
        leads = leader == np.arange(self.n)
        image = (np.cumsum(leads, dtype=np.int32) - 1)[leader]
        n = int(leads.sum())
        lower, upper, weights = self.graph.edges()
        weights = weights * sides[lower] * sides[upper]
        lower, upper = image[lower], image[upper]
        inner = lower == upper
        loops = np.bincount(image, self.loops + np.zeros(self.n), n)
        loops += np.bincount(lower[inner], 2 * self.model.sign * weights[inner], n)
        core = _core.graph_from_edges(n, [lower], [upper], [weights], "sum")[0]
        largest = int(np.bincount(image).max())
        terms = 0 if self.model.adds_exactly else largest + min(largest**2, self.graph.m)
        return replace(
            self,
            graph=Graph(core),
            count=np.bincount(image, sides * self.count, n).astype(float),
            mass=np.bincount(image, sides * self.mass, n).astype(float),
            loops=loops.astype(float),
            rounding=self.rounding + 4 * terms * ROUNDOFF * self.model.magnitude,
            image=image if self.image is None else image[self.image],
            sides=sides if self.sides is None else self.sides * sides[self.image],
            apart=frozenset(_ordered(int(image[i]), int(image[j])) for i, j in self.apart),
            inliers=frozenset(int(image[i]) for i in self.inliers),
        )

    def branch(self, pair: Pair, *, together: bool) -> Relaxation:
        """One of the two problems into which a pair splits this one. Each competitor is in one."""
        i, j = _ordered(*pair)
        if not 0 <= i <= j < self.n or (i == j and not self.model.allows_outliers):
            raise ValueError(f"({i}, {j}) is not a pair to branch on")
        if not together and not self.two_sided:
            return replace(self, apart=self.apart | {(i, j)})
        leader, sides = np.arange(self.n, dtype=np.int32), np.ones(self.n)
        leader[j], sides[j] = i, 1 if together else -1
        inliers = self.inliers | {i} if self.model.allows_outliers else self.inliers
        return replace(self, inliers=inliers).joined(leader, sides)

    def expand(self, codes: Indices) -> Indices:
        """Labels for the model's vertices, from labels for these."""
        if self.image is None or self.sides is None:
            return codes
        return np.where(self.sides < 0, 1 - codes[self.image], codes[self.image])

    def sole_candidate(self) -> Partition | None:
        """The one partition that the decisions leave, or None while they leave a choice."""
        inside = sorted(self.inliers) if self.model.allows_outliers else range(self.n)
        if len(self.apart) < len(inside) * (len(inside) - 1) // 2 + self.n - len(inside):
            return None
        undecided = {(i, j) for i in inside for j in inside if i < j} - self.apart
        if undecided or any((i, i) not in self.apart for i in set(range(self.n)) - set(inside)):
            return None
        codes = np.full(self.n, OUTLIER, dtype=np.int32)
        codes[list(inside)] = np.arange(len(inside))
        return Partition.canonical(self.model.graph, self.expand(codes))

    def bound_by_decisions(self) -> float:
        """The bound that needs no dual point: finite only if at most one competitor is left."""
        sizes = self.model.sizes
        if sizes and not self.two_sided:
            placed = sorted(self.inliers) if self.model.allows_outliers else slice(None)
            if self.count[placed].max(initial=0) > max(sizes):
                return -math.inf
        if (candidate := self.sole_candidate()) is None:
            return math.inf
        if not self.model.admits(candidate):
            return -math.inf
        return self.model.value(candidate) + self.model.rounding


def _ordered(i: int, j: int) -> Pair:
    return (i, j) if i <= j else (j, i)
