"""What a proved bound says about a partition. Only this file concludes "optimal"."""

import math
from dataclasses import dataclass
from fractions import Fraction

from sbmcert import _core
from sbmcert.checker.bounds import Bound
from sbmcert.checker.exhaustive import Enumeration
from sbmcert.core.partition import Partition
from sbmcert.models import Model


@dataclass
class Conclusion:
    optimal: bool
    unique: bool
    """Whether uniqueness is proved."""
    upper_bound: float


def target(model: Model, partition: Partition) -> float:
    """A bound under this proves the partition optimal."""
    room = max(model.least_gain(partition) - 8 * model.rounding, model.tolerance - model.rounding)
    return model.value(partition) + room


def conclude(model: Model, partition: Partition, bound: Bound) -> Conclusion:
    """`bound` must hold for all the model's competitors."""
    value, slop = model.value(partition), 8 * model.rounding
    alone = bound.anchor is partition and bound.runner_up < value - model.rounding
    if alone or has_one_competitor(model):
        return Conclusion(True, True, value)
    gap = bound.value - value
    if gap + slop < model.least_gain(partition):
        return Conclusion(True, False, value)
    if model.step > slop and math.isfinite(gap):
        return Conclusion(
            gap + model.rounding < model.tolerance,
            False,
            value + model.step * math.floor((gap + slop) / model.step),
        )
    return Conclusion(gap + model.rounding < model.tolerance, False, max(bound.value, value))


def conclude_from_enumeration(
    model: Model, partition: Partition, enumeration: Enumeration
) -> Conclusion:
    """The comparison is exact, so it holds where weights span more digits than a float has."""
    shortfall = model.gain(partition, enumeration.best) + Fraction(enumeration.gap)
    least_gain = model.least_gain(partition) - 8 * model.rounding
    if shortfall >= max(model.tolerance, least_gain):
        return Conclusion(False, False, enumeration.upper_bound)
    unique = enumeration.ties == 1 and partition.same_as(enumeration.best)
    exact = unique or least_gain > shortfall
    return Conclusion(True, unique, model.value(partition) + (0 if exact else float(shortfall)))


def edgewise_bound(model: Model) -> Bound:
    """The bound in which every edge is satisfied and the penalties are as small as they can be."""
    core, n = model.graph.core, model.graph.n
    satisfied = (core.absolute_weight + model.sign * core.total_weight) / 2
    squares = model.total_mass**2
    if model.penalty > 0 and model.allows_outliers:
        squares = 0
    elif model.penalty > 0:
        alone = n if model.mass is None else _core.careful_sum(model.mass**2)[0]
        squares = max(alone, squares / (model.clusters or n))
    penalties = model.penalty * squares + min(model.inlier_penalty, 0) * n
    return Bound(model.offset + satisfied - penalties / 2 + 2 * model.rounding)


def has_one_competitor(model: Model) -> bool:
    """One cluster of everything, or every vertex alone."""
    n = model.graph.n
    return model.sizes == (n,) or (model.sizes is not None and len(model.sizes) == n)
