"""Local search for any problem. The kernel works in floating point; gains are checked exactly."""

import math

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import Indices
from sbmcert.core.partition import OUTLIER, Partition
from sbmcert.core.problem import Problem


def kernel_objective(problem: Problem) -> _core.Objective:
    limit = problem.limit
    return _core.Objective(
        problem.graph.core,
        sign=problem.sign,
        penalties=problem.doubles,
        linear=problem.linear_doubles,
        clusters=problem.clusters,
        sizes=problem.sizes,
        allows_outliers=problem.allows_outliers,
        limit=limit and limit.most,
        limit_weights=limit and limit.weights,
    )


def improve(
    problem: Problem,
    partition: Partition,
    *,
    seed: int = 0,
    seconds: float = math.inf,
    restarts: int = 0,
    hasty: bool = False,
) -> Partition:
    """A competitor that is better than `partition`, or else ties with it, or else is itself.

    Clusters keep the numbers and names of those they overlap most, so few vertices differ.
    With `hasty`, the tabu search is skipped if no single move gains.
    """
    codes = _core.local_search(
        kernel_objective(problem), partition.codes, seed % 2**64, seconds, restarts, hasty=hasty
    )
    found = Partition(problem.graph, codes, outlier_label=partition.outlier_label)
    if found.same_as(partition):
        return partition
    found = aligned(found, partition)
    return found if problem.admits(found) and problem.gain(partition, found) >= 0 else partition


def local_optimum(
    problem: Problem,
    codes: Indices,
    *,
    seed: int = 0,
    seconds: float = math.inf,
    restarts: int = 0,
    hasty: bool = False,
) -> Partition:
    """A good competitor made from any labelling, numbered canonically.

    Negative codes mark outliers. The others may skip numbers and ignore the problem's sizes.
    Under a limit that the search cannot meet, the result is no competitor.
    """
    if codes.max() >= len(codes):
        codes = np.where(codes < 0, OUTLIER, np.unique(codes, return_inverse=True)[1])
    codes = np.maximum(codes, OUTLIER, dtype=np.int32)
    found = _core.local_search(
        kernel_objective(problem), codes, seed % 2**64, seconds, restarts, rough=True, hasty=hasty
    )
    return Partition(problem.graph, found)


def aligned(partition: Partition, reference: Partition) -> Partition:
    """`partition`, renumbered greedily to agree with `reference` on as many vertices as it can."""
    codes = _core.align_labels(partition.codes, reference.codes)
    names = reference.names if partition.clusters == reference.clusters else None
    return Partition(partition.graph, codes, names, reference.outlier_label)
