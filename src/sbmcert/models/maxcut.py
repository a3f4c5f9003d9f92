"""Maximum cut: SDP (13) with the weights negated."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Self

from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.checker.dual import DualPoint
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.models.base import Model


class MaxCut(Model):
    name = "maxcut"
    takes = frozenset({"clusters"})
    sign = -1

    @classmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        return cls(graph, clusters=2, offset=graph.core.total_weight)

    @property
    def claim(self) -> str:
        return "no split in two has more edge weight between its sides"

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        yield TwoClusters(self, partition).dual()
