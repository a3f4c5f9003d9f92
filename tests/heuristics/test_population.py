import itertools
import time

import networkx as nx
import numpy as np
import pytest
from arbitrary import CONSTRAINTS, draw

import sbmcert
from sbmcert.core.partition import Partition
from sbmcert.heuristics.local_search import local_optimum
from sbmcert.heuristics.population import Population
from sbmcert.heuristics.start import first_partition
from sbmcert.models import build_model


def modularity(graph):
    return build_model(graph, {"model": "modularity"}).problem


@pytest.mark.parametrize("constraints", CONSTRAINTS)
def test_the_worst_competitor_is_bred_into_the_best(constraints):
    for seed, numbers in itertools.product(range(3), ["whole", "real"]):
        drawn = draw(seed, constraints, numbers)
        worst = drawn.partition(min(drawn.values, key=drawn.values.get))
        found = Population(drawn.problem, worst, seed).advance(children=100)
        assert drawn.value_of(found) == max(drawn.values.values())


def test_the_answer_is_a_new_object_only_if_it_is_better():
    club = nx.karate_club_graph()
    graph = sbmcert.as_graph(club, unweighted=True)
    start = Partition(graph, np.zeros(34, np.int32))
    population = Population(modularity(graph), start)
    assert population.advance(0) is start
    best = population.advance(children=20)
    clusters = [np.flatnonzero(best.codes == k) for k in range(best.clusters)]
    assert nx.community.modularity(club, clusters, weight=None) == pytest.approx(0.419790, abs=1e-6)
    # Long enough for the population to stall, and start again twice.
    assert population.advance(children=400) is best
    assert population.children == 420

    other = Population(modularity(graph), start)
    other.offer(best)
    other.offer(start)
    assert other.advance(children=1) is best


def test_a_slice_of_time_ends_with_a_competitor():
    graph = sbmcert.as_graph(nx.grid_2d_graph(60, 60))
    problem = build_model(graph, {"model": "multisection", "clusters": 36}).problem
    start = local_optimum(problem, np.arange(graph.n, dtype=np.int32), seconds=0)
    population = Population(problem, start)
    for seconds in np.geomspace(1e-5, 0.05, 12):
        found = population.advance(seconds)
        assert problem.admits(found)
        assert problem.gain(start, found) >= 0


@pytest.mark.no_sanitizer
def test_the_best_published_modularity_of_a_power_grid_is_passed(data):
    problem = modularity(sbmcert.read_graph(data / "metis/power.graph.gz"))
    start = first_partition(problem, 0, time.monotonic() + 600)
    assert problem.objective(Population(problem, start).advance(children=600)) > 0.940925
