"""QUBO and Ising problems. The variables that are 1 form one cluster, and the rest are outliers.

The graph's edges are the quadratic terms of the energy, and its loops the linear ones.
"""

import math
from typing import ClassVar

import numpy as np

from sbmcert.core.errors import InputError
from sbmcert.core.exact import Exact, Fraction, Rational, as_rational
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import OUTLIER, Partition
from sbmcert.core.problem import Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class Qubo(Model):
    name = "qubo"
    takes = frozenset[str]()
    minimises = "energy"
    counts_loops = True
    other_value: ClassVar[int] = 0

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        weights, self.settings = Weights(graph), {}
        linear = Exact.of(np.zeros(graph.n) if graph.loops is None else graph.loops)
        offset, measured = as_rational(graph.offset)
        linear, offset, unit = self._in_zeros_and_ones(weights, linear, offset)
        self.problem = Problem(
            weights,
            sign=-1,
            constant=-offset,
            linear=linear * -1,
            measured=measured,
            unit=unit,
            clusters=1,
            allows_outliers=True,
        )

    def _in_zeros_and_ones(
        self, weights: Weights, linear: Exact, offset: Rational
    ) -> tuple[Exact, Rational, int]:
        """The linear terms and the offset of the energy, over a unit that keeps the weights."""
        return linear, offset, 1

    @property
    def claim(self) -> str:
        return f"no assignment of {self.other_value} and 1 to the variables has a lower energy"

    @classmethod
    def interpret(cls, labelled: Partition) -> Partition:
        names = [*(labelled.names or range(labelled.clusters))]
        names += [labelled.outlier_label] * (labelled.outliers > 0)
        codes = []
        for name in names:
            try:
                value = float(name if isinstance(name, bool) else str(name))
            except ValueError:
                value = math.nan
            if value not in (1, cls.other_value):
                raise InputError(
                    f"the variables of the model {cls.name} are {cls.other_value} or 1, "
                    f"not {name!r}"
                )
            codes.append(0 if value == 1 else OUTLIER)
        return cls.named(Partition(labelled.graph, np.array(codes, np.int32)[labelled.codes]))

    @classmethod
    def named(cls, partition: Partition) -> Partition:
        partition.names, partition.outlier_label = [1] * partition.clusters, cls.other_value
        return partition


class Ising(Qubo):
    name = "ising"
    other_value = -1

    def _in_zeros_and_ones(
        self, weights: Weights, linear: Exact, offset: Rational
    ) -> tuple[Exact, Rational, int]:
        """A spin is 2x - 1."""
        constant = Fraction(offset - linear.total() + weights.total, 4)
        return (linear + weights.strengths() * -1) * Fraction(1, 2), constant, 4
