"""Any clusters and any outliers, at a price per pair and per inlier: SDP (16)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sbmcert.bounds.closed_forms import paper, products
from sbmcert.checker.dual import DualPoint
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.models.base import Model
from sbmcert.models.densities import choose_penalty, densities, noise_norm


class GeneralPenalized(Model):
    name = "general-penalized"
    takes = frozenset({"penalty", "inlier_penalty", "p", "q"})
    allows_outliers = True

    @classmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        penalty = choose_penalty(graph, options, partition)
        inlier_penalty = options.get("inlier_penalty")
        if inlier_penalty is None:
            q = options.get("q") or (densities(partition)[1] if partition else penalty)
            # A cluster must stand out from the noise of the background.
            inlier_penalty = noise_norm(graph, graph.n * q)
        return cls(graph, penalty=penalty, inlier_penalty=float(inlier_penalty))

    @property
    def claim(self) -> str:
        return (
            "no choice of clusters and outliers has more edge weight inside clusters, less "
            f"{self.penalty:.6g}·size²/2 + {self.inlier_penalty:.6g}·size/2 for each cluster"
        )

    def facts(self, partition: Partition) -> dict[str, float]:
        return {"penalty": self.penalty, "inlier_penalty": self.inlier_penalty}

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        yield paper.any_sizes(self, partition)

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        yield products.on_indicators(self, partition)
