"""Published optima of public graphs."""

import numpy as np
import pytest

import sbmcert


def test_the_two_colouring_of_a_torus_is_the_maximum_cut(data):
    graph = sbmcert.read_graph(data / "maxcut/G48.txt")
    from scipy.sparse.csgraph import shortest_path

    colours = shortest_path(graph.to_scipy(), indices=0).astype(int) % 2
    result = sbmcert.certify(graph, graph.by_vertex(colours), model="maxcut")
    assert (result.verdict, result.objective, result.unique, result.method) == (
        "optimal",
        6000,
        True,
        "paper",
    )


def test_published_labels(data):
    def judge(graph, labels, **options):
        return sbmcert.certify(data / graph, data / labels, **options)

    blogs = judge("community/polblogs.edges", "community/polblogs.clusters")
    assert blogs.verdict == "suboptimal"
    assert sorted(np.unique(list(blogs.best_labels.values()), return_counts=True)[1]) == sorted(
        blogs.sizes
    )
    karate = judge("community/karate.edges", "community/karate.clusters", effort="dual")
    assert karate.cut == 10
    assert karate.upper_bound >= 68
    lfr = judge("formats/lfr128/network.dat", "formats/lfr128/community.dat", effort="dual")
    assert (lfr.verdict, lfr.cut) == ("optimal", 102)


@pytest.mark.parametrize(
    ("name", "model", "key", "value"),
    [
        ("community/karate.edges", "bisection", "cut", 10),
        ("community/dolphins.edges", "bisection", "cut", 15),
        ("community/polbooks.edges", "bisection", "cut", 19),
        ("community/football.edges", "bisection", "cut", 61),
        ("metis/adjnoun.graph", "bisection", "cut", 110),
        ("metis/jazz.graph", "bisection", "cut", 434),
        ("metis/lesmis.graph", "bisection", "cut", 61),
        ("signed/highlandtribes.txt", "censored", "frustration", 7),
        ("signed/congress.txt", "censored", "frustration", 18),
        ("maxcut/g05_60.0", "maxcut", "objective", 536),
        ("maxcut/g05_60.1", "maxcut", "objective", 532),
        ("maxcut/pm1s_80.0", "maxcut", "objective", 79),
        ("maxcut/pm1s_100.0", "maxcut", "objective", 127),
        ("community/karate.edges", "modularity", "objective", 0.419790),
        ("community/dolphins.edges", "modularity", "objective", 0.528519),
        ("community/polbooks.edges", "modularity", "objective", 0.527237),
        ("community/football.edges", "modularity", "objective", 0.604570),
    ],
)
def test_a_known_optimum_is_found_proved_and_verified(data, tmp_path, name, model, key, value):
    saved = tmp_path / "proof.npz"
    result = sbmcert.recover(data / name, model=model, time_limit=900, save_certificate=saved)
    assert result.verdict == sbmcert.verify(data / name, saved).verdict == "optimal"
    assert getattr(result, key) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "key", "value"),
    [
        ("metis/jazz.graph", {"model": "balanced"}, "cut", 411),
        ("qubo/be250.1.sparse.gz", {}, "energy", -24076),
        ("qubo/bqp250-1.sparse.gz", {}, "energy", -45607),
        ("cliques/bridges.edges.gz", {"model": "correlation"}, "objective", 3867),
    ],
)
@pytest.mark.no_sanitizer  # Too slow there.
def test_the_optimum_of_a_published_instance_is_proved(data, name, options, key, value):
    result = sbmcert.recover(data / name, time_limit=900, **options)
    assert (result.verdict, getattr(result, key)) == ("optimal", value)


@pytest.mark.parametrize(
    ("name", "value"), [("G11", 629.1648), ("G14", 3191.57), ("G22", 14135.95), ("G55", 11039.46)]
)
def test_the_proved_bound_is_the_published_sdp_value(data, name, value):
    bound = sbmcert.solve_sdp(
        data / f"maxcut/{name}.txt", model="maxcut", time_limit=900
    ).upper_bound
    assert value - 0.005 <= bound <= value * (1 + 1e-4)
