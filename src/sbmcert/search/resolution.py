"""The least resolution at which a split of a cluster is known to gain.

A split gains resolution·expected - cut, where `expected` is the penalty between its two pieces at
resolution 1. So the least resolution is that of the sparsest cut, cut/expected.
"""

import math
from dataclasses import replace

import numpy as np

from sbmcert.core.arrays import Floats, Indices
from sbmcert.core.exact import Fraction
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Penalty, Problem
from sbmcert.heuristics.local_search import local_optimum
from sbmcert.search.effort import Effort

_MOST_ROUNDS = 8
_MOST_RESTARTS, _RESTART_WORK = 4, 100_000


def ratios(weight: Floats, expected: Floats) -> Floats:
    """weight/expected, which is infinite for no `expected`, and NaN if both are zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return weight / np.maximum(expected, 0)


def leaving_resolutions(at_one: Problem, codes: Indices, inner_strengths: Floats) -> Floats:
    """For each vertex, the resolution above which it gains by leaving its cluster alone."""
    expected = np.zeros(len(codes))
    for price, given in at_one.doubles:
        mass = np.ones(len(codes)) if given is None else given
        expected += price * mass * (np.bincount(codes, mass)[codes] - mass)
    found = ratios(inner_strengths, expected)
    return np.where(np.isnan(found), math.inf, found)


def split_resolution(at_one: Problem, split: Partition) -> float:
    """Above it, the split is better than one cluster. It is exact but for its last rounding."""
    whole = Partition(at_one.graph, np.zeros_like(split.codes))
    cut = at_one.weights.total - at_one.weights.inside(split)
    if (expected := at_one.gain(whole, split) + cut) > 0:
        return float(Fraction(cut) / expected)
    return -math.inf if cut < 0 else math.inf


def sparsest_split(at_one: Problem, split: Partition, effort: Effort) -> tuple[Partition, float]:
    """Dinkelbach's iteration: a split that gains at this one's resolution has a lower one."""
    graph, least = at_one.graph, split_resolution(at_one, split)
    restarts = min(_MOST_RESTARTS, _RESTART_WORK // (graph.m + graph.n))
    for turn in range(_MOST_ROUNDS):
        if not 0 < least < math.inf or not effort.remaining:
            break
        penalties = (Penalty(price * Fraction(least), mass) for price, mass in at_one.penalties)
        found = local_optimum(
            replace(at_one, penalties=tuple(penalties)),
            split.codes,
            seed=effort.seed + turn,
            seconds=effort.remaining,
            restarts=max(restarts, 1),
        )
        if (resolution := split_resolution(at_one, found)) >= least:
            break
        split, least = found, resolution
    return split, least
