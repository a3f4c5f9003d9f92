"""Maximum cut: SDP (13) with the weights negated."""

from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class MaxCut(Model):
    name = "maxcut"
    takes = frozenset({"clusters"})

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        weights, self.settings = Weights(graph), {}
        self.problem = Problem(weights, sign=-1, constant=weights.total, clusters=2)

    @property
    def claim(self) -> str:
        return "no split in two has more edge weight between its sides"
