"""`audit`, against brute force and NetworkX."""

import csv
import itertools
import json
import math
import signal
import time
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from brute_force import partitions

import sbmcert
from sbmcert.cli import main
from sbmcert.search import audit as search

CLOSE = {"abs": 1e-12, "rel": 1e-9}


def groups_of(labels):
    return [{v for v in labels if labels[v] == name} for name in set(labels.values())]


def pair_gains(graph, model, resolution):
    """What each two vertices gain by being together, from the definitions, as fractions."""
    n, price = len(graph), Fraction(str(resolution))
    arcs = np.zeros((n, n), object)
    for u, v, weight in graph.edges(data="weight", default=1):
        arcs[u, v] += Fraction(str(weight))
        if not graph.is_directed():
            arcs[v, u] += Fraction(str(weight))
    if model == "modularity":
        arcs = (arcs - price * np.outer(arcs.sum(1), arcs.sum(0)) / arcs.sum()) / arcs.sum()
    elif model == "cpm":
        arcs = arcs - price
    else:
        arcs = arcs / 2
    return arcs + arcs.T


def best_split(gains, members, most=None):
    pairs = list(itertools.combinations(range(len(members)), 2))
    return max(
        -sum(gains[members[i], members[j]] for i, j in pairs if pieces[i] != pieces[j])
        for pieces in partitions(len(members), most)
    )


def random_case(seed, model, sizes):
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    graph = nx.empty_graph(len(codes), nx.DiGraph if seed % 3 == 2 else nx.Graph)
    weights = [1, 1, 2, 0.3][: 1 if seed % 2 else 4] + [-0.5] * (model == "correlation")
    for u, v in itertools.combinations_with_replacement(range(len(codes)), 2):
        if rng.random() < (0.1 if u == v or codes[u] != codes[v] else 0.65):
            graph.add_edge(*rng.permutation([u, v]).tolist(), weight=float(rng.choice(weights)))
    return graph, {v: f"c{code}" for v, code in enumerate(codes.tolist())}


@pytest.mark.parametrize("exhaustive", [True, False])
@pytest.mark.parametrize(
    ("model", "resolution"), [("modularity", 1), ("modularity", 2.5), ("cpm", 0.3)]
)
def test_every_column_agrees_with_brute_force(model, resolution, exhaustive):
    seen = set()
    for seed in range(6):
        graph, labels = random_case(seed, model, [1, 2, 4, 6, 10])
        audit = sbmcert.audit(
            graph, labels, model=model, resolution=resolution, exhaustive=exhaustive
        )
        gains = pair_gains(graph, model, resolution)
        members = {name: [v for v in graph if labels[v] == name] for name in labels.values()}
        for row in audit.clusters:
            own = members[row.label]
            best = best_split(gains, own, None if len(own) < 7 else 2)
            assert row.splittable == (best > 0)
            seen.add(row.splittable)
            if row.splittable:
                gain = -gains[np.ix_(row.split, sorted(set(own) - set(row.split)))].sum()
                assert row.split_gain == float(gain) > 0
                assert row.max_resolution < resolution
            else:
                assert (row.tolerance, row.split) == (0, None)
                assert row.max_resolution >= resolution
            inner = graph.subgraph(own)
            assert row.size == len(own)
            assert row.inside_weight == pytest.approx(inner.size("weight"))
            rest = set(graph) - set(own)
            assert row.boundary_weight == pytest.approx(nx.cut_size(graph, own, rest, "weight"))
            assert row.components == nx.number_connected_components(inner.to_undirected())
            assert row.connected == (row.components == 1)
            merges = {
                name: gains[np.ix_(own, other)].sum()
                for name, other in members.items()
                if name != row.label and nx.cut_size(graph, own, other)
            }
            assert merges.get(row.nearest) == max(merges.values(), default=None)
            assert row.merge_gain == (float(merges[row.nearest]) if merges else None)
            assert (row.min_resolution > resolution) == ((row.merge_gain or 0) > 0)
            pulls = {
                v: [gains[v, [u for u in other if u != v]].sum() for other in members.values()]
                for v in own
            }
            at = list(members).index(row.label)
            margins = {v: p[at] - max(0, *p[:at], *p[at + 1 :]) for v, p in pulls.items()}
            least = [float(margin) for margin in sorted(margins.values())[:3]]
            assert list(row.weakest.values()) == pytest.approx(least, **CLOSE)
            assert [float(margins[v]) for v in row.weakest] == least
    assert seen == {True, False}


def test_signed_graphs_agree_with_brute_force():
    seen = set()
    for seed in (0, 1, 3, 4):
        graph, labels = random_case(seed, "correlation", [3, 5, 6, 10])
        audit, gains = sbmcert.audit(graph, labels), pair_gains(graph, "correlation", 0)
        assert (audit.model, audit.resolution_range) == ("correlation", None)
        for row in audit.clusters:
            own = [v for v in graph if labels[v] == row.label]
            assert row.splittable == (best_split(gains, own, 2) > 0)
            seen.add(row.splittable)
    assert seen == {True, False}


@pytest.mark.parametrize("seed", range(3))
def test_the_range_of_resolutions_ends_where_a_merge_or_a_split_starts_to_gain(seed):
    graph, labels = random_case(seed, "modularity", [5, 7, 9])
    for row in sbmcert.audit(graph, labels).clusters:
        own = [v for v in graph if labels[v] == row.label]
        others = [sorted(group) for group in groups_of(labels) if own[0] not in group]
        for shift in (-1e-9, 1e-9):
            gains = pair_gains(graph, "modularity", row.max_resolution + shift)
            assert (best_split(gains, own, 2) > 0) == (shift > 0)
            gains = pair_gains(graph, "modularity", row.min_resolution + shift)
            assert any(gains[np.ix_(own, other)].sum() > 0 for other in others) == (shift < 0)


def test_the_splits_raise_the_modularity_that_networkx_gives():
    graph = nx.ring_of_cliques(8, 15)
    labels = {v: "AABBBCDE"[v // 15] for v in graph}
    audit = sbmcert.audit(graph, labels, threads=2)
    assert [row.splittable for row in audit.clusters] == [True, True, False, False, False]
    before, after = (
        nx.community.modularity(graph, groups_of(each)) for each in (labels, audit.best_labels)
    )
    assert (audit.objective, audit.best_objective) == pytest.approx((before, after))
    assert after - before == pytest.approx(sum(row.split_gain or 0 for row in audit.clusters))
    assert set(audit.best_labels.values()) == {*"ABCDE", "new1", "new2"}
    assert audit.clusters == sbmcert.audit(graph, labels, threads=1).clusters


def test_a_split_that_ties_does_not_gain():
    audit = sbmcert.audit(nx.cycle_graph(4), [0] * 4)
    assert (audit.clusters[0].splittable, audit.resolution_range) == (False, (0, 1))


def test_a_proof_that_rests_on_the_tolerance_says_so():
    graph = nx.disjoint_union_all([nx.grid_2d_graph(5, 5)] * 8)
    weights = 1 + np.random.default_rng(0).random(graph.number_of_edges())
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=True)), "weight")
    audit = sbmcert.audit(graph, np.repeat(range(8), 25), resolution=1.5, exhaustive=False)
    assert any(row.splittable is False and row.tolerance for row in audit.clusters)
    assert 0 < audit.tolerance == audit.to_dict()["tolerance"] < 1e-9
    assert "to within" in str(audit).splitlines()[0]


def test_the_proofs_share_one_failure_probability(monkeypatch):
    shares, climb = {}, search.SplitSearch._climb

    def record(self, cluster, incumbent, seconds):
        shares[incumbent.relaxation.path] = incumbent.relaxation.path.failure_probability
        climb(self, cluster, incumbent, seconds)

    monkeypatch.setattr(search.SplitSearch, "_climb", record)
    sbmcert.audit(nx.ring_of_cliques(4, 12), np.repeat(range(4), 12))
    assert len(shares) == 4
    assert sum(shares.values()) <= 1e-12


@pytest.mark.parametrize(
    "options", [{"model": "multisection"}, {"model": "balanced"}, {"penalty": 0.5}]
)
def test_no_split_is_judged_where_none_competes(options):
    audit = sbmcert.audit(nx.ring_of_cliques(6, 4), np.repeat(range(3), 8), **options)
    assert not audit.splits_compete
    assert {(row.splittable, row.inside_weight, row.connected) for row in audit.clusters} == {
        (None, 13, True)
    }
    assert (audit.clusters[0].merge_gain is None) == ("model" in options)
    assert "splits are not judged" in str(audit)


def test_the_better_labels_stay_within_the_number_of_clusters():
    graph, labels = nx.ring_of_cliques(6, 4), np.repeat(range(3), 8)
    audit = sbmcert.audit(graph, labels, penalty=0.5, clusters=4)
    assert [row.split_gain for row in audit.clusters] == [7, 7, 7]
    assert set(audit.best_labels.values()) == {0, 1, 2, 3}


def test_outliers_have_no_row_and_count_in_the_boundary():
    labels = ["a"] * 8 + ["b"] * 4 + ["outlier"] * 4
    audit = sbmcert.audit(nx.ring_of_cliques(4, 4), labels, penalty=0.5, inlier_penalty=0.1)
    found = [(row.label, row.boundary_weight, row.split_gain) for row in audit.clusters]
    assert (audit.model, found) == ("general-penalized", [("a", 2, 7), ("b", 2, None)])
    assert audit.best_objective == pytest.approx(audit.objective + 7)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([0, 0, 1, 1], {"model": "maxcut"}, "no clusters to audit"),
        ([0, 0, 1, 1], {"model": "qubo"}, "no clusters to audit"),
        (["outlier"] * 4, {}, "no cluster"),
        (None, {}, "needs labels"),
    ],
)
def test_what_has_no_clusters_is_refused(labels, options, message):
    with pytest.raises(sbmcert.InputError, match=message):
        sbmcert.audit(nx.to_numpy_array(nx.cycle_graph(4)), labels, **options)


def test_thousands_of_clusters_give_a_short_table_with_the_flawed_one_first():
    graph, labels = nx.ring_of_cliques(3000, 3), np.repeat(range(3000), 3)
    labels[-3:] = 2998
    audit = sbmcert.audit(graph, labels, model="cpm", resolution=0.5)
    assert [row.label for row in audit.clusters if row.splittable is not False] == [2998]
    lines = str(audit).splitlines()
    assert len(lines) < 40
    assert lines[3].startswith("2998")
    assert "and 2,974 more clusters" in str(audit)


def test_out_of_time_a_cluster_is_unknown():
    audit = sbmcert.audit(nx.ring_of_cliques(3, 30), np.repeat(range(3), 30), time_limit=1e-9)
    assert [row.splittable for row in audit.clusters] == [None] * 3
    assert (audit.stopped, audit.decided_share) == ("time limit", 0)


def test_a_cluster_that_ran_out_of_time_gets_another_turn(monkeypatch):
    monkeypatch.setattr(search, "_FIRST_SHARE", 1e-9)
    graph = nx.disjoint_union_all([nx.cycle_graph(30)] * 30)
    audit = sbmcert.audit(graph, np.repeat(range(30), 30))
    assert (audit.decided_share, audit.stopped) == (1, None)


@pytest.mark.parametrize("threads", [1, 2])
def test_an_interrupt_delivers_what_is_decided(monkeypatch, threads):
    climb, turns = search.SplitSearch._climb, itertools.count()

    def interrupted(self, cluster, incumbent, seconds):
        climb(self, cluster, incumbent, seconds)
        if next(turns) == 2:
            signal.raise_signal(signal.SIGINT)
        # A thread could otherwise finish them all before the main one has looked.
        while threads > 1 and cluster > 4 and self._effort.remaining:
            time.sleep(0.01)

    monkeypatch.setattr(search.SplitSearch, "_climb", interrupted)
    monkeypatch.setattr("sbmcert.search.effort._WORTH_KEEPING", 0)
    audit = sbmcert.audit(nx.ring_of_cliques(9, 25), np.repeat(range(9), 25), threads=threads)
    assert audit.stopped == "interrupted"
    assert {row.splittable for row in audit.clusters} == {False, None}


def test_the_command_writes_json_a_table_and_labels(tmp_path, capsys):
    names = ["=1+1", 'a "b", c', "<Zoë>", "<Zoë>", "-1"]
    edges, labels, table, better = (tmp_path / f"{name}.csv" for name in "eltb")
    nx.write_edgelist(nx.ring_of_cliques(5, 4), edges, delimiter=",", data=False)
    with labels.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "label"), *((v, names[v // 4]) for v in range(20))])
    arguments = ["audit", edges, labels, "-o", table, "--save-better", better, "--json"]
    assert main(list(map(str, arguments))) == 0
    rows = json.loads(capsys.readouterr().out)["clusters"]
    assert {str(row["label"]): (row["size"], row["splittable"]) for row in rows} == {
        name: (4 * names.count(name), names.count(name) > 1) for name in names
    }
    with table.open(newline="", encoding="utf-8") as file:
        written = {row["label"]: row["splittable"] for row in csv.DictReader(file)}
    assert written == {"'=1+1": "false", names[1]: "false", "<Zoë>": "true", "-1": "false"}
    assert sbmcert.certify(edges, better, model="modularity").verdict == "optimal"
    assert "&lt;Zoë&gt;" in sbmcert.audit(edges, labels)._repr_html_()
    assert main(["audit", str(edges), str(labels), "-o", str(labels)]) == 2


def test_the_data_frame_keeps_whole_numbers_beside_blanks():
    graph = nx.disjoint_union(nx.barbell_graph(4, 0), nx.empty_graph(1))
    audit = sbmcert.audit(graph, [2**60 + 1] * 4 + [7] * 4 + [9])
    frame = audit.to_frame().set_index("label")
    assert frame["nearest"].to_dict() == {7: 2**60 + 1, 9: None, 2**60 + 1: 7}
    assert frame.loc[9, "max_resolution"] == math.inf
    assert not frame["splittable"].any()
    assert json.dumps(audit.to_dict(), allow_nan=False)
