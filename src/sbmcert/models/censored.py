"""Two camps in a signed graph: SDP (13)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.checker.dual import DualPoint
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.models.base import Model


class Censored(Model):
    name = "censored"
    takes = frozenset({"clusters"})

    @classmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        return cls(graph, clusters=2)

    @property
    def claim(self) -> str:
        return (
            "no split in two violates less edge weight "
            "(negative edges inside a side, positive edges between the sides)"
        )

    def facts(self, partition: Partition) -> dict[str, float]:
        return {"frustration": max(self.graph.core.positive_weight - partition.inside_weight, 0.0)}

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        yield TwoClusters(self, partition).dual()
