"""The relaxations in cvxpy: SDPs (3), (5), (9), (13), (15), (16), and Perry and Wein's.

They are all one problem in Y; see checker/relaxation.py. For SDP (9), Y = (rZ - J)/(r - 1).
"""

import math
import sys
import time
import warnings
from contextlib import redirect_stdout
from typing import Any

import cvxpy
import numpy as np

from sbmcert.bounds.balance import with_balance
from sbmcert.bounds.sdp.lowrank import with_fitted_scale
from sbmcert.bounds.sdp.plain import Solution
from sbmcert.checker.bound import Goal
from sbmcert.checker.cuts import Cuts
from sbmcert.checker.dual import dual_bound
from sbmcert.checker.multipliers import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.slack import Slack
from sbmcert.core.errors import InputError
from sbmcert.core.runtime import require_memory

_FIRST_ORDER_BYTES_PER_ENTRY = 1500


def solve_with_cvxpy(
    relaxation: Relaxation, solver: str, goal: Goal, tolerance: float, *, verbose: bool
) -> Solution:
    n, solver = relaxation.n, solver.upper()
    if solver not in (installed := cvxpy.installed_solvers()):
        names = ", ".join(["lowrank", *map(str.lower, installed)])
        raise InputError(f"there is no solver {solver.lower()!r} here; choose from {names}")
    # An interior-point method factorises a dense matrix with a row for each entry of Y.
    per_entry = _FIRST_ORDER_BYTES_PER_ENTRY + (0 if solver == "SCS" else 12 * n * n)
    require_memory(per_entry * n * n, f"{solver} on {n:,} vertices", "use --solver lowrank")

    c = relaxation.sign * relaxation.graph.to_scipy().toarray() + relaxation.loops * np.eye(n)
    for price, mass in relaxation.penalties:
        c -= price * np.outer(mass, mass)
    unit = float(np.abs(c).max()) or 1.0
    y = cvxpy.Variable((n, n), PSD=True)
    first, second = np.triu_indices(n, 1)
    diagonal = cvxpy.diag(y)
    constraints = {"diagonal": diagonal <= 1 if relaxation.allows_outliers else diagonal == 1}
    if not relaxation.two_sided and n > 1:
        constraints["floor"] = y[first, second] >= relaxation.floor
    # A limit may come with vertex weights of any size.
    heaviest = float(relaxation.count.max()) or 1.0
    count = relaxation.count / heaviest
    if relaxation.balanced:
        # ⟨J, Y⟩ = 0 says the same, but its multiplier would have to be infinite.
        constraints["balance"] = y @ count == 0
    elif relaxation.size is not None:
        spare = count @ y @ count - relaxation.size / heaviest**2
        constraints["size"] = spare <= 0 if relaxation.problem.limit else spare == 0
    if relaxation.trace is not None:
        constraints["trace"] = cvxpy.trace(y) == relaxation.trace
    objective = cvxpy.Maximize(cvxpy.sum(cvxpy.multiply(c / unit, y)))
    problem = cvxpy.Problem(objective, list(constraints.values()))
    _run(problem, solver, goal.deadline - time.monotonic(), tolerance, verbose)

    duals = {name: unit * np.ravel(each.dual_value) for name, each in constraints.items()}
    cuts: tuple[Cuts, ...] = ()
    if "floor" in duals and (used := duals["floor"] > 0).any():
        pairs = np.column_stack([first, second])[used].astype(np.int32)
        cuts = (Cuts(pairs, np.ones_like(pairs), duals["floor"][used]),)
    size, trace = (float(duals[name][0]) if name in duals else 0.0 for name in ("size", "trace"))
    size = max(size, 0) / heaviest**2 if relaxation.problem.limit else size
    dual = with_balance(relaxation, DualPoint(duals["diagonal"], size, trace, cuts=cuts))
    value = relaxation.offset + relaxation.scale * float(np.sum(c * y.value))
    dual = with_fitted_scale(relaxation, dual)
    bound = dual_bound(Slack(relaxation, dual), goal._replace(precision=0.01))
    spreads, axes = np.linalg.eigh(y.value)
    vectors = axes * np.sqrt(np.maximum(spreads, 0))
    return Solution(vectors, value, dual, bound, problem.status == cvxpy.OPTIMAL)


def _run(problem: Any, solver: str, seconds: float, tolerance: float, verbose: bool) -> None:
    settings = {}
    if solver == "SCS":
        seconds = max(seconds, 1e-3) if math.isfinite(seconds) else 0
        settings = {"eps_abs": tolerance, "eps_rel": tolerance, "time_limit_secs": seconds}
    # The solver's log is the progress display, and must stay out of a JSON result.
    with redirect_stdout(sys.stderr), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(solver=solver, verbose=verbose, **settings)
        except cvxpy.SolverError as error:
            raise InputError(f"{solver} failed: {' '.join(str(error).split())}") from error
    if problem.status not in cvxpy.settings.SOLUTION_PRESENT:
        raise InputError(f"{solver} found no solution: its status is {problem.status}")
