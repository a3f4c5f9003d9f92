"""The part that `bisection`, `multisection` and `general` share: cluster sizes are given."""

from __future__ import annotations

from typing import ClassVar, Self

from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.models.base import Model
from sbmcert.models.densities import densities


class FixedSizes(Model):
    takes = frozenset({"sizes", "clusters", "p", "q"})
    required_clusters: ClassVar[int | None] = None
    sizes: tuple[int, ...]

    @classmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        clusters = options.get("clusters") or cls.required_clusters
        if (given := options.get("sizes")) is not None:
            sizes = tuple(map(int, given))
        elif partition is not None:
            sizes = partition.sizes
        elif clusters and not cls.allows_outliers:
            sizes = tuple((graph.n + k) // clusters for k in range(clusters))
        else:
            raise InputError(f"the model {cls.name} needs --sizes, or labels to take them from")
        for wanted in (clusters, cls.required_clusters):
            if wanted not in (None, len(sizes)):
                raise InputError(
                    f"the model {cls.name} needs {wanted} clusters here, but there are {len(sizes)}"
                )
        total = sum(sizes)
        if not sizes or min(sizes) < 1:
            raise InputError(f"the model {cls.name} needs clusters of at least one vertex each")
        if total > graph.n or (total < graph.n and not cls.allows_outliers):
            hint = "; --model general makes the rest outliers" if total < graph.n else ""
            raise InputError(
                f"the clusters hold {total:,} vertices, but the graph has {graph.n:,}{hint}"
            )
        return cls(graph, clusters=len(sizes), sizes=sizes, p=options.get("p"), q=options.get("q"))

    def densities(self, partition: Partition) -> tuple[float, float]:
        """`p` and `q` if they were given, and otherwise the partition's own."""
        return densities(partition) if self.p is None or self.q is None else (self.p, self.q)

    @property
    def sizes_in_words(self) -> str:
        if len(self.sizes) > 6:
            return f"{len(self.sizes):,} clusters of the same sizes"
        *others, last = (f"{size:,}" for size in self.sizes)
        listed = f"clusters of {', '.join(others)} and" if others else "one cluster of"
        return f"{listed} {last} vertices"
