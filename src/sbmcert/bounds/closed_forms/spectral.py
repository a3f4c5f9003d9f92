"""A dual point that gives some bound for any partition, when no certificate holds."""

import numpy as np

from sbmcert import _core
from sbmcert.checker.dual import DualPoint
from sbmcert.core.partition import Partition
from sbmcert.models import Model
from sbmcert.models.densities import densities, logarithmic_mean


def spectral_dual(model: Model, partition: Partition) -> DualPoint:
    """d_i = (C·Y)_ii at the partition, as in a certificate without B, but raised where weak."""
    relaxation, core = model.relaxation, model.graph.core
    free_size = relaxation.size is not None and not relaxation.balanced
    lam = max(logarithmic_mean(*densities(partition)), 0.0) if free_size else 0.0
    price = (model.penalty + lam) * relaxation.mass
    masses = np.bincount(partition.codes + 1, relaxation.mass)[partition.codes + 1]
    own = model.sign * _core.inside_strengths(core, partition.codes) - price * masses
    row_sums = model.sign * core.strengths - price * model.total_mass
    d = (own - relaxation.share * row_sums) / (1 - relaxation.share)
    # A vertex is stable once its d outweighs Σ w²/d over its neighbours.
    typical_weight = core.absolute_weight / max(model.graph.m, 1)
    d = np.maximum(d, np.sqrt(core.absolute_strengths * typical_weight) / 2) - model.inlier_penalty
    if relaxation.balanced:
        return DualPoint(
            d, balance_multipliers=_core.balance_multipliers(d - row_sums, relaxation.count)
        )
    return DualPoint(d, lam)
