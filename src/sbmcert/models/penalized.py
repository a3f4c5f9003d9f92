"""Clusters of any sizes, at a price per pair: SDP (5) for two, else Perry and Wein's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

import numpy as np

from sbmcert.bounds.closed_forms import paper, products
from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.checker.dual import DualPoint
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.models.base import Model
from sbmcert.models.densities import choose_penalty


class Penalized(Model):
    name = "penalized"
    takes = frozenset({"clusters", "penalty", "p", "q"})

    @classmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        clusters = options.get("clusters") or max(2, partition.clusters if partition else 2)
        penalty = choose_penalty(graph, options, partition)
        # The offset turns Σ size²/2 into the number of pairs.
        return cls(graph, clusters=clusters, penalty=penalty, offset=penalty * graph.n / 2)

    @property
    def claim(self) -> str:
        return (
            f"no partition into at most {self.clusters} clusters has more edge weight inside "
            f"clusters, less {self.penalty:.6g} for each pair of vertices in one cluster"
        )

    def facts(self, partition: Partition) -> dict[str, float]:
        return {"penalty": self.penalty}

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        if self.clusters == 2:
            yield TwoClusters(self, partition).dual()
        else:
            yield paper.any_sizes(self, partition)

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        if self.clusters == 2:
            return
        if partition.clusters == self.clusters:
            for lift in products.LIFTS:
                yield products.on_differences(self, partition, lift=lift)
        yield products.on_indicators(self, partition)

    def least_gain(self, partition: Partition) -> float:
        """With two clusters, a gain is whole steps of weight less one of n/2 known penalties."""
        step, n = self.weight_step, self.graph.n
        if self.clusters != 2 or not step or self.step > step / n:
            return self.step
        sizes, own = np.arange(n // 2 + 1), partition.sizes[0]
        more_pairs = own * (n - own) - sizes * (n - sizes)
        gains = np.mod(-self.penalty * more_pairs[more_pairs != 0], step)
        # A gain within rounding of a whole step may really be just above zero.
        return max(
            float(gains.min(initial=step)) if np.all(gains < step - 8 * self.rounding) else 0,
            self.step,
        )
