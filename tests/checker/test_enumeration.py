"""The exhaustive search, against brute force in rationals."""

import math
from fractions import Fraction

import numpy as np
import pytest
from arbitrary import CONSTRAINTS, NUMBERS, draw
from brute_force import competitors, random_problem

from sbmcert import as_graph
from sbmcert.checker import enumeration, workload
from sbmcert.checker.relaxation import Relaxation
from sbmcert.checker.workload import Workload
from sbmcert.core.runtime import ThreadLimit
from sbmcert.models import build_model


def search_all(problem, seconds=math.inf):
    return enumeration.enumerate_all(Relaxation.of(problem), seconds)


@pytest.mark.parametrize("numbers", [name for name in NUMBERS if name != "sevenths"])
@pytest.mark.parametrize("constraints", CONSTRAINTS)
def test_optimum_ties_and_runner_up_match_brute_force(constraints, numbers):
    for n in (5, 6):
        drawn = draw(n, constraints, numbers, n)
        problem, values = drawn.problem, sorted(drawn.values.values(), reverse=True)
        found = search_all(problem)
        assert found.visited == len(values)
        if problem.limit is None:
            assert len(values) == round(math.exp(Workload(problem).log_competitors))
        assert found.bound.value == values[0] == drawn.value_of(found.bound.anchor)
        assert found.bound.runner_up >= values[1]
        assert found.ties == sum(values[0] - value <= problem.negligible for value in values)
        assert (found.rival is None) == (found.ties == 1)


@pytest.mark.parametrize("constraints", CONSTRAINTS)
@pytest.mark.parametrize(
    ("bits", "tail", "chunks"), [(32, 1, 1), (32, 6, 7), (64, 3, 500), (128, 5, 3)]
)
def test_any_width_tail_and_chunking_gives_the_same_answer(
    constraints, bits, tail, chunks, monkeypatch
):
    drawn = draw(0, constraints, "whole", 6)
    plan = Workload(drawn.problem)
    plan.bits, plan.tail, plan.chunks = bits, tail, chunks
    monkeypatch.setattr(enumeration, "Workload", lambda _: plan)
    found, values = search_all(drawn.problem), list(drawn.values.values())
    assert (found.bound.value, found.ties) == (max(values), values.count(max(values)))
    assert found.visited == len(values)


@pytest.mark.parametrize("compared", [2, 512])
def test_a_coarse_unit_keeps_the_bound_true(compared, monkeypatch):
    monkeypatch.setattr(workload, "_fixed_point", lambda _: (32, Fraction(1)))
    monkeypatch.setattr(enumeration, "_MOST_COMPARED", compared)
    missed = 0
    for seed in range(40):
        drawn = draw(seed, "three", "real")
        bound, values = search_all(drawn.problem).bound, drawn.values.values()
        others = sorted(values)[-1 - (drawn.value_of(bound.anchor) == max(values))]
        assert bound.value >= max(values)
        assert bound.runner_up >= others
        missed += drawn.value_of(bound.anchor) < max(values)
    assert bool(missed) == (compared == 2)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_larger_search_matches_numpy(threads):
    matrix, _ = random_problem(np.random.default_rng(4), "censored", 24, "signed")
    sides = 1.0 - 2 * (np.arange(4096)[:, None] >> np.arange(12) & 1)
    left = np.einsum("ai,ij,aj->a", sides, matrix[:12, :12], sides)
    right = np.einsum("ai,ij,aj->a", sides, matrix[12:, 12:], sides)[:2048]
    forms = left[:, None] + right + 2 * sides @ matrix[:12, 12:] @ sides[:2048].T
    with ThreadLimit(threads):
        problem = build_model(as_graph(matrix), {"model": "maxcut"}).problem
        found = search_all(problem)
    assert found.visited == 2**23
    assert problem.value(found.bound.anchor) == (matrix.sum() - forms.min()) / 4
    assert found.ties == np.count_nonzero(forms == forms.min())


@pytest.mark.parametrize(
    ("options", "n"),
    [
        ({"model": "multisection", "sizes": [2, 3, 2, 1]}, 8),
        ({"model": "general", "sizes": [2, 2]}, 6),
        ({"model": "general", "sizes": [3, 3]}, 6),
        ({"model": "multisection", "sizes": [1]}, 1),
        ({"model": "penalized", "clusters": 9, "penalty": 0}, 5),
        ({"model": "censored"}, 1),
    ],
)
def test_without_edges_every_competitor_ties(options, n):
    found = search_all(build_model(as_graph(np.zeros((n, n))), options).problem)
    assert found.ties == len(competitors(n, **options))


def test_a_small_cluster_is_found_among_many_vertices():
    path = np.eye(200, k=1) * np.arange(200)
    problem = build_model(as_graph(path + path.T), {"model": "general", "sizes": [2]}).problem
    found = search_all(problem)
    assert np.flatnonzero(found.bound.anchor.codes == 0).tolist() == [198, 199]
    assert (found.ties, found.visited) == (1, 19900)


def test_the_time_limit_stops_a_hopeless_search():
    problem = build_model(as_graph(np.ones((60, 60)) - np.eye(60)), {"model": "maxcut"}).problem
    assert Workload(problem).seconds > 1e6
    assert search_all(problem, seconds=0.01) is None
