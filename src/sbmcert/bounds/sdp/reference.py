"""The relaxations in cvxpy: SDPs (3), (5), (9), (13), (15), (16), and Perry and Wein's.

They are all one problem in Y; see checker/relaxation.py. For SDP (9), Y = (rZ - J)/(r - 1).
"""

import math
import sys
import warnings
from contextlib import redirect_stdout
from typing import Any

import cvxpy
import numpy as np

from sbmcert.bounds.sdp.lowrank import with_balance, with_fitted_scale
from sbmcert.bounds.sdp.plain import Solution
from sbmcert.checker.cuts import Cuts, Kind
from sbmcert.checker.dual import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.slack import Slack
from sbmcert.core.errors import InputError
from sbmcert.core.runtime import require_memory
from sbmcert.search.effort import Effort

_FIRST_ORDER_BYTES_PER_ENTRY = 1500


def solve_with_cvxpy(
    relaxation: Relaxation, solver: str, effort: Effort, tolerance: float
) -> Solution:
    model, n, solver = relaxation.model, relaxation.n, solver.upper()
    if solver not in (installed := cvxpy.installed_solvers()):
        names = ", ".join(["lowrank", *map(str.lower, installed)])
        raise InputError(f"there is no solver {solver.lower()!r} here; choose from {names}")
    # An interior-point method factorises a dense matrix with a row for each entry of Y.
    per_entry = _FIRST_ORDER_BYTES_PER_ENTRY + (0 if solver == "SCS" else 12 * n * n)
    require_memory(per_entry * n * n, f"{solver} on {n:,} vertices", "use --solver lowrank")

    c = model.sign * relaxation.graph.to_scipy().toarray() + relaxation.loops * np.eye(n)
    c -= model.penalty * np.outer(relaxation.mass, relaxation.mass)
    unit = float(np.abs(c).max()) or 1.0
    y = cvxpy.Variable((n, n), PSD=True)
    first, second = np.triu_indices(n, 1)
    diagonal = cvxpy.diag(y)
    constraints = {"diagonal": diagonal <= 1 if model.allows_outliers else diagonal == 1}
    if not relaxation.two_sided and n > 1:
        constraints["floor"] = y[first, second] >= relaxation.floor
    if relaxation.balanced:
        # ⟨J, Y⟩ = 0 says the same, but its multiplier would have to be infinite.
        constraints["balance"] = cvxpy.sum(y, axis=1) == 0
    elif relaxation.size is not None:
        constraints["size"] = cvxpy.sum(y) == relaxation.size
    if relaxation.trace is not None:
        constraints["trace"] = cvxpy.trace(y) == relaxation.trace
    objective = cvxpy.Maximize(cvxpy.sum(cvxpy.multiply(c / unit, y)))
    problem = cvxpy.Problem(objective, list(constraints.values()))
    _run(problem, solver, effort, tolerance)

    duals = {name: unit * np.ravel(each.dual_value) for name, each in constraints.items()}
    cuts = None
    if "floor" in duals:
        used = duals["floor"] > 0
        vertices = np.column_stack([first, second, second])[used].astype(np.int32)
        cuts = Cuts(np.full(len(vertices), Kind.FLOOR, np.int32), vertices, duals["floor"][used])
    size, trace = (float(duals[name][0]) if name in duals else 0.0 for name in ("size", "trace"))
    dual = with_balance(relaxation, DualPoint(duals["diagonal"], size, trace, cuts=cuts))
    value = relaxation.offset + relaxation.scale * float(np.sum(c * y.value))
    dual = with_fitted_scale(relaxation, dual)
    bound = effort.checker.bound(Slack(relaxation, dual), precision=0.01)
    spreads, axes = np.linalg.eigh(y.value)
    vectors = axes * np.sqrt(np.maximum(spreads, 0))
    return Solution(vectors, value, dual, bound, problem.status == cvxpy.OPTIMAL)


def _run(problem: Any, solver: str, effort: Effort, tolerance: float) -> None:
    settings = {}
    if solver == "SCS":
        seconds = max(effort.remaining, 1e-3) if math.isfinite(effort.remaining) else 0
        settings = {"eps_abs": tolerance, "eps_rel": tolerance, "time_limit_secs": seconds}
    # The solver's log is the progress display, and must stay out of a JSON result.
    with redirect_stdout(sys.stderr), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(solver=solver, verbose=effort.progress is True, **settings)
        except cvxpy.SolverError as error:
            raise InputError(f"{solver} failed: {' '.join(str(error).split())}") from error
    if problem.status not in cvxpy.settings.SOLUTION_PRESENT:
        raise InputError(f"{solver} found no solution: its status is {problem.status}")
