"""g(i, l) = (C ξ_l)_i, the pull of cluster l on vertex i, of which every closed form is made."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sbmcert import _core
from sbmcert.core.arrays import Floats
from sbmcert.core.lazy import cached_property
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import fits_in_memory

if TYPE_CHECKING:
    from sbmcert.models.base import Model


def tables_fit(partition: Partition) -> bool:
    """Whether there is room for e(i, l), the factors of B, and the checker's sums over them."""
    groups = partition.groups
    return groups <= 4096 and fits_in_memory(groups * (40.0 * partition.graph.n + 400 * groups))


class Pulls:
    """`size_multiplier` adds to the model's own penalty, as λ does to -C in S."""

    def __init__(self, model: Model, partition: Partition, size_multiplier: float = 0.0) -> None:
        self.partition = partition
        self.sizes = np.array(partition.sizes, dtype=float)
        self.masses = self.sizes
        if model.mass is not None:
            self.masses = np.bincount(partition.codes, model.mass).astype(float)
        self.prices = (model.penalty + size_multiplier) * self.masses
        self._sign = model.sign
        self._terms = (
            partition.counts[0],
            partition.codes,
            model.sign,
            model.relaxation.mass,
            self.prices,
        )

    @cached_property
    def own_and_rival(self) -> tuple[Floats, Floats]:
        """The pull of each vertex's own cluster, and the greatest of any other; 0 for none."""
        return _core.own_and_rival(*self._terms)

    @property
    def between(self) -> Floats:
        """g(k, l), summed over cluster k."""
        r = self.partition.clusters
        weights = self._sign * self.partition.counts[1][:r, :r]
        return np.asarray(weights - np.outer(self.masses, self.prices))

    def factors(
        self, level: Floats, weight: Floats, shift: Floats | None = None, *, outside: float
    ) -> tuple[Floats, Floats]:
        """(level_i - g(i, l))·weight_l + shift_kl, and the sum of each column over each group."""
        groups, r = self.partition.groups, self.partition.clusters
        shifts = np.zeros((groups, groups))
        if shift is not None:
            shifts[:r, :r] = shift
        return _core.block_factors(*self._terms, level, weight, shifts, outside)
