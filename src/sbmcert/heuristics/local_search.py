"""Local search for any model. The kernel works in floating point; gains are checked exactly."""

import math

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import Indices
from sbmcert.core.partition import OUTLIER, Partition
from sbmcert.models import Model


def _objective(model: Model) -> _core.Objective:
    return _core.Objective(
        model.graph.core,
        sign=model.sign,
        penalties=[(model.penalty, model.mass)],
        linear=-model.inlier_penalty / 2,
        clusters=model.clusters,
        sizes=model.sizes,
        allows_outliers=model.allows_outliers,
        limit=None,
        limit_weights=None,
    )


def improve(
    model: Model,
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
        _objective(model), partition.codes, seed % 2**64, seconds, restarts, hasty=hasty
    )
    found = Partition(model.graph, codes, outlier_label=partition.outlier_label)
    if found.same_as(partition):
        return partition
    found = aligned(found, partition)
    return found if model.gain(partition, found) >= 0 else partition


def repair(
    model: Model,
    codes: Indices,
    *,
    seed: int = 0,
    seconds: float = math.inf,
    restarts: int = 0,
    hasty: bool = False,
) -> Partition:
    """A locally optimal competitor near any labelling, numbered canonically.

    Negative codes mark outliers. The others may skip numbers and ignore the model's sizes.
    """
    if codes.max() >= len(codes):
        codes = np.where(codes < 0, OUTLIER, np.unique(codes, return_inverse=True)[1])
    codes = np.maximum(codes, OUTLIER, dtype=np.int32)
    found = _core.local_search(
        _objective(model), codes, seed % 2**64, seconds, restarts, rough=True, hasty=hasty
    )
    return Partition(model.graph, found)


def aligned(partition: Partition, reference: Partition) -> Partition:
    """`partition`, renumbered greedily to agree with `reference` on as many vertices as it can."""
    codes = _core.align_labels(partition.codes, reference.codes)
    names = reference.names if partition.clusters == reference.clusters else None
    return Partition(partition.graph, codes, names, reference.outlier_label)
