"""Solves the connected components of a problem apart, where their values add up."""

from collections.abc import Callable

import numpy as np

from sbmcert import _core
from sbmcert.checker.parts import members, split, sum_bound
from sbmcert.checker.termwise import termwise_bound
from sbmcert.core.arrays import Indices
from sbmcert.core.partition import OUTLIER, Partition
from sbmcert.core.problem import Problem
from sbmcert.search.incumbent import Incumbent

# Each part costs about a millisecond.
_MOST_PARTS = 4000
# With two sides, reductions dispose of smaller components all at once.
_LEAST_TWO_SIDED_PART = 30


def independent_parts(problem: Problem) -> Indices | None:
    """The part of each vertex, or None if there is nothing to gain.

    Each component is a part, the largest last, but the very smallest share the first.
    """
    is_free = problem.sizes is None and problem.limit is None
    if not is_free or (problem.penalties and (problem.clusters or not problem.penalties_repel)):
        return None
    # With any number of clusters, an edge that repels can be cut at no cost.
    leaders = _core.component_leaders(problem.graph.core, 0 if problem.clusters else problem.sign)
    sizes = np.bincount(leaders)
    least = _LEAST_TWO_SIDED_PART if problem.clusters == 2 else 2
    large = np.flatnonzero(sizes >= least)
    large = large[np.argsort(sizes[large], kind="stable")][-_MOST_PARTS:]
    has_rest = sizes[large].sum() < problem.graph.n
    if len(large) + (has_rest and problem.clusters != 2) < 2:
        return None
    parts = np.zeros(len(sizes), np.int32)
    parts[large] = has_rest + np.arange(len(large))
    return parts[leaders]


def solve_parts(whole: Incumbent, part: Indices, climb: Callable[[Incumbent], None]) -> None:
    effort, vertices = whole.effort, members(part)
    parts = []
    for relaxation, own in zip(split(whole.relaxation, part), vertices, strict=True):
        graph, tolerance = relaxation.problem.graph, whole.tolerance * len(own) / len(part)
        start = Partition.canonical(graph, whole.best.codes[own])
        parts.append(
            Incumbent(
                relaxation, start, effort, adopt=whole.adopt, tolerance=tolerance, whole=whole
            )
        )
        parts[-1].accept(termwise_bound(relaxation))
    _gather(whole, parts, vertices)
    edges_left = sum(each.problem.graph.m for each in parts)
    try:
        for at, each in enumerate(parts):
            if whole.decided or not effort.remaining:
                break
            edges = each.problem.graph.m
            share = max(edges / max(edges_left, 1), 0.5 / (len(parts) - at))
            edges_left -= edges
            if not each.decided:
                each.effort = effort.within(share * effort.remaining)
                climb(each)
            if each.refuted:
                break
    finally:
        _gather(whole, parts, vertices)
        whole.nodes += sum(each.nodes for each in parts)
        whole.stopped = next((each.stopped for each in parts if each.stopped), None)


def _gather(whole: Incumbent, parts: list[Incumbent], vertices: list[Indices]) -> None:
    if any(each.method == "branch" for each in parts):
        whole.rung = "branch"
    whole.offer(_joined(whole.problem, [each.best for each in parts], vertices))
    if any(each.tie for each in parts):
        whole.offer(_joined(whole.problem, [each.tie or each.best for each in parts], vertices))
    whole.accept(sum_bound([each.bound for each in parts if each.bound]))


def _joined(problem: Problem, partitions: list[Partition], vertices: list[Indices]) -> Partition:
    """Parts share the labels if their number is limited, and otherwise each has its own."""
    codes, used = np.empty(problem.graph.n, np.int32), 0
    for partition, own in zip(partitions, vertices, strict=True):
        codes[own] = np.where(partition.codes < 0, OUTLIER, partition.codes + used)
        used += 0 if problem.clusters else partition.clusters
    return Partition.canonical(problem.graph, codes)
