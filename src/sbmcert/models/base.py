"""What all models have in common: one objective, and one way to name the competitors."""

from __future__ import annotations

import math
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Self, cast

import numpy as np

from sbmcert import _core
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.core.arrays import ROUNDOFF, Floats
from sbmcert.core.graph import Graph
from sbmcert.core.lazy import cached_property
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition

# A gap under this share of the smallest edge weight counts as closed.
NEGLIGIBLE_GAP = 1e-6


@dataclass(eq=False)
class Model(ABC):
    """Maximise, over the competitors,

        value = offset + sign·(weight inside clusters)
                - penalty/2 · Σ (mass of a cluster)² - inlier_penalty/2 · (vertices in clusters).

    Values are in units of edge weight throughout. Users see `objective = unit·value`.
    """

    name: ClassVar[str]
    takes: ClassVar[frozenset[str]]
    """The options, besides `model`, that mean something here."""
    sign: ClassVar[int] = 1
    allows_outliers: ClassVar[bool] = False

    graph: Graph
    clusters: int | None = None
    """The most clusters that a competitor may have, or None for any number."""
    sizes: tuple[int, ...] | None = None
    """The sizes that every competitor's clusters have, in some order, or None if they are free."""
    penalty: float = 0.0
    inlier_penalty: float = 0.0
    mass: Floats | None = None
    """Not negative. None stands for a mass of 1 at each vertex."""
    offset: float = 0.0
    unit: float = 1.0
    p: float | None = None
    q: float | None = None

    def __post_init__(self) -> None:
        core, n = self.graph.core, self.graph.n
        absolute_weight = core.absolute_weight
        self.total_mass = n if self.mass is None else _core.careful_sum(self.mass)[0]
        self.adds_exactly = core.is_integral and absolute_weight < 2**50 and not self.inlier_penalty
        """Whether sums of weights and of masses are whole numbers, free of rounding."""
        penalties = abs(self.penalty) * self.total_mass**2 + abs(self.inlier_penalty) * n
        self.magnitude = abs(self.offset) + absolute_weight + penalties / 2
        """A bound on the sum of the magnitudes of the terms of any value."""
        terms = 0 if self.adds_exactly else core.max_degree
        self.rounding = (16 + 4 * terms) * ROUNDOFF * self.magnitude
        """A bound on the error of `value`, and of any sum of weights taken row by row."""
        self._relaxation: Callable[[], Relaxation | None] = lambda: None
        self._last_valued: tuple[Partition, float] | None = None

    @classmethod
    @abstractmethod
    def create(cls, graph: Graph, options: ModelOptions, partition: Partition | None) -> Self:
        """The model that the options describe. `partition` supplies what they leave out."""

    @property
    @abstractmethod
    def claim(self) -> str:
        """What "optimal" means, as a sentence."""

    def facts(self, partition: Partition) -> dict[str, float]:
        """What a result reports for this model alone."""
        return {}

    def options(self) -> ModelOptions:
        """The options from which `build_model` makes this model again, with nothing estimated."""
        implied = {"p", "q"} | ({"clusters"} if self.sizes else set())
        values = {name: getattr(self, name) for name in sorted(self.takes - implied)}
        return cast(ModelOptions, {"model": self.name, **values})

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        """The paper's certificate, if it has one for this model."""
        return iter(())

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        """Better closed forms, the likeliest first. Asking for more says the last failed."""
        return iter(())

    @property
    def relaxation(self) -> Relaxation:
        # Held weakly: a cycle would keep a large graph in memory until the collector came by.
        if (relaxation := self._relaxation()) is None:
            self._relaxation = weakref.ref(relaxation := Relaxation.of(self))
        return relaxation

    def admits(self, partition: Partition) -> bool:
        """Whether the partition is one of the competitors."""
        return (
            (self.allows_outliers or not partition.outliers)
            and (self.clusters is None or partition.clusters <= self.clusters)
            and (self.sizes is None or sorted(partition.sizes) == sorted(self.sizes))
        )

    def value(self, partition: Partition) -> float:
        if self._last_valued is None or self._last_valued[0] is not partition:
            value = (
                self.offset
                + self.sign * partition.inside_weight
                - self.penalty / 2 * float(self._squared_masses(partition))
                - self.inlier_penalty / 2 * sum(partition.sizes)
            )
            self._last_valued = partition, value
        return self._last_valued[1]

    def objective(self, partition: Partition) -> float:
        return self.unit * self.value(partition)

    def gain(self, old: Partition, new: Partition) -> Fraction:
        """value(new) - value(old), with no rounding."""
        change = _core.inside_weight_change(self.graph.core, old.codes, new.codes)
        squares = self._squared_masses(new) - self._squared_masses(old)
        return (
            self.sign * sum(map(Fraction, change), Fraction())
            - Fraction(self.penalty) / 2 * squares
            - Fraction(self.inlier_penalty) / 2 * (sum(new.sizes) - sum(old.sizes))
        )

    def _squared_masses(self, partition: Partition) -> int | Fraction:
        if self.mass is None:
            return sum(size * size for size in partition.sizes)
        ordered = self.mass[np.argsort(partition.codes, kind="stable")][partition.outliers :]
        pieces = np.split(ordered, np.cumsum(partition.sizes)[:-1])
        return sum(Fraction(_core.careful_sum(piece)[0]) ** 2 for piece in pieces)

    @cached_property
    def tolerance(self) -> float:
        """Values closer than this are not told apart. A whole step always is."""
        return min(NEGLIGIBLE_GAP * self.graph.core.least_weight, self.step / 2 or math.inf)

    @cached_property
    def weight_step(self) -> float:
        """A number of which all weights are multiples, to within 8 roundoffs each; or 0."""
        core = self.graph.core
        if core.least_weight == core.greatest_weight:
            return core.least_weight
        # Whole numbers; or else multiples of the smallest weight, or short decimals.
        scales = (1 / core.least_weight, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6)
        for scale in (1.0,) if core.is_integral else scales:
            if divisor := _core.common_divisor(core, scale):
                return divisor / scale
        return 1.0 if core.is_integral else 0.0

    @cached_property
    def step(self) -> float:
        """Values differ by multiples of this, to within 4·`rounding`; 0 if they move freely."""
        step = self.weight_step
        # Σ size² is twice the pairs plus the inliers, whose number is fixed without outliers.
        per_inlier = (self.penalty + self.inlier_penalty) / 2 if self.allows_outliers else 0.0
        for rate in (self.penalty, per_inlier):
            if step and rate:
                ratio = Fraction(rate / step).limit_denominator(10**6)
                if not math.isclose(ratio, rate / step, rel_tol=8 * ROUNDOFF):
                    return 0.0
                step /= ratio.denominator
        return step

    def least_gain(self, partition: Partition) -> float:
        """A competitor that beats the partition does so by at least this, rounding apart."""
        return self.step
