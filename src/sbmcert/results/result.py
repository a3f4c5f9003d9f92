"""What `certify`, `recover` and `verify` return: a verdict and its evidence."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmcert.bounds.closed_forms.attempt import Attempt
from sbmcert.checker.bounds import FAILURE_PROBABILITY, Spectrum
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.proof import Proof
from sbmcert.core.arrays import Floats
from sbmcert.core.graph import ByVertex
from sbmcert.core.lazy import cached_property
from sbmcert.core.partition import Partition
from sbmcert.models import Model
from sbmcert.results.margins import vertex_margins
from sbmcert.search.incumbent import Standing

if TYPE_CHECKING:
    from sbmcert.io.files import PathName

_EXAMPLES = 10


@dataclass(eq=False, repr=False)
class Result:
    """`print(result)` gives the report. docs/python.md lists the attributes."""

    verdict: str
    unique: bool | None
    objective: float
    upper_bound: float
    best_objective: float
    cut: float
    method: str
    failure_probability: float
    model: str
    n: int
    m: int
    sizes: list[int]
    outliers: int
    nodes: int
    stopped: str | None
    """Why the search ended early: "time limit", "interrupted", or None."""
    seconds: float

    problem: Model
    partition: Partition
    best: Partition
    tie: Partition | None
    proof: Proof
    attempts: dict[str, Attempt] = field(default_factory=dict)
    """For the rungs "paper" and "dual", the certificate that held, or else the first one tried."""

    frustration: float | None = None
    penalty: float | None = None
    inlier_penalty: float | None = None
    resolution: float | None = None

    @classmethod
    def of(cls, standing: Standing) -> Result:
        model, given, conclusion = standing.model, standing.given, standing.conclusion
        verdict = "optimal" if conclusion.optimal else "undecided"
        unique = True if conclusion.unique else False if standing.tie else None
        stopped = standing.stopped or (None if standing.effort.remaining else "time limit")
        objective = model.objective(given)
        best_objective = model.objective(standing.best) if standing.refuted else objective
        return cls(
            verdict="suboptimal" if standing.refuted else verdict,
            unique=None if standing.refuted else unique,
            objective=objective,
            upper_bound=max(model.unit * conclusion.upper_bound, best_objective),
            best_objective=best_objective,
            cut=model.graph.core.total_weight - given.inside_weight,
            method=standing.method,
            failure_probability=FAILURE_PROBABILITY if standing.randomized else 0.0,
            model=model.name,
            n=model.graph.n,
            m=model.graph.m,
            sizes=list(given.sizes),
            outliers=given.outliers,
            nodes=standing.nodes,
            stopped=None if standing.decided else stopped,
            seconds=standing.effort.elapsed,
            problem=model,
            partition=given,
            best=standing.best,
            tie=standing.tie,
            proof=standing.proof,
            attempts=standing.attempts,
            **model.facts(given),
        )

    @property
    def gap(self) -> float:
        """The most by which any competitor can beat this partition."""
        return self.upper_bound - self.objective

    @cached_property
    def labels(self) -> ByVertex:
        return self.partition.labels

    @cached_property
    def best_labels(self) -> ByVertex:
        """The best partition found: a better one if the verdict is "suboptimal"."""
        return self.best.labels

    @cached_property
    def moves(self) -> dict[Hashable, tuple[Hashable, Hashable]]:
        """For each vertex that the better partition moves, its old label and its new one."""
        if self.best is self.partition:
            return {}
        before, after = self.partition.label_array(), self.best.label_array()
        moved = np.flatnonzero(before != after)
        changes = zip(before[moved].tolist(), after[moved].tolist(), strict=True)
        return dict(zip(self.partition.graph.names(moved), changes, strict=True))

    @cached_property
    def margins(self) -> Floats:
        """What the objective loses when each vertex alone makes its best move, in vertex order."""
        return self.problem.unit * vertex_margins(self.problem, self.partition)

    def weakest(self, count: int = _EXAMPLES) -> dict[Hashable, float]:
        """The vertices of least margin."""
        order = np.argpartition(self.margins, min(count, self.n) - 1)[:count]
        order = order[np.lexsort((order, self.margins[order]))]
        names = self.partition.graph.names(order)
        return dict(zip(names, self.margins[order].tolist(), strict=True))

    @property
    def certificate(self) -> Attempt | None:
        """The last closed-form certificate in `attempts`."""
        return next(reversed(self.attempts.values()), None)

    @property
    def dual(self) -> DualPoint | None:
        """The dual point behind the bound if there is just one, or else that of `certificate`."""
        root, certificate = self.proof.root, self.certificate
        if root is not None and root.dual is not None and not self.proof.reductions:
            return root.dual
        return None if certificate is None else certificate.dual

    @property
    def spectrum(self) -> Spectrum | None:
        """The spectral bounds of `certificate`."""
        return None if self.certificate is None else self.certificate.spectrum

    def save_certificate(self, path: PathName, inputs: Iterable[object] = ()) -> None:
        """Write the proof of `upper_bound` to a file that `verify` can recheck."""
        from sbmcert.results.stored.writing import write_certificate

        write_certificate(path, self, inputs)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        from sbmcert.results.report import summary

        return summary(self)

    def __str__(self) -> str:
        from sbmcert.results.report import text

        return text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from sbmcert.results.report import html

        return html(self)
