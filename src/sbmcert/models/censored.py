"""Two camps in a signed graph: SDP (13)."""

from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class Censored(Model):
    name = "censored"
    takes = frozenset({"clusters"})
    minimises = "frustration"

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        self.problem, self.settings = Problem(Weights(graph), clusters=2), {}

    @property
    def claim(self) -> str:
        return (
            "no split in two violates less edge weight "
            "(negative edges inside a side, positive edges between the sides)"
        )
