"""The multipliers of Y·count = 0, which follow from the others."""

import numpy as np

from sbmcert import _core
from sbmcert.checker.cuts import entries_of
from sbmcert.checker.multipliers import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import Floats, Indices


def with_balance(relaxation: Relaxation, dual: DualPoint) -> DualPoint:
    """Where sizes are equal, give the point the ν that makes S vanish on the vector that Y does."""
    if not relaxation.balanced:
        return dual
    count, sign = relaxation.count, relaxation.sign
    if relaxation.image is None and relaxation.problem.limit is None:
        strengths = relaxation.graph.core.strengths
        row_sums = dual.diagonal - strengths if sign > 0 else dual.diagonal + strengths
        if relaxation.problem.linear:
            row_sums -= relaxation.loops
    else:
        row_sums = (dual.diagonal - relaxation.loops) * count
        row_sums -= sign * _product(*relaxation.graph.edges(), count)
    for price, mass in relaxation.penalties:
        row_sums += price * float((mass * count).sum()) * mass
    if dual.cuts:
        row_sums += _product(*entries_of(dual.cuts), count) / 2
    dual.balance_multipliers = _core.balance_multipliers(row_sums, count)
    return dual


def _product(first: Indices, second: Indices, weights: Floats, x: Floats) -> Floats:
    """Of x and the symmetric matrix that has each weight at (i, j) and at (j, i)."""
    forward = np.bincount(first, weights * x[second], len(x))
    return 1.0 * forward + np.bincount(second, weights * x[first], len(x))
