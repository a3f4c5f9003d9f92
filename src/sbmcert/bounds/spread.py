"""Local repair for many clusters: product blocks, with triangles where another cluster attracts.

csrc/bounds/spread.hpp says which triangles, and why they help.
"""

import numpy as np

from sbmcert import _core
from sbmcert.bounds.closed_forms.products import product_blocks
from sbmcert.bounds.closed_forms.pulls import tables_fit
from sbmcert.checker.cuts import Cuts
from sbmcert.checker.multipliers import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import fits_in_memory

_BYTES_TO_CHECK_A_TRIANGLE = 300.0


def spread_dual(relaxation: Relaxation, partition: Partition) -> DualPoint | None:
    """A dual point that vanishes on the partition, or None if it has no chance or nothing new."""
    problem, graph = relaxation.problem, relaxation.graph
    if problem.sizes or relaxation.two_sided or partition.clusters < 2 or not tables_fit(partition):
        return None
    found = _core.spread_pulls(
        graph.core, partition.codes, partition.clusters, relaxation.sign, relaxation.penalties
    )
    if found is None:
        return None
    triangles, multipliers, diagonal, factors, sums = found
    if not len(triangles) or not fits_in_memory(_BYTES_TO_CHECK_A_TRIANGLE * len(triangles)):
        return None
    signs = np.tile(np.array([1, -1, 1], np.int32), (len(triangles), 1))
    return DualPoint(
        np.where(partition.codes < 0, 0, diagonal + relaxation.loops),
        blocks=product_blocks(factors, sums, partition),
        cuts=(Cuts(triangles, signs, multipliers),),
        anchor=partition,
    )
