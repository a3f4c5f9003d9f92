"""One SDP through cvxpy, within a deadline.

Neither cvxpy nor its solvers can be stopped at will, so all but quick jobs run in a child process.
"""

import math
import os
import pickle
import subprocess
import sys
import warnings
from contextlib import redirect_stdout
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from sbmcert.core.arrays import Floats
from sbmcert.core.errors import InputError, TooLargeError
from sbmcert.core.runtime import seconds_until

# Up to these sizes a solver sets up, and takes a step, in a small part of a second.
_QUICK_VERTICES = {"SCS": 150, "CLARABEL": 25}
_QUICK_SECONDS = 0.7
_TIME_OPTIONS = {"SCS": "time_limit_secs", "CLARABEL": "time_limit"}
_SCS_INTERRUPTED = -5


class Program(NamedTuple):
    """Maximise ⟨c, Y⟩ for a positive semidefinite Y. Constraints that are None do not apply."""

    c: Floats
    has_outliers: bool
    floor: float | None
    loads: Floats
    size: float | None
    size_is_limit: bool
    trace: float | None


class Job(NamedTuple):
    program: Program
    solver: str
    tolerance: float
    verbose: bool


class Answer(NamedTuple):
    y: Floats
    duals: dict[str, Floats]
    converged: bool


def solve(job: Job, deadline: float) -> Answer:
    """Raises TooLargeError if the solver has nothing to show by the deadline."""
    if math.isinf(seconds := seconds_until(deadline)):
        return _solve_here(job, seconds)
    answer = None
    if len(job.program.c) <= _QUICK_VERTICES.get(job.solver, 0):
        answer = _solve_here(job, min(seconds, _QUICK_SECONDS))
        if answer.converged or seconds_until(deadline) < 3 * _QUICK_SECONDS:
            return answer
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", f"import {__name__}; {__name__}.serve()"],
            input=pickle.dumps((job, deadline)),
            stdout=subprocess.PIPE,
            timeout=seconds_until(deadline),
            start_new_session=True,  # Ctrl-C is for this process, which then ends the child.
        )
    except subprocess.TimeoutExpired:
        if answer is None:
            raise TooLargeError(f"{job.solver} had no solution by the time limit") from None
        return answer
    if child.returncode:
        raise TooLargeError(f"{job.solver} ended with the status {child.returncode}")
    reply: Answer | InputError = pickle.loads(child.stdout)
    if isinstance(reply, InputError):
        raise reply
    return reply


def _solve_here(job: Job, seconds: float) -> Answer:
    import cvxpy

    if job.solver not in (installed := cvxpy.installed_solvers()):
        names = ", ".join(["lowrank", *map(str.lower, installed)])
        raise InputError(f"there is no solver {job.solver.lower()!r} here; choose from {names}")
    program, n = job.program, len(job.program.c)
    y = cvxpy.Variable((n, n), PSD=True)
    diagonal = cvxpy.diag(y)
    constraints = {"diagonal": diagonal <= 1 if program.has_outliers else diagonal == 1}
    if program.floor is not None:
        constraints["floor"] = y[np.triu_indices(n, 1)] >= program.floor
    if program.size == 0:
        # loadsᵀ·Y·loads = 0 says the same, but its multiplier would have to be infinite.
        constraints["balance"] = y @ program.loads == 0
    elif program.size is not None:
        excess = cvxpy.sum(cvxpy.multiply(np.outer(program.loads, program.loads), y)) - program.size
        constraints["size"] = excess <= 0 if program.size_is_limit else excess == 0
    if program.trace is not None:
        constraints["trace"] = cvxpy.trace(y) == program.trace
    objective = cvxpy.Maximize(cvxpy.sum(cvxpy.multiply(program.c, y)))
    problem = cvxpy.Problem(objective, list(constraints.values()))
    # The solver's log is the progress display, and must stay out of a JSON result.
    with redirect_stdout(sys.stderr), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            _run(problem, job, seconds)
        except cvxpy.SolverError as error:
            raise InputError(f"{job.solver} failed: {' '.join(str(error).split())}") from error
    if problem.status not in cvxpy.settings.SOLUTION_PRESENT:
        raise InputError(f"{job.solver} found no solution: its status is {problem.status}")
    duals = {name: np.ravel(each.dual_value) for name, each in constraints.items()}
    return Answer(y.value, duals, problem.status == cvxpy.OPTIMAL)


def _run(problem: Any, job: Job, seconds: float) -> None:
    settings = {"eps_abs": job.tolerance, "eps_rel": job.tolerance} if job.solver == "SCS" else {}
    if job.solver in _TIME_OPTIONS and math.isfinite(seconds):
        settings[_TIME_OPTIONS[job.solver]] = max(seconds, 1e-3)
    data, chain, inverse = problem.get_problem_data(job.solver, solver_opts=settings)
    outcome = chain.solve_via_data(problem, data, verbose=job.verbose, solver_opts=settings)
    # SCS catches Ctrl-C itself, and cvxpy would call that a failure.
    if job.solver == "SCS" and outcome["info"]["status_val"] == _SCS_INTERRUPTED:
        raise KeyboardInterrupt
    problem.unpack_results(outcome, chain, inverse)


def serve() -> None:
    """The child's part. Whatever a solver prints goes to standard error."""
    job, deadline = pickle.load(sys.stdin.buffer)
    with open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)
        import_module("cvxpy")
        try:
            # The solver's clock leaves out the compilation, and it reads it only now and then.
            pickle.dump(_solve_here(job, 0.7 * seconds_until(deadline)), replies)
        except InputError as error:
            pickle.dump(error, replies)
