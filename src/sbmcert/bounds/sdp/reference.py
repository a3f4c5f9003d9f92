"""The relaxations in cvxpy: SDPs (3), (5), (9), (13), (15), (16), and Perry and Wein's.

They are all one problem in Y; see checker/relaxation.py. For SDP (9), Y = (rZ - J)/(r - 1).
"""

import numpy as np

from sbmcert.bounds.balance import with_balance
from sbmcert.bounds.sdp import conic
from sbmcert.bounds.sdp.cutting_planes import dense_seconds
from sbmcert.bounds.sdp.lowrank import with_fitted_scale
from sbmcert.bounds.sdp.plain import Solution
from sbmcert.checker.bound import Goal
from sbmcert.checker.cuts import Cuts
from sbmcert.checker.dual import dual_bound
from sbmcert.checker.multipliers import DualPoint
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.slack import Slack
from sbmcert.core.runtime import require_memory

_FIRST_ORDER_BYTES_PER_ENTRY = 1500


def solve_with_cvxpy(
    relaxation: Relaxation, solver: str, goal: Goal, tolerance: float, *, verbose: bool
) -> Solution:
    n, solver, is_limit = relaxation.n, solver.upper(), relaxation.problem.limit is not None
    # An interior-point method factorises a dense matrix with a row for each entry of Y.
    per_entry = _FIRST_ORDER_BYTES_PER_ENTRY + (0 if solver == "SCS" else 12 * n * n)
    require_memory(per_entry * n * n, f"{solver} on {n:,} vertices", "use --solver lowrank")

    c = relaxation.sign * relaxation.graph.to_scipy().toarray() + relaxation.loops * np.eye(n)
    for price, mass in relaxation.penalties:
        c -= price * np.outer(mass, mass)
    # The solvers want numbers near 1, and a limit may come with vertex weights of any size.
    unit, heaviest = float(np.abs(c).max()) or 1.0, float(relaxation.count.max()) or 1.0
    program = conic.Program(
        c / unit,
        relaxation.allows_outliers,
        floor=None if relaxation.two_sided or n == 1 else relaxation.floor,
        loads=relaxation.count / heaviest,
        size=relaxation.size and relaxation.size / heaviest**2,
        size_is_limit=is_limit,
        trace=relaxation.trace,
    )
    job = conic.Job(program, solver, tolerance, verbose)
    y, duals, converged = conic.solve(job, goal.deadline - 2 * dense_seconds(n))

    duals = {name: unit * values for name, values in duals.items()}
    cuts: tuple[Cuts, ...] = ()
    if "floor" in duals and (used := duals["floor"] > 0).any():
        pairs = np.column_stack(np.triu_indices(n, 1))[used].astype(np.int32)
        cuts = (Cuts(pairs, np.ones_like(pairs), duals["floor"][used]),)
    size, trace = (float(duals[name][0]) if name in duals else 0.0 for name in ("size", "trace"))
    size = max(size, 0) / heaviest**2 if is_limit else size
    dual = with_balance(relaxation, DualPoint(duals["diagonal"], size, trace, cuts=cuts))
    dual = with_fitted_scale(relaxation, dual)
    bound = dual_bound(Slack(relaxation, dual), goal._replace(precision=0.01))
    spreads, axes = np.linalg.eigh(y)
    value = relaxation.offset + relaxation.scale * float(np.sum(c * y))
    return Solution(axes * np.sqrt(np.maximum(spreads, 0)), value, dual, bound, converged)
