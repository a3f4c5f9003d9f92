"""How firmly each vertex belongs to its cluster."""

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import Floats
from sbmcert.core.partition import Partition
from sbmcert.models import Model


def vertex_margins(model: Model, partition: Partition) -> Floats:
    """The value lost when a vertex alone makes its best move, whether or not sizes allow it."""
    mass, codes = model.relaxation.mass, partition.codes
    masses = np.bincount(codes + 1, mass, partition.clusters + 1)[1:].astype(float)
    own, rival = _core.pulls_by_rows(
        model.graph.core, codes, model.sign, mass, model.penalty * masses
    )
    inlier = codes >= 0
    own += model.penalty * mass**2
    if model.clusters is None or partition.clusters < model.clusters:
        rival = np.maximum(rival, 0)
    if not model.allows_outliers:
        return np.where(np.isfinite(rival), own - rival, own)
    entry_price = (model.penalty * mass**2 + model.inlier_penalty) / 2
    # With fixed sizes, an outlier can enter only in another vertex's place.
    displaced = entry_price if model.sizes is None else own[inlier].min()
    return np.where(inlier, own - np.maximum(rival, entry_price), displaced - rival)
