"""Newman's modularity, for any number of clusters."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Self

from sbmcert.bounds.closed_forms import products
from sbmcert.checker.dual import DualPoint
from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.lazy import cached_property
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.models.base import Model


class Modularity(Model):
    """Q = (inside weight - resolution/(4W) · Σ (strength of a cluster)²)/W, for total weight W."""

    name = "modularity"
    takes = frozenset({"resolution"})
    resolution: float

    @classmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        if graph.core.has_negative or not graph.m:
            raise InputError("modularity needs at least one edge, and no negative weight")
        given = options.get("resolution")
        resolution = 1.0 if given is None else float(given)
        if resolution < 0:
            raise InputError(f"--resolution cannot be negative, and is {resolution:g}")
        total = graph.core.total_weight
        model = cls(
            graph, penalty=resolution / (2 * total), mass=graph.core.strengths, unit=1 / total
        )
        model.resolution = resolution
        return model

    @property
    def claim(self) -> str:
        at = "" if self.resolution == 1 else f" at resolution {self.resolution:g}"
        return f"no partition, into any number of clusters, has a higher modularity{at}"

    def facts(self, partition: Partition) -> dict[str, float]:
        return {"resolution": self.resolution}

    @cached_property
    def step(self) -> float:
        # In units of the weights' step, Σ strength² is even, because Σ strength is.
        resolution = Fraction(self.resolution).limit_denominator(1000)
        if not self.weight_step or float(resolution) != self.resolution:
            return 0.0
        total = round(self.graph.core.total_weight / self.weight_step)
        return self.weight_step / (resolution / (2 * total)).denominator

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        yield products.on_indicators(self, partition)
