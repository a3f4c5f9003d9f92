"""The one problem that every model builds, with exact coefficients. Maximise

    value = constant + sign·(edge weight inside clusters) + Σ linear_i over vertices in clusters
            - Σ over the penalties of coefficient/2 · Σ over the clusters of (Σ mass_i)².

Its steps and its tolerance follow from those coefficients, here and nowhere else.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbmcert.core.arrays import ROUNDOFF, Floats, Indices
from sbmcert.core.errors import InputError
from sbmcert.core.exact import Exact, Fraction, Rational, common_step
from sbmcert.core.graph import Graph
from sbmcert.core.lazy import cached_property
from sbmcert.core.partition import Partition
from sbmcert.core.weights import Weights

# Where the objective has no steps, a gap under this share of its smallest coefficient is closed.
RELATIVE_TOLERANCE = 1e-6


class Penalty(NamedTuple):
    coefficient: Rational
    mass: Exact | None = None
    """None stands for a mass of 1 at each vertex."""


class Limit(NamedTuple):
    """No cluster weighs more than `most`."""

    most: int
    weights: NDArray[np.int64] | None = None
    """None stands for a weight of 1 at each vertex."""


@dataclass(frozen=True, eq=False)
class Problem:
    weights: Weights
    sign: int = 1
    constant: Rational = 0
    linear: Exact | Rational = 0
    penalties: tuple[Penalty, ...] = ()
    measured: bool = False
    """Whether one of the numbers above, vectors apart, is measured; see core/exact.py."""
    unit: Rational = 1
    """Users see the objective unit·value."""

    clusters: int | None = None
    """The most clusters that a competitor may have, or None for any number."""
    sizes: tuple[int, ...] | None = None
    """The sizes that every competitor's clusters have, in some order, or None if they are free."""
    limit: Limit | None = None
    allows_outliers: bool = False
    graph: Graph = field(init=False)

    def __post_init__(self) -> None:
        vars(self)["graph"] = self.weights.graph
        n, sizes = self.graph.n, self.sizes
        valid = n > 0 and abs(self.sign) == 1 and self.unit > 0
        valid &= self.clusters is None or self.clusters > 0
        if self.penalties or isinstance(self.linear, Exact):
            valid &= all(vector.wholes.shape == (n,) for vector in self._vectors)
            coefficients = [abs(coefficient) for coefficient, _ in self.doubles]
            if not self.magnitude < 1e80 or not all(1e-80 < each < 1e80 for each in coefficients):
                raise InputError("a penalty is too large or too small beside the weights")
        if sizes is not None:
            valid &= len(sizes) == self.clusters and min(sizes) > 0 and self.limit is None
            valid &= sum(sizes) <= n if self.allows_outliers else sum(sizes) == n
        if self.limit is not None:
            valid &= self.loads.shape == (n,) and self.loads.min() >= 0 and self.limit.most > 0
            valid &= self.loads.sum(dtype=float) < 2**50
        if not valid:
            raise ValueError("the terms and constraints do not fit the graph")

    @property
    def _vectors(self) -> list[Exact]:
        terms = [self.linear, *(mass for _, mass in self.penalties)]
        return [term for term in terms if isinstance(term, Exact)]

    @property
    def _ones(self) -> Exact:
        return Exact(np.ones(self.graph.n if self._vectors else 1, np.int64))

    @property
    def loads(self) -> NDArray[np.int64]:
        """What each vertex counts towards the sizes or the limit."""
        weights = None if self.limit is None else self.limit.weights
        return np.ones(self.graph.n, np.int64) if weights is None else weights

    def heaviest(self, partition: Partition) -> int:
        return int(np.bincount(partition.codes + 1, self.loads)[1:].max(initial=0))

    def admits(self, partition: Partition) -> bool:
        """Whether the partition is one of the competitors."""
        return (
            partition.graph.core is self.graph.core
            and (self.allows_outliers or not partition.outliers)
            and (self.clusters is None or partition.clusters <= self.clusters)
            and (self.sizes is None or sorted(partition.sizes) == sorted(self.sizes))
            and (self.limit is None or self.heaviest(partition) <= self.limit.most)
        )

    def restricted(self, vertices: Indices, subgraph: Graph) -> Problem:
        """The terms among some vertices alone, given their subgraph, without sizes or limit."""
        return replace(
            self,
            weights=Weights(subgraph, self.weights),
            constant=0,
            linear=self.linear[vertices] if isinstance(self.linear, Exact) else self.linear,
            penalties=tuple(
                Penalty(price, mass and mass[vertices]) for price, mass in self.penalties
            ),
            sizes=None,
            limit=None,
        )

    # Values

    def value(self, partition: Partition) -> Rational:
        last: tuple[Partition, Rational] | None = self.__dict__.get("_last_valued")
        if last is not None and last[0] is partition:
            return last[1]
        value = self.constant + self.sign * self.weights.inside(partition)
        if isinstance(self.linear, Exact):
            value += self.linear[partition.codes >= 0].total()
        elif self.linear:
            value += self.linear * sum(partition.sizes)
        for coefficient, mass in self.penalties:
            if mass is None:
                squares: Rational = sum([size * size for size in partition.sizes])
            else:
                squares = mass.sums(partition.codes, partition.clusters).squares().total()
            value -= Fraction(coefficient * squares, 2)
        self.__dict__["_last_valued"] = partition, value
        return value

    def objective(self, partition: Partition) -> float:
        return float(self.unit * self.value(partition))

    def gain(self, old: Partition, new: Partition) -> Rational:
        return -self.value(old) + self.value(new)

    @cached_property
    def alone(self) -> Exact:
        """What each vertex earns as a cluster of its own; one entry, if all are alike."""
        ones = self._ones
        earned = self.linear if isinstance(self.linear, Exact) else ones * self.linear
        for coefficient, mass in self.penalties:
            earned += (mass or ones).squares() * Fraction(-coefficient, 2)
        return earned

    @cached_property
    def penalties_repel(self) -> bool:
        """Whether the penalties, taken together, never reward two vertices for being together.

        So it is if the first outweighs all that could reward, at every vertex.
        """
        ones = self._ones
        spare = ones * 0
        for at, (coefficient, mass) in enumerate(self.penalties):
            wholes = (mass or ones).wholes
            if coefficient < 0 or wholes.min() < 0 < wholes.max():
                spare += (mass or ones).squares() * min(coefficient, -coefficient)
            elif at == 0:
                spare += (mass or ones).squares() * coefficient
        return bool(spare.wholes.min() >= 0)

    # In floating point, for the searches and the relaxation

    @cached_property
    def doubles(self) -> list[tuple[float, Floats | None]]:
        """The penalties."""
        return [(float(price), mass.doubles() if mass else None) for price, mass in self.penalties]

    @cached_property
    def linear_doubles(self) -> Floats | float:
        return self.linear.doubles() if isinstance(self.linear, Exact) else float(self.linear)

    @cached_property
    def magnitude(self) -> float:
        """The sum of the absolute values of all terms. It scales the allowances for rounding."""
        n, linear = self.graph.n, self.linear_doubles
        total = abs(float(self.constant)) + self.graph.core.absolute_weight
        total += abs(linear) * n if isinstance(linear, float) else float(np.abs(linear).sum())
        for coefficient, mass in self.doubles:
            total += abs(coefficient) / 2 * (n if mass is None else float(np.abs(mass).sum())) ** 2
        return total

    # Steps and tolerance

    @cached_property
    def step(self) -> Rational:
        """The values of any two partitions differ by a whole multiple of this."""
        steps = [self.weights.grid.step] if self.graph.m else []
        steps += [price * (mass.step() ** 2 if mass else 1) for price, mass in self.penalties]
        if self.allows_outliers and (self.penalties or self.linear):
            steps.append(self.alone.step())
        return common_step(*steps) or 1

    def round_down(self, bound: Rational | float, value: Rational | None = None) -> Rational:
        """The greatest possible value within a bound. It helps to know the `value` of any one."""
        if value is None:
            value = self.constant + self.alone.total() * (self.graph.n // len(self.alone.wholes))
        exact = Fraction(bound) if isinstance(bound, float) else bound
        return value + self.step * ((exact - value) // self.step)

    def least_gain(self, partition: Partition) -> Rational:
        """A competitor that beats the partition does so by at least this."""
        step, n = self.weights.grid.step, self.graph.n
        if self.clusters != 2 or self.allows_outliers or len(self.penalties) != 1:
            return self.step
        ((price, mass),) = self.penalties
        if mass is not None or self.step * n > step or n < 2:
            return self.step
        # With two clusters, a gain is whole steps of weight less one of n/2 known penalties. In
        # units of 2^-64 steps, each of those is off its true remainder by under |fewer| < n².
        sizes, own = np.arange(n // 2 + 1), partition.sizes[0]
        fewer = sizes * (n - sizes) - own * (n - own)
        remainders = fewer.astype(np.uint64) * np.uint64(price * 2**64 // step % 2**64)
        remainders = remainders[fewer != 0]
        least, greatest = int(remainders.min()), int(remainders.max())
        truncation = n * n
        if greatest + truncation >= 2**64:
            return self.step
        return max(step * Fraction(least - truncation, 2**64), self.step)

    @cached_property
    def smallest_coefficient(self) -> float:
        """Among the weights, the penalties of pairs and, with outliers, the linear terms."""
        sizes = [self.graph.core.least_weight] if self.graph.m else []
        for price, mass in self.doubles:
            sizes.append(abs(price) * (1 if mass is None else _least_size(mass) ** 2))
        if self.allows_outliers:
            sizes.append(_least_size(np.atleast_1d(self.linear_doubles)))
        return least if (least := min(sizes, default=1.0)) < math.inf else 1.0

    @cached_property
    def tolerance(self) -> float:
        """A gap under this counts as closed. It is 0 wherever the objective has steps."""
        measured = self.measured or self.weights.grid.measured
        if not measured and not any(vector.measured for vector in self._vectors):
            return 0.0
        tolerance = RELATIVE_TOLERANCE * self.smallest_coefficient
        return tolerance if self.step < tolerance or self.weights.approximate else 0.0

    @property
    def doubt(self) -> float:
        """What approximate weights may have changed in a difference of two values."""
        if not self.weights.approximate:
            return 0.0
        # A mass or a linear term may be made of weights. One that all vertices share is not.
        linear = float(self.linear.magnitude()) if isinstance(self.linear, Exact) else 0.0
        squares = sum(
            abs(price) * np.abs(m).sum() ** 2 for price, m in self.doubles if m is not None
        )
        return 48 * ROUNDOFF * float(self.graph.core.absolute_weight + linear + squares / 2)

    @cached_property
    def negligible(self) -> float:
        """Among measured numbers, a difference up to this neither refutes nor breaks a tie."""
        if not self.tolerance:
            return 0.0
        return max(min(self.tolerance / 2, 8 * ROUNDOFF * self.magnitude), self.doubt)


def _least_size(values: Floats) -> float:
    return float(np.abs(values).min(where=values != 0, initial=math.inf))
