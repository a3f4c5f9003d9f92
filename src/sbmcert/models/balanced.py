"""Graph partitioning as METIS and KaHIP pose it: the least cut, with no part too heavy."""

import math
from decimal import Decimal

import numpy as np

from sbmcert.core.errors import InputError
from sbmcert.core.exact import Fraction, as_number, as_rational
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Limit, Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model

_IMBALANCE = 0.03


class Balanced(Model):
    name = "balanced"
    takes = frozenset({"clusters", "imbalance"})
    minimises = "cut"
    takes_vertex_weights = True

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        parts = int(options.get("clusters") or max(2, partition.clusters if partition else 2))
        given = options.get("imbalance")
        imbalance = _IMBALANCE if given is None else as_number(given)
        if imbalance < 0:
            raise InputError(f"--imbalance cannot be negative, and is {imbalance:g}")
        self.settings = {"clusters": parts, "imbalance": imbalance}
        loads, weights = None, graph.vertex_weights
        if weights is not None:
            if np.any(weights != np.rint(weights)) or not 0 < weights.sum() < 2**50:
                raise InputError(
                    "balanced needs whole vertex weights, as METIS does, with a total from 1 to "
                    "1e15; scale and round them"
                )
            loads = weights.astype(np.int64)
        total = graph.n if loads is None else int(loads.sum())
        self._even_share = -(-total // parts)
        self._most = min(math.floor((1 + as_rational(imbalance)[0]) * self._even_share), total)
        if loads is not None and loads.max() > self._most:
            raise InputError(self._over_limit("one vertex", int(loads.max())))
        self.problem = Problem(Weights(graph), clusters=parts, limit=Limit(self._most, loads))

    @property
    def claim(self) -> str:
        unit = "vertices" if self.problem.graph.vertex_weights is None else "in vertex weight"
        return (
            f"no partition into at most {self.problem.clusters:,} parts, each of at most "
            f"{self._most:,} {unit}, cuts less edge weight"
        )

    def why_not(self, partition: Partition) -> str:
        if partition.outliers or partition.clusters > self.settings["clusters"]:
            return super().why_not(partition)
        return self._over_limit("the heaviest part", self.problem.heaviest(partition))

    def _over_limit(self, what: str, weight: int) -> str:
        excess = Fraction(weight, self._even_share) - 1
        enough = Decimal(math.ceil(excess * 10**4)).scaleb(-4).normalize()
        return (
            f"{what} weighs {weight:,}, over the limit of {self._most:,}: that is an imbalance of "
            f"{float(excess):.2%}, not {self.settings['imbalance']:.2%}; "
            f"--imbalance {enough:f} allows it"
        )
