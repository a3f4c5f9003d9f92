import json

import networkx as nx
import numpy as np
import pytest
from brute_force import MODEL_NAMES, random_problem, scores

import sbmcert
from sbmcert.cli import main
from sbmcert.core.errors import InputError
from sbmcert.core.partition import Partition
from sbmcert.heuristics.spectral import spectral_guess
from sbmcert.models import build_model
from sbmcert.search.incumbent import Incumbent

PLANTED = [
    ("bisection", {"a": 9, "b": 1}),
    ("bisection", {"a": 14, "b": 1, "rho": 0.15}),
    ("penalized", {"a": 10, "b": 1, "rho": 0.3}),
    ("multisection", {"a": 20, "b": 1, "clusters": 5}),
    ("multisection", {"a": 50, "b": 1, "clusters": 12}),
    ("multisection", {"a": 16, "b": 1, "rho": [0.5, 0.3, 0.2]}),
    ("censored", {"a": 5, "epsilon": 0.1}),
    ("general", {"a": 22, "b": 1, "rho": [0.3, 0.25, 0.25]}),
    ("general", {"a": 22, "b": 1, "rho": [0.3]}),
    ("general-penalized", {"a": 30, "b": 1, "rho": [0.4, 0.3]}),
    ("general-penalized", {"a": 10, "b": 1, "rho": [0.9]}),
]


@pytest.mark.parametrize(("name", "setting"), PLANTED)
def test_the_planted_partition_is_found_and_proved(name, setting):
    drawn = sbmcert.sample(name, n=2400, **setting)
    sizes = drawn.partition.sizes if drawn.setting.family.known_sizes else None
    result = sbmcert.recover(drawn.graph, model=name, sizes=sizes, effort="dual")
    assert result.verdict == "optimal"
    expected = Partition.canonical(drawn.graph, drawn.partition.codes)
    assert np.array_equal(result.labels, expected.label_array())


@pytest.mark.parametrize(
    ("n", "sizes", "a", "b", "seed"),
    [
        (9000, [3600, 2700], 16.9626, 1, 207235979959818),
        (9000, [1171, 981, 505, 1331], 69.12, 3, 42),
        (9000, [759, 760, 758, 758, 758], 34.37, 0.3, 7136),
        (3000, [392, 394, 773], 31.63, 1, 6),
        (3000, [351, 351, 354], 41.99, 1, 0),
        (3000, [354, 355, 355, 355, 354], 25.55, 0.3, 114),
        (1000, [110, 107, 159, 120, 333], 41.78, 0.3, 12),
    ],
)
def test_outliers_do_not_mislead_the_matching_of_sizes(n, sizes, a, b, seed):
    drawn = sbmcert.sample("general", n=n, sizes=sizes, a=a, b=b, seed=seed)
    result = sbmcert.recover(drawn.graph, sizes=sizes, seed=seed, effort="dual")
    assert result.objective >= drawn.partition.inside_weight


def test_the_estimates_do_not_shrink_a_large_cluster():
    drawn = sbmcert.sample("general-penalized", n=2000, rho=[0.85], a=7.5, b=1, seed=1)
    result = sbmcert.recover(drawn.graph, model="general-penalized", effort="dual")
    assert result.partition.same_as(drawn.partition)


@pytest.mark.parametrize("sizes", [[30], [50, 40], [70, 50, 30], [147, 1, 1]])
@pytest.mark.parametrize("weight", [1, -1])
def test_sizes_are_met_in_a_graph_without_clusters(sizes, weight):
    matrix = weight * nx.to_numpy_array(nx.star_graph(149))
    found = sbmcert.ml.local_swap(matrix, sizes=sizes, restarts=0)
    assert sorted(found.partition.sizes) == sorted(sizes)
    hub_size = max(sizes) if weight > 0 else min(sizes) if sum(sizes) == 150 else 1
    assert found.objective == weight * (hub_size - 1)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_small_graphs_get_the_optimum(name):
    matrix, options = random_problem(np.random.default_rng(11), name, 6, "real")
    result = sbmcert.recover(matrix, **options)
    assert result.verdict == "optimal"
    assert result.objective == pytest.approx(float(max(scores(matrix, **options).values())))


@pytest.mark.parametrize(
    ("options", "clusters"), [({"clusters": 4}, 4), ({"model": "modularity"}, 4)]
)
def test_the_spectrum_alone_nearly_finds_the_clusters(options, clusters):
    drawn = sbmcert.sample("multisection", n=4000, a=20, b=1, clusters=clusters)
    guess = spectral_guess(build_model(drawn.graph, options).problem, 0, np.inf)
    overlaps = np.bincount(guess.codes * clusters + drawn.partition.codes, minlength=clusters**2)
    assert guess.clear
    assert np.sort(overlaps)[-clusters:].min() > 980


def test_the_spectrum_counts_no_clusters_in_a_graph_without_any():
    graph = sbmcert.sample(n=3000, a=3, b=2.99).graph
    assert spectral_guess(build_model(graph, {"model": "modularity"}).problem, 0, np.inf) is None


def test_the_estimated_penalty_is_the_one_that_certify_takes():
    drawn = sbmcert.sample("penalized", n=1000, a=10, b=1, rho=0.3)
    result = sbmcert.recover(drawn.graph)
    assert result.model == "penalized"
    assert result.penalty == sbmcert.certify(drawn.graph, result.labels, model="penalized").penalty
    assert result.penalty == pytest.approx((drawn.p - drawn.q) / np.log(10), rel=0.05)
    by_degrees = sbmcert.recover(drawn.graph, penalty="degrees")
    assert by_degrees.penalty == pytest.approx(2 * drawn.graph.m / 1000**2)


@pytest.mark.parametrize(
    ("graph", "options", "objective"),
    [
        (nx.grid_2d_graph(20, 30), {"model": "maxcut"}, 1150),
        (nx.grid_2d_graph(10, 40), {"model": "bisection"}, 740),
        (nx.star_graph(199), {"model": "maxcut"}, 199),
        (nx.complete_graph(130), {"model": "bisection"}, 4160),
        (nx.empty_graph(200), {"model": "bisection"}, 0),
        (nx.empty_graph(1), {}, 0),
        (nx.caveman_graph(40, 5), {"model": "bisection"}, 400),
        (nx.caveman_graph(60, 4), {"model": "multisection", "clusters": 60}, 360),
        (nx.barbell_graph(100, 0), {"model": "censored"}, 9901),
        (nx.barbell_graph(100, 0), {"penalty": 1e-5}, 9901 - 0.199),
    ],
)
def test_graphs_unlike_a_block_model(graph, options, objective):
    result = sbmcert.recover(graph, effort="dual", **options)
    assert result.objective == pytest.approx(objective)


def test_the_thread_count_does_not_change_the_answer():
    graph = sbmcert.sample("multisection", n=30000, a=4, b=1, clusters=3).graph
    one, three = (
        sbmcert.recover(graph, clusters=3, effort="paper", threads=threads) for threads in (1, 3)
    )
    assert np.array_equal(one.labels, three.labels)
    assert one.penalty == three.penalty


def test_a_partition_adopted_on_the_way_is_numbered_canonically(monkeypatch):
    graph = sbmcert.as_graph(nx.to_numpy_array(nx.caveman_graph(2, 6)))
    poor = Partition(graph, np.array([0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 1], np.int32))
    start = build_model(graph, {"sizes": [6, 6]}), poor
    monkeypatch.setattr("sbmcert.api.call.find_partition", lambda *_, **__: start)
    result = sbmcert.recover(graph)
    assert (result.verdict, result.labels.tolist()) == ("optimal", [0] * 6 + [1] * 6)


def test_the_command_writes_labels_that_certify_accepts(tmp_path, capsys):
    edges, labels = tmp_path / "graph.txt", tmp_path / "labels.txt"
    edges.write_text("ann bo\nbo cy\ncy ann\ncy 007\n007 ed\ned flo\nflo 007\nflo gus\n")
    command = ["recover", str(edges), "--sizes", "3,3", "--outlier-label", "none"]
    assert main([*command, "-o", str(labels), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["verdict"], report["model"], report["objective"]) == ("optimal", "general", 6)
    again = sbmcert.certify(edges, labels, outlier_label="none")
    assert again.verdict == "optimal"
    assert again.labels["gus"] == "none"
    assert again.labels["007"] == again.labels["flo"] != again.labels["ann"]


def test_an_input_is_never_overwritten(tmp_path):
    edges = tmp_path / "graph.txt"
    edges.write_text("a b\n")
    with pytest.raises(InputError, match="is an input"):
        sbmcert.recover(edges, output=edges)
    with pytest.raises(InputError, match="name the same file"):
        sbmcert.recover(edges, output=tmp_path / "out", save_certificate=tmp_path / "out")
    assert edges.read_text() == "a b\n"


@pytest.mark.parametrize(
    ("path", "model", "objective"),
    [
        ("community/dolphins.edges", "bisection", 159 - 15),
        ("community/football.edges", "bisection", 613 - 61),
        ("metis/lesmis.graph", "bisection", 820 - 61),
        ("metis/jazz.graph", "bisection", 2742 - 434),
        ("community/dolphins.edges", "modularity", 0.528519),
        ("metis/jazz.graph", "modularity", 0.445144),
        ("maxcut/g05_80.0", "maxcut", 929),
        ("maxcut/G48.txt", "maxcut", 6000),
    ],
)
def test_known_optima_of_public_graphs_are_reached(data, path, model, objective):
    found = sbmcert.ml.local_swap(data / path, model=model)
    assert found.objective == pytest.approx(objective, abs=1e-6)


def test_a_mesh_is_cut_along_nearly_straight_lines():
    # Quartering a 60 by 60 grid cuts 120 edges at best.
    found = sbmcert.ml.local_swap(nx.grid_2d_graph(60, 60), model="multisection", clusters=4)
    assert found.partition.sizes == (900,) * 4
    assert found.partition.graph.m - found.objective <= 132


def test_the_partition_goes_on_improving_while_the_bound_is_worked_on(monkeypatch):
    graph = sbmcert.as_graph(nx.barabasi_albert_graph(3000, 2, seed=0))
    first = sbmcert.ml.local_swap(graph, model="modularity")
    monkeypatch.setattr("sbmcert.search.node.round_vectors", lambda *_: first.partition)
    monkeypatch.setattr("sbmcert.search.incumbent.Incumbent.search", lambda *_, **__: False)
    # To end at the refutation.
    monkeypatch.setattr(Incumbent, "decided", Incumbent.refuted)
    result = sbmcert.certify(graph, first.labels, model="modularity", time_limit=60)
    assert (result.verdict, result.method) == ("suboptimal", "cuts")
