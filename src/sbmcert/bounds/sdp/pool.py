"""The solver's working set of cuts: finding, merging, dropping and carrying them to a branch."""

import numpy as np
from numpy.typing import NDArray

from sbmcert import _core
from sbmcert.checker.cuts import Cuts, Kind
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices

# Up to this many vertices, every pair is the base of a search for triangles.
_ALL_PAIRS = 256
_MOST_BASES = 400_000
_MOST_FLOORS = 1_500_000


def select(cuts: Cuts, chosen: NDArray[np.bool_ | np.intp]) -> Cuts:
    return Cuts(cuts.kinds[chosen], cuts.vertices[chosen], cuts.multipliers[chosen])


def concatenate(*parts: Cuts) -> Cuts:
    return Cuts(
        np.concatenate([part.kinds for part in parts]),
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.multipliers for part in parts]),
    )


def _keys(cuts: Cuts) -> NDArray[np.int64]:
    """Distinct for distinct cuts up to 2^20 vertices. Past that, a clash only loses a cut."""
    return np.asarray(cuts.vertices @ np.array([1 << 43, 1 << 23, 1 << 3]) + cuts.kinds)


def merged(cuts: Cuts) -> Cuts:
    """Each cut once, with the sum of its multipliers."""
    _, first, inverse = np.unique(_keys(cuts), return_index=True, return_inverse=True)
    multipliers = np.bincount(inverse, cuts.multipliers, len(first)).astype(float)
    return Cuts(cuts.kinds[first], cuts.vertices[first], multipliers)


def without_idle(cuts: Cuts) -> Cuts:
    return select(cuts, (cuts.multipliers > 0) | (cuts.kinds >= Kind.APART))


def decision_cuts(relaxation: Relaxation) -> Cuts:
    rows = [(Kind.APART, i, j, j) for i, j in sorted(relaxation.apart)]
    rows += [(Kind.INLIER, i, i, i) for i in sorted(relaxation.inliers)]
    table = np.array(rows, dtype=np.int32).reshape(-1, 4)
    return Cuts(table[:, 0], table[:, 1:], np.zeros(len(table)))


def moved(cuts: Cuts, image: Indices, sides: Floats, *, two_sided: bool) -> Cuts:
    """The same inequalities after vertices were joined, less those that became trivial."""
    kinds, ends = cuts.kinds, image[cuts.vertices]
    triangle = kinds <= Kind.PIGEONHOLE
    middle = np.ones(len(cuts), dtype=np.intp)
    if two_sided:
        # A triangle is Σ s_a·s_b·Y_ab ≥ -1 for signs s. Its middle vertex has the odd sign.
        signs = sides[cuts.vertices]
        signs[kinds == Kind.TRANSITIVE, 1] *= -1
        odd = signs * signs.sum(axis=1, keepdims=True) < 0
        kinds = np.where(odd.any(axis=1), Kind.TRANSITIVE, Kind.PIGEONHOLE).astype(np.int32)
        middle = odd.argmax(axis=1)
    rows = np.arange(len(cuts))
    j, a, b = (ends[rows, (middle + turn) % 3] for turn in range(3))
    ordered = np.sort(ends, axis=1)
    triangles = np.column_stack([np.minimum(a, b), j, np.maximum(a, b)])
    ends = np.where((kinds == Kind.TRANSITIVE)[:, None], triangles, ordered)
    ends[~triangle, 1] = ends[~triangle, 2]
    distinct = ordered[:, 0] < ordered[:, 1]
    distinct = np.where(
        triangle, distinct & (ordered[:, 1] < ordered[:, 2]), ends[:, 0] < ends[:, 1]
    )
    return select(Cuts(kinds, ends, cuts.multipliers), distinct | (kinds >= Kind.APART))


def violated_floors(
    relaxation: Relaxation, vectors: Floats, cuts: Cuts, least: float, rng: np.random.Generator
) -> Cuts:
    """New cuts Y_ij ≥ floor. Two sides need none."""
    room = _MOST_FLOORS - int((cuts.kinds == Kind.FLOOR).sum())
    if relaxation.two_sided or room <= 0:
        return Cuts.none()
    floor, seed = relaxation.floor, int(rng.integers(2**63))
    found = Cuts(*_core.low_entries(vectors, floor - least, floor, _MOST_FLOORS, seed))
    return _worst_new(found, cuts, room)


def violated_triangles(
    relaxation: Relaxation,
    vectors: Floats,
    cuts: Cuts,
    least: float,
    most: int,
    rng: np.random.Generator,
) -> Cuts:
    """The worst new triangles on the edges and on the sides of the triangles in use."""
    if relaxation.n <= _ALL_PAIRS:
        first, second = (end.astype(np.int32) for end in np.triu_indices(relaxation.n, 1))
    else:
        lower, upper, _ = relaxation.graph.edges()
        i, j, k = cuts.vertices[cuts.kinds <= Kind.PIGEONHOLE].T
        first, second = np.concatenate([lower, i, j, i]), np.concatenate([upper, j, k, k])
        if len(first) > (bases := min(2 * len(lower) + 4 * most, _MOST_BASES)):
            chosen = np.sort(rng.choice(len(first), bases, replace=False))
            first, second = first[chosen], second[chosen]
    core, seed = relaxation.graph.core, int(rng.integers(2**63))
    found = Cuts(
        *_core.violated_triangles(core, vectors, first, second, relaxation.two_sided, least, seed)
    )
    return _worst_new(found, cuts, most)


def _worst_new(found: Cuts, cuts: Cuts, most: int) -> Cuts:
    """`found` holds violations in place of multipliers."""
    _, first = np.unique(np.concatenate([_keys(cuts), _keys(found)]), return_index=True)
    new = first[first >= len(cuts)] - len(cuts)
    if len(new) > most:
        new = new[np.argpartition(-found.multipliers[new], most)[:most]]
    return Cuts(found.kinds[new], found.vertices[new], np.zeros(len(new)))
