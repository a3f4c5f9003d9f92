"""The low-rank SDP solver.

The table has `solve_sdp` with its default tolerance on the maximum-cut SDP of four Gset graphs. The
bound is proved by the checker. The published values are rounded to the digits shown.

The races solve the SDP of `penalized` on random graphs with a = 4 and b = 1, where it is not tight.
The penalty is the graph's density. Where a peer hits its cap, the ratio is only a lower bound.

- Pymanopt: `TrustRegions` on the oblique manifold, with the analytic gradient and Hessian, one
  SciPy sparse product for each, and a cap of 40 s. Both solvers are stopped as soon as they come
  within the stated share of the converged value, so neither time includes a proof. For each goal,
  Pymanopt's rank is the fastest of 2, 3, 4, 6, 8 and 12 in a trial at n = 10,000; sbmcert finds its
  own. The last table has the whole of `solve_sdp` at a tolerance of 1e-4, which is mostly proof.
- SCS: `solve_sdp` with each solver, at a tolerance of 1e-4, with cvxpy imported beforehand and a
  cap of 30 s. Both end with a proved bound and a partition.
  That call sets SCS's own `eps` to a tenth of the tolerance, so SCS
  also runs with `eps` equal to the tolerance.

The answers give each proved bound's relative distance from sbmcert's value.
"""

import time
from contextlib import suppress
from functools import partial
from importlib import import_module

import numpy as np
import pymanopt

import sbmcert
from bench.harness import Bench, measure
from bench.report import rounded
from bench.suites.optima import density
from sbmcert.bounds.sdp.plain import ToAccuracy
from sbmcert.checker.relaxation import Relaxation
from sbmcert.models import build_model

PUBLISHED = {"G11": 629.1648, "G14": 3191.57, "G22": 14135.95, "G55": 11039.46}
TOLERANCE = 1e-4
RANKS = (2, 3, 4, 6, 8, 12)
GOALS = {"to 1e-4": 1e-4, "to 1e-6": 1e-6}
LOWER_BOUND = "so the ratio is a lower bound"


class Stop(Exception):
    """Ends a Pymanopt run, which has no stopping rule for the cost."""


class Factorised:
    """Σ (A_ij - penalty)(1 + Y_ij)/2 over pairs, for Y = XᵀX, negated for Pymanopt."""

    def __init__(self, matrix, penalty, target, cap):
        n = matrix.shape[0]
        self.matrix, self.penalty, self.target = matrix, penalty, target
        self.constant = (matrix.sum() - penalty * n * (n - 2)) / 4
        self.deadline = time.perf_counter() + cap
        self.best, self.point = -np.inf, None

    def times(self, x):
        """The Euclidean gradient at x, and so also the Euclidean Hessian along x."""
        if time.perf_counter() > self.deadline:
            raise Stop
        product = np.subtract(self.penalty * x.sum(1)[:, None], (self.matrix @ x.T).T, order="C")
        product *= 0.5
        return product

    def move_to(self, x):
        if x is not self.point:
            self.point, self.slope = x, self.times(x)
            self.normal = np.einsum("ij,ij->j", x, self.slope)

    def cost(self, x):
        self.move_to(x)
        value = self.constant - self.normal.sum() / 2
        self.best = max(self.best, value)
        if value >= self.target:
            raise Stop
        return -value

    def gradient(self, x):
        self.move_to(x)
        return self.slope - x * self.normal

    def hessian(self, x, direction):
        self.move_to(x)
        product = self.times(direction)
        product -= x * np.einsum("ij,ij->j", x, product)
        product -= direction * self.normal
        return product


def with_pymanopt(matrix, penalty, target, rank, cap):
    """The best value reached, and by how much it misses the target."""
    sdp, n = Factorised(matrix, penalty, target, cap), matrix.shape[0]
    manifold = pymanopt.manifolds.Oblique(rank, n)
    wrap = pymanopt.function.numpy(manifold)
    problem = pymanopt.Problem(
        manifold,
        wrap(lambda x: sdp.cost(x)),
        riemannian_gradient=wrap(lambda x: sdp.gradient(x)),
        riemannian_hessian=wrap(lambda x, direction: sdp.hessian(x, direction)),
    )
    start = np.random.default_rng(0).standard_normal((rank, n))
    with suppress(Stop):
        optimizer = pymanopt.optimizers.TrustRegions(verbosity=0)
        optimizer.run(problem, initial_point=start / np.linalg.norm(start, axis=0))
    return sdp.best, max(target - sdp.best, 0)


def random_problem(n):
    graph = sbmcert.sample("bisection", n=n, a=4, b=1, seed=1).graph
    options = {"model": "penalized", "penalty": density(graph), "tolerance": TOLERANCE}
    return graph, partial(sbmcert.solve_sdp, graph, **options)


def fastest_ranks(n):
    graph, ours = random_problem(n)
    theirs, value = partial(with_pymanopt, graph.to_scipy(), density(graph)), ours().value

    def trial(slack, rank):
        timing = measure(partial(theirs, (1 - slack) * value, rank, cap=2), 1)
        return timing.answer[1], timing.median

    return {goal: min(RANKS, key=partial(trial, slack)) for goal, slack in GOALS.items()}


def our_bound(ours):
    state = "" if ours.converged else ", and stopped at its time limit short of the tolerance"
    return f"sbmcert proves {ours.upper_bound / ours.value - 1:.1e}{state}"


def compare_values(ours, theirs):
    value, miss = theirs
    if miss:
        return f"the peer stopped {miss / ours:.1e} short, {LOWER_BOUND}"
    assert abs(value / ours - 1) < 2 * TOLERANCE
    return f"values {ours:,.2f} and {value:,.2f}"


def compare_bounds(ours, theirs):
    assert ours.value <= theirs.upper_bound
    bounds = f"{our_bound(ours)}; SCS {theirs.upper_bound / ours.value - 1:.1e}"
    if not theirs.converged:
        return f"{bounds} at its cap, {LOWER_BOUND}"
    assert abs(theirs.value / ours.value - 1) < 10 * TOLERANCE
    return bounds


def race_pymanopt(bench, n, ranks):
    graph, solve = random_problem(n)
    matrix, value = graph.to_scipy(), solve().value
    model = build_model(graph, {"model": "penalized", "penalty": density(graph)})

    def alone(target):
        descent = ToAccuracy(Relaxation.of(model.problem), TOLERANCE)
        for _ in range(100):
            descent.solve()
            if descent.value >= target:
                return descent.value
            descent.separate()
        raise AssertionError("the solver stalled")

    for goal, slack in GOALS.items():
        target, rank = (1 - slack) * value, ranks[goal]
        theirs = partial(with_pymanopt, matrix, density(graph), target, rank, cap=40)
        peers = {f"Pymanopt, rank {rank}": theirs}
        bench.race(f"n = {n:,}, {goal}", partial(alone, target), peers, compare_values, repeats=3)
    whole = measure(solve, 1)
    row = {"n": n, "Seconds": rounded(whole.median), "Result": our_bound(whole.answer)}
    bench.record("With the proof of the bound, and rounding", row)


def race_scs(bench, n):
    import_module("sbmcert.bounds.sdp.reference")
    _, ours = random_problem(n)
    theirs = partial(ours, solver="scs", time_limit=30)
    peers = {"SCS, eps 1e-5": theirs, "SCS, eps 1e-4": partial(theirs, tolerance=10 * TOLERANCE)}
    bench.race(f"n = {n:,}", ours, peers, compare_bounds, repeats=3)


def on_gset(bench, name):
    graph = sbmcert.read_graph(bench.data / "maxcut" / f"{name}.txt")
    timing = measure(partial(sbmcert.solve_sdp, graph, model="maxcut"), 1)
    result, published = timing.answer, PUBLISHED[name]
    assert result.value - 0.005 <= published <= result.upper_bound + 0.005
    row = {"Graph": name, "n": graph.n, "m": graph.m, "Proved bound": result.upper_bound}
    row |= {"Published": published}
    row |= {"Relative difference": f"{result.upper_bound / published - 1:.1e}"}
    bench.record("Gset", row | {"Seconds": rounded(timing.median)})


def run(bench: Bench) -> None:
    for name in PUBLISHED if bench.data else ():
        on_gset(bench, name)
    sizes = (10**4, 10**5) if bench.full else (2000,)
    ranks = fastest_ranks(sizes[0])
    for n in sizes:
        race_pymanopt(bench, n, ranks)
    race_scs(bench, 400 if bench.full else 60)
