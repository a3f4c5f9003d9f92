"""Local repair: the two-cluster certificate, with triangles at its few weak vertices."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sbmcert import _core
from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.bounds.sdp.lowrank import with_balance
from sbmcert.bounds.sdp.pool import concatenate, moved
from sbmcert.checker.cuts import Cuts, Kind
from sbmcert.checker.dual import DualPoint
from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.partition import Partition
from sbmcert.models import Model

_MOST_MATCHED = 2_000_000


def repaired_duals(model: Model, partition: Partition, target: float) -> Iterator[DualPoint]:
    """Dual points that vanish on the partition. The last forgoes `target` for a close bound."""
    family, n = TwoClusters(model, partition), model.graph.n
    sigma = family.sigma
    plain = family.dual(0.0 if model.sizes is None else sum(family.search_range()[:2]) / 2)
    room = 0.9 * max(target - model.value(partition), 0)
    for caution, within_room in ((2.0, True), (3.5, True), (3.5, False)):
        found, loose, needs = _core.repair_weak_vertices(
            model.graph.core, model.sign, sigma, plain.diagonal, caution
        )
        if not len(triangles := Cuts(*found)) and not len(loose):
            continue
        if model.penalty > 0 and family.imbalance == 0 and len(loose) * n < _MOST_MATCHED:
            triangles = concatenate(triangles, _cancel_penalty(loose, partition, model.penalty))
        weights = needs * (room / needs.sum() if within_room and len(needs) else 2)
        cuts = concatenate(
            moved(triangles, np.arange(n, dtype=np.int32), sigma, two_sided=True),
            _tethers(loose, weights, plain.diagonal, partition),
        )
        first, second, terms = cuts.entries()
        halves = terms * sigma[first] * sigma[second] / 2
        d = plain.diagonal - np.bincount(first, halves, n) - np.bincount(second, halves, n)
        yield with_balance(model.relaxation, replace(plain, diagonal=d, cuts=cuts))


def _cancel_penalty(loose: Indices, partition: Partition, penalty: float) -> Cuts:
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
    return Cuts(kinds, vertices.reshape(-1, 3), np.full(count, 2 * penalty))


def _tethers(loose: Indices, weights: Floats, d: Floats, partition: Partition) -> Cuts:
    """Tie each loose vertex to the strongest of its side, by a cut that is slack at the partition.

    That lifts the zero eigenvalue of a tie, and raises the bound by the tether's weight.
    """
    strongest = [np.argmax(np.where(partition.codes == side, d, -np.inf)) for side in (0, 1)]
    posts = np.array(strongest, dtype=np.int32)[partition.codes[loose]]
    kinds = np.full(len(loose), Kind.FLOOR, dtype=np.int32)
    return Cuts(kinds, np.column_stack([loose, posts, posts]), 2 * weights)
