"""The multilevel searches, on graphs whose best partitions are known by construction."""

import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.sparse

import sbmcert
from sbmcert import _core
from sbmcert.core.exact import Exact
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Limit, Penalty, Problem
from sbmcert.core.weights import Weights
from sbmcert.heuristics.local_search import local_optimum
from sbmcert.heuristics.start import first_partition


def problem_on(source, **terms):
    return Problem(Weights(sbmcert.as_graph(source)), **terms)


def from_scratch(problem, **options):
    found = local_optimum(problem, np.arange(problem.graph.n, dtype=np.int32), **options)
    assert problem.admits(found)
    return found


def cut(partition):
    return partition.graph.core.total_weight - partition.inside_weight


def planted(rng, clusters, size, degree):
    """Arcs, three quarters of which stay in their cluster, and the clusters."""
    n = clusters * size
    tails = np.repeat(np.arange(n), degree)
    near = tails // size * size + rng.integers(0, size, len(tails))
    heads = np.where(rng.random(len(tails)) < 0.75, near, rng.integers(0, n, len(tails)))
    arcs = scipy.sparse.coo_array(((tails != heads) * 1.0, (tails, heads)), (n, n)).tocsr()
    arcs.eliminate_zeros()
    return arcs, np.arange(n, dtype=np.int32) // size


@pytest.mark.parametrize("side", [2, 4, 8])
def test_a_grid_is_cut_nearly_as_well_as_into_squares(side):
    grid, parts = nx.grid_2d_graph(64, 64), side**2
    balanced = problem_on(grid, clusters=parts, limit=Limit(int(1.03 * 4096 / parts)))
    exact = problem_on(grid, clusters=parts, sizes=(4096 // parts,) * parts)
    for problem in (balanced, exact):
        found = first_partition(problem, 0, math.inf)
        assert problem.admits(found)
        assert cut(found) <= 1.17 * 2 * 64 * (side - 1)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e18])
def test_vertex_weights_move_the_cut_at_any_scale_of_edge_weights(scale):
    # The first 20 rows weigh as much as the other 180.
    strip = nx.to_scipy_sparse_array(nx.grid_2d_graph(200, 5)) * scale
    weights = np.repeat([9, 1], [100, 900])
    found = from_scratch(problem_on(strip, clusters=2, limit=Limit(900, weights)), restarts=4)
    assert found.sizes == (100, 900)
    assert np.array_equal(found.codes, np.repeat([0, 1], [100, 900]))


def test_a_loose_limit_leaves_parts_unused():
    found = from_scratch(problem_on(nx.path_graph(1000), clusters=10, limit=Limit(400)))
    assert cut(found) == 2


def test_many_components_are_packed_without_a_cut():
    pieces = [nx.cycle_graph(size) for size in range(3, 40)] + [nx.empty_graph(223)]
    problem = problem_on(nx.disjoint_union_all(pieces), clusters=8, sizes=(125,) * 8)
    assert cut(from_scratch(problem, restarts=4)) == 0


def test_the_hub_of_a_star_keeps_all_the_leaves_that_fit():
    star = nx.star_graph(2999)
    assert cut(from_scratch(problem_on(star, clusters=30, limit=Limit(103)))) == 2999 - 102
    assert cut(from_scratch(problem_on(star, clusters=300, sizes=(10,) * 300))) == 2999 - 9


def test_a_limit_that_cannot_be_met_is_missed_by_the_least():
    weights = np.repeat([100, 0], [3, 597])
    problem = problem_on(nx.path_graph(600), clusters=2, limit=Limit(150, weights))
    found = local_optimum(problem, np.arange(600, dtype=np.int32), restarts=4)
    assert problem.heaviest(found) == 200


@pytest.mark.parametrize("model", ["sizes", "limit", "cpm", "directed modularity", "correlation"])
def test_sixty_planted_clusters_are_matched_or_beaten(model):
    arcs, truth = planted(np.random.default_rng(0), 60, 40, 8)
    matrix, m = arcs + arcs.T, int(arcs.sum())
    out, into = arcs.sum(axis=1), arcs.sum(axis=0)
    terms = {
        "sizes": {"clusters": 60, "sizes": (40,) * 60},
        "limit": {"clusters": 60, "limit": Limit(41)},
        "cpm": {"penalties": (Penalty(Fraction(1, 20)),)},
        "directed modularity": {
            "penalties": (
                Penalty(Fraction(1, 2 * m), Exact.of(out + into)),
                Penalty(Fraction(-1, 2 * m), Exact.of(out - into)),
            )
        },
        "correlation": {},
    }[model]
    if model == "correlation":
        matrix = matrix.toarray() * np.where(truth[:, None] == truth, 1, -1)
    problem = problem_on(matrix, **terms)
    assert problem.gain(Partition(problem.graph, truth), from_scratch(problem)) >= 0


def test_meshes_are_told_from_random_graphs_and_from_dense_clusters():
    def is_meshlike(graph):
        return _core.is_meshlike(sbmcert.as_graph(graph).core)

    assert is_meshlike(nx.grid_2d_graph(50, 50))
    assert is_meshlike(nx.random_geometric_graph(3000, 0.03, seed=0))
    assert not is_meshlike(nx.random_regular_graph(3, 3000, seed=0))
    assert not is_meshlike(nx.ring_of_cliques(12, 50))
