"""What a model is: a name, a sentence, and a way from the user's options to a Problem."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from sbmcert.core.exact import Rational
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Problem


class Model(ABC):
    """It states exact coefficients and nothing about them, so it cannot make a proof unsound."""

    name: ClassVar[str]
    takes: ClassVar[frozenset[str]]
    """The options, besides `model`, that mean something here."""
    minimises: ClassVar[str | None] = None
    """What users think of as minimised, if anything: "cut" or "frustration"."""

    problem: Problem
    settings: dict[str, Any]
    """The options from which the same model is built again, with nothing left to estimate."""
    estimates = False
    """Whether a setting was estimated, from the partition if there was one."""
    densities: tuple[float, float] | None = None
    """p and q, if the user gave them."""

    @abstractmethod
    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        """`partition` supplies what the options leave out."""

    @property
    @abstractmethod
    def claim(self) -> str:
        """What "optimal" means, as a sentence."""

    @property
    def reported(self) -> dict[str, Any]:
        """The settings that a result lists."""
        return {
            key: value for key, value in self.settings.items() if key not in ("sizes", "clusters")
        }

    def minimised(self, value: Rational) -> Rational:
        """That quantity, for a partition of this value."""
        weights = self.problem.weights
        return (weights.total if self.minimises == "cut" else weights.by_sign[0]) - value

    def why_not(self, partition: Partition) -> str:
        """Why a partition is none of the competitors."""
        problem = self.problem
        if partition.outliers and not problem.allows_outliers:
            return (
                f"the labels mark {partition.outliers:,} outliers, and the model {self.name} has "
                "none; use --model general, or name another --outlier-label"
            )
        if problem.sizes is not None:
            return (
                f"the labels have cluster sizes {list(partition.sizes)}, not {list(problem.sizes)}"
            )
        return (
            f"the labels have {partition.clusters:,} clusters, and the model {self.name} allows "
            f"at most {problem.clusters} here"
        )
