"""`solve_sdp`: a model's plain semidefinite relaxation, with a proved bound on its value."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from sbmcert.api.certify import Options, only
from sbmcert.bounds.sdp.plain import solve_low_rank
from sbmcert.bounds.sdp.rounding import round_vectors
from sbmcert.checker.bounds import FAILURE_PROBABILITY
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.verdict import edgewise_bound
from sbmcert.core.arrays import Floats
from sbmcert.core.errors import InputError
from sbmcert.core.graph import ByVertex
from sbmcert.core.options import EffortOptions, reject_unknown
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import ThreadLimit, require_memory
from sbmcert.heuristics.start import with_estimates
from sbmcert.io import ReadOptions, read_inputs, write_labels
from sbmcert.io.files import PathName, check_output
from sbmcert.models import Model, build_model
from sbmcert.results.report import graph_rows, layout, number
from sbmcert.search.effort import Effort

TOLERANCE = 1e-5


@dataclass(eq=False, repr=False)
class SdpResult:
    value: float
    """The solver's own figure. It proves nothing: the solver's matrix is only nearly feasible."""
    upper_bound: float
    """Proved by the checker, for every competitor."""
    failure_probability: float
    converged: bool
    solver: str
    seconds: float
    problem: Model
    vectors: Floats
    """V, with Y = VVᵀ."""
    dual: DualPoint
    partition: Partition
    """The solution, rounded and then improved by local search."""

    @property
    def objective(self) -> float:
        return self.problem.objective(self.partition)

    @property
    def labels(self) -> ByVertex:
        return self.partition.labels

    @property
    def matrix(self) -> Floats:
        """Z, which for a partition is 1 within clusters and 0 elsewhere. For two, Y = 2Z - 1."""
        require_memory(16.0 * len(self.vectors) ** 2, "the dense matrix", "use .vectors")
        share = self.problem.relaxation.share
        return share + (1 - share) * (self.vectors @ self.vectors.T)

    def to_dict(self) -> dict[str, Any]:
        keys = "value", "upper_bound", "objective", "failure_probability", "converged", "solver"
        model, graph = self.problem, self.problem.graph
        return {
            **{key: getattr(self, key) for key in keys},
            **{"model": model.name, "n": graph.n, "m": graph.m},
            **{"sizes": list(self.partition.sizes), "penalty": None},
            **model.facts(self.partition),
            "notes": list(graph.notes),
        }

    def __str__(self) -> str:
        state = "converged" if self.converged else "stopped before it converged"
        rows = [
            ("bound", f"no competitor exceeds {number(self.upper_bound)} (proved)"),
            ("rounded", f"a partition with objective {number(self.objective)}"),
            *graph_rows(self.problem),
        ]
        return layout(f"SDP value {number(self.value)} ({self.solver}, {state}).", rows)

    __repr__ = __str__


def solve_sdp(
    graph: Any,
    labels: Any = None,
    *,
    solver: str = "lowrank",
    tolerance: float = TOLERANCE,
    output: PathName | None = None,
    **options: Unpack[Options],
) -> SdpResult:
    """Solve a model's SDP, without cuts.

    Args:
        graph: as for `certify`.
        labels: a partition from which to take the sizes or the penalty, if the options omit them.
        solver: "lowrank", or "scs" or any other solver that cvxpy has.
        tolerance: the relative accuracy to reach.
        output: where to write the rounded partition.
    """
    reject_unknown("solve_sdp", options, Options.__optional_keys__)
    if not 0 < tolerance < 1:
        raise InputError(f"--tolerance must lie between 0 and 1, not {tolerance!r}")
    if output is not None:
        check_output(output, [graph, labels])
    with ThreadLimit(options.get("threads")):
        graph_read, partition = read_inputs(graph, labels, only(options, ReadOptions))
        effort = Effort(**only(options, EffortOptions))
        model = build_model(graph_read, options, partition)
        if partition is None:
            model = with_estimates(model, options, seconds=effort.remaining)
        result = solve_model(model, effort, solver, tolerance)
    result.partition.outlier_label = options.get("outlier_label", result.partition.outlier_label)
    if output is not None:
        write_labels(output, result.partition, [graph, labels])
    return result


def solve_model(
    model: Model, effort: Effort, solver: str = "lowrank", tolerance: float = TOLERANCE
) -> SdpResult:
    relaxation = model.relaxation
    with ThreadLimit(effort.threads):
        if solver == "lowrank":
            try:
                solution = solve_low_rank(relaxation, effort, tolerance)
            finally:
                effort.clear_progress()
        else:
            from sbmcert.bounds.sdp.reference import solve_with_cvxpy

            solution = solve_with_cvxpy(relaxation, solver, effort, tolerance / 10)
        rng = np.random.default_rng(effort.seed)
        tries = min(1 + 50_000 // (model.graph.m + model.graph.n), 8)
        seconds = max(effort.remaining, 1)
        roundings = [
            round_vectors(relaxation, solution.vectors, rng, seconds) for _ in range(tries)
        ]
    bound = solution.bound if math.isfinite(solution.bound.value) else edgewise_bound(model)
    return SdpResult(
        value=model.unit * solution.value,
        upper_bound=model.unit * bound.value,
        failure_probability=FAILURE_PROBABILITY if bound.randomized else 0.0,
        converged=solution.converged,
        solver=solver,
        seconds=effort.elapsed,
        problem=model,
        vectors=solution.vectors,
        dual=solution.dual,
        partition=max(roundings, key=model.value),
    )
