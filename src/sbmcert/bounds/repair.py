"""Local repair: the two-cluster certificate, with triangles at its few weak vertices."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sbmcert import _core
from sbmcert.bounds.balance import with_balance
from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.bounds.sdp.pool import Kind, Pool, concatenate, moved
from sbmcert.checker.cuts import entries_of
from sbmcert.checker.multipliers import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.partition import Partition

_MOST_MATCHED = 2_000_000


def repaired_duals(
    relaxation: Relaxation, partition: Partition, room: float
) -> Iterator[DualPoint]:
    """Dual points that vanish on the partition. Only the last exceeds its value by `room`."""
    family, n = TwoClusters(relaxation, partition), relaxation.graph.n
    sigma = family.sigma
    plain = family.dual(
        0.0 if relaxation.problem.sizes is None else sum(family.search_range()[:2]) / 2
    )
    per_pair = sum(price for price, mass in relaxation.penalties if mass is relaxation.count)
    for caution, within_room in ((2.0, True), (3.5, True), (3.5, False)):
        found, loose, needs = _core.repair_weak_vertices(
            relaxation.graph.core, relaxation.sign, sigma, plain.diagonal, caution
        )
        if not len(triangles := Pool(*found)) and not len(loose):
            continue
        if per_pair > 0 and family.imbalance == 0 and len(loose) * n < _MOST_MATCHED:
            triangles = concatenate(triangles, _cancel_penalty(loose, partition, per_pair))
        weights = needs * (0.9 * room / needs.sum() if within_room and len(needs) else 2)
        cuts = concatenate(
            moved(triangles, np.arange(n, dtype=np.int32), sigma, two_sided=True),
            _slack_floors(loose, weights, plain.diagonal, partition),
        ).for_checker()
        if not cuts:
            continue
        first, second, terms = entries_of(cuts)
        halves = terms * sigma[first] * sigma[second] / 2
        d = plain.diagonal - np.bincount(first, halves, n) - np.bincount(second, halves, n)
        yield with_balance(relaxation, replace(plain, diagonal=d, cuts=cuts))


def _cancel_penalty(loose: Indices, partition: Partition, penalty: float) -> Pool:
    """The penalty is a negative edge to each vertex of one's own side, and a positive one across.

    When the sides are equal, that is all that holds a tied vertex, and the two kinds pair off.
    """
    firm = np.setdiff1d(np.arange(partition.graph.n), loose)
    sides = [firm[partition.codes[firm] == side] for side in (0, 1)]
    pairs = np.column_stack([side[: min(map(len, sides))] for side in sides])
    vertices = np.empty((len(loose), len(pairs), 3), dtype=np.int32)
    vertices[:, :, 0] = loose[:, None]
    vertices[:, :, 1:] = np.where(partition.codes[loose, None, None] == 1, pairs, pairs[:, ::-1])
    count = len(loose) * len(pairs)
    kinds = np.full(count, Kind.TRANSITIVE, dtype=np.int32)
    return Pool(kinds, vertices.reshape(-1, 3), np.full(count, 2 * penalty))


def _slack_floors(loose: Indices, weights: Floats, d: Floats, partition: Partition) -> Pool:
    """Y_ij ≥ -1, from each vertex i that is barely held to the best held vertex j of its side.

    At the partition Y_ij is 1, so the multiplier raises the bound. In return it acts as an edge
    between the two, which lifts the zero eigenvalue of a vertex that could change sides for free.
    """
    strongest = [np.argmax(np.where(partition.codes == side, d, -np.inf)) for side in (0, 1)]
    posts = np.array(strongest, dtype=np.int32)[partition.codes[loose]]
    kinds = np.full(len(loose), Kind.FLOOR, dtype=np.int32)
    return Pool(kinds, np.column_stack([loose, posts, posts]), 2 * weights)
