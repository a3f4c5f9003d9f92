"""Linear inequalities that every competitor satisfies, with their multipliers."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices


class Kind(IntEnum):
    """The inequality on the vertices (i, j, k). Each holds even if the vertices coincide."""

    TRANSITIVE = 0
    """Y_ij + Y_jk - Y_ik ≤ Y_jj: two vertices that are with j are with each other."""
    PIGEONHOLE = 1
    """Y_ij + Y_jk + Y_ik ≥ -1: of three vertices on two sides, two are together."""
    FLOOR = 2
    """Y_ij ≥ floor."""
    APART = 3
    """Y_ij ≤ floor, after that decision."""
    INLIER = 4
    """Y_jj ≥ 1, after that decision."""


# Each kind is Σ coefficient·Y_(first, second) ≤ limit, over four entries of Y.
FIRST, SECOND = (0, 1, 0, 1), (1, 2, 2, 1)
COEFFICIENTS = np.array(
    [[1, 1, -1, -1], [-1, -1, -1, 0], [-1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, -1]], dtype=float
)


def limits(relaxation: Relaxation) -> Floats:
    return np.array([0, 1, -relaxation.floor, relaxation.floor, -1])


@dataclass(eq=False)
class Cuts:
    kinds: Indices
    vertices: Indices
    """One row (i, j, k) for each cut."""
    multipliers: Floats

    @classmethod
    def none(cls) -> Cuts:
        return cls(np.zeros(0, np.int32), np.zeros((0, 3), np.int32), np.zeros(0))

    def __len__(self) -> int:
        return len(self.kinds)

    def check(self, relaxation: Relaxation) -> None:
        """Raise ValueError unless each cut holds for every competitor of the relaxation."""
        kinds, vertices = self.kinds, self.vertices
        if kinds.ndim != 1 or (vertices.shape, self.multipliers.shape) != (
            (len(self), 3),
            (len(self),),
        ):
            raise ValueError("the arrays of the cuts differ in length")
        if not (np.all(vertices >= 0) and np.all(vertices < relaxation.n)):
            raise ValueError("a cut names a vertex that does not exist")
        if not (np.all(kinds >= 0) and np.all(kinds < len(Kind))):
            raise ValueError("a cut is of no known kind")
        if not (np.all(self.multipliers >= 0) and np.all(self.multipliers < 1e100)):
            raise ValueError("the multiplier of a cut is negative or not finite")
        if not relaxation.two_sided and np.any(kinds == Kind.PIGEONHOLE):
            raise ValueError("a cut holds only where there are two sides")
        apart = np.sort(vertices[kinds == Kind.APART, :2]).tolist()
        inliers = vertices[kinds == Kind.INLIER, 1].tolist()
        if not (set(map(tuple, apart)) <= relaxation.apart and set(inliers) <= relaxation.inliers):
            raise ValueError("a cut rests on a decision that was not made")

    def entries(self) -> tuple[Indices, Indices, Floats]:
        """The terms (i, j, c) of Σ multiplier·(left side) = Σ c·Y_ij."""
        terms = COEFFICIENTS[self.kinds] * self.multipliers[:, None]
        present = terms != 0
        return self.vertices[:, FIRST][present], self.vertices[:, SECOND][present], terms[present]
