"""Newman's modularity, for any number of clusters."""

from fractions import Fraction

from sbmcert.core.errors import InputError
from sbmcert.core.exact import as_number, as_rational
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Penalty, Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class Modularity(Model):
    """Q = (inside weight - resolution/(4W) · Σ (strength of a cluster)²)/W, for total weight W."""

    name = "modularity"
    takes = frozenset({"resolution"})

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        if graph.core.has_negative or not graph.m:
            raise InputError("modularity needs at least one edge, and no negative weight")
        given = options.get("resolution")
        self.settings = {"resolution": 1.0 if given is None else as_number(given)}
        resolution, measured = as_rational(self.settings["resolution"])
        if resolution < 0:
            raise InputError(f"--resolution cannot be negative, and is {given:g}")
        weights = Weights(graph)
        penalty = Penalty(Fraction(resolution, 2 * weights.total), weights.strengths())
        self.problem = Problem(
            weights,
            penalties=(penalty,) if resolution else (),
            measured=measured,
            unit=Fraction(1, weights.total),
        )

    @property
    def claim(self) -> str:
        resolution = self.settings["resolution"]
        at = "" if resolution == 1 else f" at resolution {resolution:g}"
        return f"no partition, into any number of clusters, has a higher modularity{at}"
