"""Flows against brute force and against the triangle LP, and altered flows against brute force."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, islice, permutations

import networkx as nx
import numpy as np
import pytest
from arbitrary import CONSTRAINTS, NUMBERS, draw
from scipy.optimize import linprog
from scipy.sparse import lil_array

import sbmcert
from sbmcert import _core
from sbmcert.bounds.flows.demands import demands_of
from sbmcert.bounds.flows.router import Router
from sbmcert.checker import allowances
from sbmcert.checker.bound import Goal
from sbmcert.checker.flow import Flow, Tally
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.replay import replay
from sbmcert.checker.termwise import termwise_bound
from sbmcert.core.exact import Exact
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Limit, Penalty, Problem
from sbmcert.core.weights import Weights


def flow_bounds(problem, passes, sides=None):
    """The best of each kind of demand."""
    relaxation, random = Relaxation.of(problem), np.random.default_rng(0)
    sides = (
        Partition(problem.graph, np.zeros(problem.graph.n, np.int32)) if sides is None else sides
    )
    routers = [Router(relaxation, d, random, math.inf) for d in demands_of(problem, sides, random)]
    found = [filter(None, islice(router.bounds(), passes)) for router in routers]
    return [min(bounds, key=lambda bound: bound.value) for bounds in found]


def checked(problem, flow):
    return replay(Relaxation.of(problem), flow, Goal()).value


def altered(flow, rng):
    """Most of these are still well formed, and ask for more than the router did."""
    n, senders = flow.senders.max() + 1, len(flow.senders)
    cuts = np.flatnonzero(rng.random(senders - 1) < 0.4) + 1
    yield replace(flow, group_starts=np.array([0, *cuts, senders], np.int32))
    yield replace(flow, senders=rng.integers(n, size=senders, dtype=np.int32))
    yield replace(flow, rates=rng.integers(1000, size=senders, dtype=np.uint32))
    yield replace(flow, masses=rng.integers(3, size=len(flow.masses), dtype=np.uint32))
    yield replace(flow, schedule=np.repeat(flow.schedule, 3), width=1)
    yield replace(flow, unit=flow.unit / 50, least_length=0.0, lengths=flow.lengths * 0)
    for demand in ("cycles", "penalty", "sizes"):
        yield replace(flow, demand=demand)


@pytest.mark.parametrize("constraints", CONSTRAINTS)
def test_no_flow_however_altered_goes_below_brute_force(constraints):
    rng, gains = np.random.default_rng(0), 0
    for numbers in NUMBERS:
        for seed in range(4):
            drawn = draw(seed, constraints, numbers, n=5)
            problem, labels = drawn.problem, max(drawn.values, key=drawn.values.get)
            best = problem.value(drawn.partition(labels))
            for bound in flow_bounds(problem, 8, drawn.partition(labels)):
                assert best <= bound.value == checked(problem, bound.proof)
                gains += bound.value < termwise_bound(Relaxation.of(problem)).value
                for flow in altered(bound.proof, rng):
                    try:
                        value = checked(problem, flow)
                    except ValueError:
                        continue
                    assert best <= value
    assert gains >= 8


def triangle_lp(problem, most=None):
    """Over x[i, j], which is 1 for a pair that is together. `most` limits each cluster's load."""
    n, matrix = problem.graph.n, problem.sign * problem.graph.to_scipy().toarray()
    for price, mass in problem.doubles:
        matrix -= price * (np.ones((n, n)) if mass is None else np.outer(mass, mass))
    pairs = list(combinations(range(n), 2))
    at = {order: k for k, pair in enumerate(pairs) for order in permutations(pair)}
    rows = []
    for i, j, k in combinations(range(n), 3):
        sides = [at[i, j], at[j, k], at[i, k]]
        rows += [(sides, signs, 1) for signs in ([-1, 1, 1], [1, -1, 1], [1, 1, -1])]
        rows += [(sides, [-1, -1, -1], -1)] * (problem.clusters == 2 and not most)
    for i in range(n if most else 0):
        others = np.delete(np.arange(n), i)
        rows.append(([at[i, j] for j in others], problem.loads[others], most - problem.loads[i]))
    left = lil_array((len(rows), len(pairs)))
    for row, (columns, entries, _) in enumerate(rows):
        left[row, columns] = entries
    solved = linprog(
        [-matrix[pair] for pair in pairs], left, [row[2] for row in rows], bounds=(0, 1)
    )
    return np.trace(matrix) / 2 - solved.fun


def small_problem(model):
    rng, n = np.random.default_rng(1), 18
    arcs = nx.to_numpy_array(nx.gnm_random_graph(n, 42, seed=3, directed=True))
    arcs *= rng.integers(1, 4, (n, n))
    if model in ("correlation", "two sides"):
        arcs *= rng.choice([1, 1, -1], (n, n))
    weights = Weights(sbmcert.as_graph(arcs + arcs.T))
    price, out, into = Fraction(1, 2 * int(abs(arcs).sum())), arcs.sum(axis=1), arcs.sum(axis=0)
    directed = Penalty(price, Exact.of(out + into)), Penalty(-price, Exact.of(out - into))
    loads = rng.integers(1, 4, n)
    rules = {
        "modularity": {"penalties": (Penalty(price, weights.strengths()),)},
        "directed modularity": {"penalties": directed},
        "cpm": {"penalties": (Penalty(Fraction(2, 5)),)},
        "correlation": {},
        "two sides": {"clusters": 2},
        "maxcut": {"clusters": 2, "sign": -1},
        "bisection": {"clusters": 2, "sizes": (9, 9)},
        "multisection": {"clusters": 3, "sizes": (6, 6, 6)},
        "balanced": {"clusters": 3, "limit": Limit(int(loads.sum()) // 3 + 2, loads)},
    }[model]
    problem = Problem(weights, **rules)
    return problem, problem.limit.most if problem.limit else max(problem.sizes or [0])


@pytest.mark.parametrize(
    "model",
    [
        *["modularity", "directed modularity", "cpm", "correlation", "two sides", "maxcut"],
        *["bisection", "multisection", "balanced"],
    ],
)
def test_flows_approach_the_triangle_lp_from_above(model):
    problem, most = small_problem(model)
    optimum, termwise = triangle_lp(problem, most), termwise_bound(Relaxation.of(problem)).value
    (bound,) = flow_bounds(problem, 1500)
    assert optimum - 1e-7 <= bound.value <= optimum + 0.04 * (termwise - optimum)


@pytest.mark.parametrize("penalty", [Fraction(1, 10), Fraction(5)])
def test_with_few_clusters_a_flow_adds_to_the_penalty_that_they_must_pay(penalty):
    graph = sbmcert.as_graph(nx.ring_of_cliques(4, 3))
    problem = Problem(Weights(graph), penalties=(Penalty(penalty),), clusters=2)
    splits = (np.array([code >> i & 1 for i in range(12)], np.int32) for code in range(2**11))
    best = max(problem.value(Partition.canonical(graph, codes)) for codes in splits)
    termwise = termwise_bound(Relaxation.of(problem)).value
    (bound,) = flow_bounds(problem, 500)
    assert best <= bound.value < best + (termwise - best) / 4


def test_the_allowance_covers_the_rounding_of_a_tight_flow(monkeypatch):
    def is_sound(weight):
        matrix = np.array([[0, 1, -weight], [1, 0, 1], [-weight, 1, 0]])
        problem = Problem(Weights(sbmcert.as_graph(matrix)))
        (bound,) = flow_bounds(problem, 1)
        best = 2 - Fraction(str(weight))
        assert bound.value < best + 1e-9
        return bound.value >= best

    weights = [k / 100 for k in range(1, 20)]
    assert all(map(is_sound, weights))
    monkeypatch.setattr(allowances, "flow", lambda magnitude, terms: 0.0)
    assert not all(map(is_sound, weights))


def test_a_shared_root_is_charged_for_the_walks_to_it():
    # The leaves of a star send to each other by way of one of them, which takes every edge.
    problem = Problem(Weights(sbmcert.as_graph(nx.star_graph(3))), penalties=(Penalty(10),))
    flow = Flow(
        demand="penalty",
        masses=np.array([0, 1, 1, 1], np.uint32) * 300,
        senders=np.array([1, 2, 3], np.int32),
        rates=np.ones(3, np.uint32),
        group_starts=np.array([0, 3], np.int32),
        schedule=np.zeros(1, np.int32),
        width=1,
        passes=1,
        unit=1e-9,
        least_length=0.01,
        slack=0.0,
        lengths=np.zeros(3, np.float16),
        gains=np.ones(3, np.float16),
    )
    # Six ordered pairs are served. The root's edge carries 12 walks and the others 6 each, so the
    # best scale fills the root's edge.
    termwise = termwise_bound(Relaxation.of(problem)).value
    assert float(termwise - checked(problem, flow)) == pytest.approx(6 / 12)


@pytest.fixture(scope="module")
def lattice():
    weights = Weights(sbmcert.as_graph(nx.grid_2d_graph(40, 40)))
    problem = Problem(weights, penalties=(Penalty(Fraction(1, 6240), weights.strengths()),))
    return problem, flow_bounds(problem, 6)[0]


def test_a_flow_is_the_same_on_any_number_of_threads(lattice):
    problem, bound = lattice
    for threads in (1, 3):
        before = _core.set_thread_limit(threads)
        try:
            assert checked(problem, bound.proof) == bound.value
        finally:
            _core.set_thread_limit(before)


def test_a_pass_that_the_deadline_cuts_short_does_not_count(lattice):
    problem, bound = lattice
    tally = Tally(Relaxation.of(problem), bound.proof)
    assert tally.add_pass(math.inf)
    assert not tally.add_pass(0)
    assert not tally.add_pass(math.inf)
    assert tally.bound().proof.passes == 1
    assert tally.bound().value == checked(problem, tally.bound().proof)


def with_first(array, value):
    array = array.copy()
    array[0] = value
    return array


MALFORMED = {
    "masses": [lambda x: x[1:].copy(), lambda x: with_first(x, 2**32 - 1)],
    "rates": [lambda x: x[1:].copy(), lambda x: with_first(x, 2**32 - 1)],
    "senders": [lambda x: with_first(x, -1), lambda x: with_first(x, 1600)],
    "group_starts": [lambda x: x[:-1], lambda x: x[:0], lambda x: np.insert(x, 1, 0)],
    "schedule": [lambda x: with_first(x, -1), lambda x: with_first(x, x.max() + 1)],
    "lengths": [lambda x: x[1:], lambda x: with_first(x, np.nan), lambda x: with_first(x, -1)],
    "gains": [lambda x: with_first(x, np.inf), lambda x: with_first(x, 0), lambda x: -x],
    "unit": [lambda x: 0.0, lambda x: math.nan, lambda x: math.inf],
    "least_length": [lambda x: -0.5, lambda x: math.nan],
    "slack": [lambda x: -0.5, lambda x: 2.0],
    "width": [lambda x: 0],
    "passes": [lambda x: 0],
    "demand": [lambda x: "sizes", lambda x: "cycles", lambda x: "more"],
}


@pytest.mark.parametrize("key", MALFORMED)
def test_a_malformed_flow_is_refused(key, lattice):
    problem, bound = lattice
    for change in MALFORMED[key]:
        with pytest.raises(ValueError, match="flow"):
            checked(problem, replace(bound.proof, **{key: change(getattr(bound.proof, key))}))
