"""The part that `bisection`, `multisection` and `general` share: cluster sizes are given."""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from sbmcert.core.errors import InputError
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class FixedSizes(Model):
    takes = frozenset({"sizes", "clusters", "p", "q"})
    required_clusters: ClassVar[int | None] = None
    allows_outliers: ClassVar[bool] = False
    minimises = "cut"

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        if graph.vertex_weights is not None and np.ptp(graph.vertex_weights):
            raise InputError(
                f"the vertices have weights, and the model {self.name} would only count them; "
                "give --model balanced, or --vertex-weights none"
            )
        clusters = options.get("clusters") or self.required_clusters
        if (given := options.get("sizes")) is not None:
            sizes = tuple(map(int, given))
        elif partition is not None:
            sizes = partition.sizes
        elif clusters and not self.allows_outliers:
            sizes = tuple((graph.n + k) // clusters for k in range(clusters))
        else:
            raise InputError(f"the model {self.name} needs --sizes, or labels to take them from")
        for wanted in (clusters, self.required_clusters):
            if wanted not in (None, len(sizes)):
                raise InputError(
                    f"the model {self.name} needs {wanted} clusters here, "
                    f"but there are {len(sizes)}"
                )
        total = sum(sizes)
        if not sizes or min(sizes) < 1:
            raise InputError(f"the model {self.name} needs clusters of at least one vertex each")
        if total > graph.n or (total < graph.n and not self.allows_outliers):
            hint = "; --model general makes the rest outliers" if total < graph.n else ""
            raise InputError(
                f"the clusters hold {total:,} vertices, but the graph has {graph.n:,}{hint}"
            )
        self.settings = {"sizes": sizes}
        if (p := options.get("p")) is not None and (q := options.get("q")) is not None:
            self.densities = p, q
        self.problem = Problem(
            Weights(graph), clusters=len(sizes), sizes=sizes, allows_outliers=self.allows_outliers
        )

    @property
    def sizes_in_words(self) -> str:
        sizes = self.settings["sizes"]
        if len(sizes) > 6:
            return f"{len(sizes):,} clusters of the same sizes"
        *others, last = (f"{size:,}" for size in sizes)
        listed = f"clusters of {', '.join(others)} and" if others else "one cluster of"
        return f"{listed} {last} vertices"
