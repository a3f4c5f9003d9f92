import math
from fractions import Fraction

import numpy as np
import pytest
from brute_force import WEIGHTS, competitors, objective, random_problem, scores

from sbmcert import _core, as_graph
from sbmcert.checker.exhaustive import estimated_seconds, log_competitors, search_all
from sbmcert.core.options import MODEL_NAMES
from sbmcert.core.partition import Partition
from sbmcert.core.runtime import ThreadLimit
from sbmcert.models import build_model


def exact(matrix, partition, options):
    return objective(matrix, partition.label_array().tolist(), **options)


@pytest.mark.parametrize("name", MODEL_NAMES)
@pytest.mark.parametrize("weights", WEIGHTS)
def test_optimum_ties_and_bound_match_brute_force(name, weights):
    many = name not in ("bisection", "censored", "maxcut")
    for n in (4, 5, 6) if many else (3, 6, 8):
        matrix, options = random_problem(np.random.default_rng(n), name, n, weights)
        model = build_model(as_graph(matrix), options)
        values = sorted(scores(matrix, **options).values(), reverse=True)
        found = search_all(model)
        assert found.visited == len(values) == round(math.exp(log_competitors(model)))
        assert Fraction(found.upper_bound) * Fraction(model.unit) >= values[0]
        shortfall = values[0] - exact(matrix, found.best, options)
        # In binary, 0.1 + 0.2 and 0.3 differ, but they are meant to tie.
        near = Fraction(1e-12 if weights == "decimal" else 0)
        assert shortfall <= min(near, Fraction(found.gap) * Fraction(model.unit))
        ties = sum(value >= values[0] - near for value in values)
        if name == "modularity" and weights == "wide":
            assert found.ties >= ties
            continue
        assert found.ties == ties
        assert found.gap < model.tolerance / 16
        assert (found.rival is None) == (ties == 1)
        if found.rival is not None:
            assert not found.rival.same_as(found.best)
            assert exact(matrix, found.rival, options) >= values[0] - near


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_every_width_tail_and_chunking_gives_the_same_answer(name):
    matrix, options = random_problem(np.random.default_rng(2), name, 9, "signed")
    model = build_model(as_graph(matrix), options)
    expected = search_all(model)
    for bits, tail, chunks in [(32, 1, 1), (32, 6, 7), (64, 9, 1), (64, 3, 500), (128, 5, 3)]:
        scale = 2.0 ** (bits - 16)
        best, _, ties, visited, _ = _core.enumerate(model, bits, scale, 1e-12, tail, chunks, 60)
        assert (ties, visited) == (expected.ties, expected.visited)
        assert model.value(Partition(model.graph, best)) == pytest.approx(
            model.value(expected.best)
        )


def test_a_coarse_scale_loosens_the_bound_but_keeps_it_true():
    for seed in range(20):
        matrix, options = random_problem(np.random.default_rng(seed), "penalized", 6, "real")
        model = build_model(as_graph(matrix), options)
        values = scores(matrix, **options).values()
        best, _, ties, _, gap = _core.enumerate(model, 32, 1.0 + seed, 0, 2, 4, 60)
        reached = exact(matrix, Partition(model.graph, best), options)
        assert max(values) <= reached + Fraction(gap)
        assert ties >= sum(value >= reached for value in values)


@pytest.mark.parametrize("threads", [1, 3])
def test_a_larger_search_matches_numpy(threads):
    matrix, _ = random_problem(np.random.default_rng(4), "censored", 24, "signed")
    sides = 1.0 - 2 * (np.arange(4096)[:, None] >> np.arange(12) & 1)
    left = np.einsum("ai,ij,aj->a", sides, matrix[:12, :12], sides)
    right = np.einsum("ai,ij,aj->a", sides, matrix[12:, 12:], sides)[:2048]
    forms = left[:, None] + right + 2 * sides @ matrix[:12, 12:] @ sides[:2048].T
    with ThreadLimit(threads):
        model = build_model(as_graph(matrix), {"model": "maxcut"})
        found = search_all(model)
    assert found.visited == 2**23
    assert model.value(found.best) == (matrix.sum() - forms.min()) / 4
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
    found = search_all(build_model(as_graph(np.zeros((n, n))), options))
    assert found.ties == len(competitors(n, **options))


def test_a_small_cluster_is_found_among_many_vertices():
    path = np.eye(200, k=1) * np.arange(200)
    model = build_model(as_graph(path + path.T), {"model": "general", "sizes": [2]})
    found = search_all(model)
    assert np.flatnonzero(found.best.codes == 0).tolist() == [198, 199]
    assert (found.ties, found.visited) == (1, 19900)


def test_the_time_limit_stops_a_hopeless_search():
    model = build_model(as_graph(np.ones((60, 60)) - np.eye(60)), {"model": "maxcut"})
    assert estimated_seconds(model) > 1e6
    assert search_all(model, seconds=0.01) is None
