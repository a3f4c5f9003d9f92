"""Correlation clustering, or clique partitioning: a signed graph, and any number of clusters."""

from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class Correlation(Model):
    name = "correlation"
    takes = frozenset({"clusters"})
    minimises = "frustration"

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        given = options.get("clusters")
        self.settings = {"clusters": None if given is None else int(given)}
        self.problem = Problem(Weights(graph), clusters=self.settings["clusters"])

    @property
    def claim(self) -> str:
        most = self.problem.clusters
        count = f"at most {most:,}" if most else "any number of"
        return (
            f"no partition into {count} clusters violates less edge weight "
            "(negative edges inside clusters, positive edges between them)"
        )
