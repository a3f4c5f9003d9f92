"""Loops, arcs, parallel edges and vertex weights, from every source that can have them."""

import copy
import pickle
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import igraph
import leidenalg
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
from graph_contents import arcs_of, edges, edges_of, ids_of, loops_of
from scipy import sparse

from sbmcert import InputError, as_graph, read_graph
from sbmcert.io import as_partition, leiden_settings, write_graph, write_labels

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
OLD_FILES = Path(__file__).parent / "written_by_0_1_0"


def random_network(kind, weighted=True):
    random = np.random.default_rng(5)
    network = nx.empty_graph(7, kind)
    for i, j, weight in random.integers([0, 0, 1], [6, 6, 5], size=(40, 3)).tolist():
        network.add_edge(i, j, **({"weight": weight} if weighted else {}))
    return network


def contents(graph):
    return sorted(ids_of(graph)), edges_of(graph), loops_of(graph), arcs_of(graph)


def expected(network, weight="weight"):
    pairs, loops, arcs = Counter(), Counter(), Counter()
    for i, j, value in network.edges(data=weight, default=1):
        if i == j:
            loops[i] += value
        else:
            pairs[frozenset((i, j))] += value
            arcs[i, j] += value
    return sorted(network), dict(pairs), dict(loops), dict(arcs) if network.is_directed() else None


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weighted", [False, True])
def test_every_edge_of_an_object_or_its_file_counts(tmp_path, kind, weighted):
    network = random_network(kind, weighted)
    sources = [network, igraph.Graph.from_networkx(network)]
    for writer in (nx.write_gml, nx.write_graphml, nx.write_gexf, nx.write_pajek):
        writer(network, path := tmp_path / writer.__name__)
        sources.append(path)
    for name in ("a.txt", "a.csv", "a.csv.gz"):
        write_graph(tmp_path / name, as_graph(network))
        assert contents(read_graph(tmp_path / name)) == expected(network)
    for source in sources:
        assert contents(as_graph(source)) == expected(network)
        assert contents(as_graph(source, unweighted=True)) == expected(network, "none")
        assert contents(as_graph(as_graph(source), unweighted=True)) == expected(network, "none")
        assert loops_of(as_graph(source, loops="drop")) == {}


@pytest.mark.parametrize("suffix", ["gml", "graphml", "net"])
@pytest.mark.parametrize("directed", [False, True])
def test_what_igraph_writes_keeps_its_parallel_edges(tmp_path, suffix, directed):
    network = igraph.Graph([(0, 1), (0, 1), (1, 0)], directed=directed)
    network.write(str(path := tmp_path / f"a.{suffix}"))
    graph = read_graph(path)
    assert (list(edges_of(graph).values()), graph.arcs is not None) == ([3], directed)


@pytest.mark.parametrize("kind", KINDS)
def test_options_override_what_an_input_declares(kind):
    network = random_network(kind, weighted=False)
    for source in (network, as_graph(network)):
        assert contents(as_graph(source, undirected=True)) == expected(nx.Graph(network))
        assert contents(as_graph(source, directed=True)) == expected(network.to_directed())
        simple = nx.DiGraph(network) if network.is_directed() else nx.Graph(network)
        assert contents(as_graph(source, duplicates="max")) == expected(simple)


ARCS = {(1, 2): 1, (2, 1): 1, (2, 3): 1}
ROWS = "1 2\n2 1\n2 3\n"


@pytest.mark.parametrize(
    ("text", "options", "weight", "arcs"),
    [
        (ROWS, {}, 1, None),
        (ROWS, {"directed": True}, 2, ARCS),
        ("% asym unweighted\n" + ROWS, {}, 2, ARCS),
        ("% asym unweighted\n" + ROWS, {"undirected": True}, 1, None),
        ("% sym unweighted\n" + ROWS, {}, 1, None),
        ("% sym positive\n" + ROWS, {}, 2, None),
        ("# Directed graph: a.txt\n" + ROWS, {}, 2, ARCS),
        ("# Directed graph: a.txt\n" + ROWS + "3 2\n", {}, 1, None),
        ("# Undirected graph: a.txt\n" + ROWS, {}, 1, None),
        ("Source,Target,Type\n1,2,Directed\n2,1,Directed\n2,3,directed\n", {}, 2, ARCS),
        ("Source,Target,Type\n1,2,Undirected\n2,3,Directed\n", {}, 2, ARCS),
        ("Source,Target,Type\n1,2,Undirected\n2,1,Undirected\n2,3,Undirected\n", {}, 1, None),
        ("Source,Target,Type\n1,2,friend\n2,1,foe\n2,3,friend\n", {}, 1, None),
        ("*Vertices 3\n*Edges\n1 2\n*Arcs\n2 3\n", {}, 2, ARCS),
        ("*Vertices 3\n*Edges\n1 2\n*Arcs\n2 3\n", {"undirected": True}, 1, None),
        ("*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n0 0 0\n", {}, 2, ARCS),
        ("*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n0 1 0\n", {}, 1, None),
        ("*Vertices 3\n*Arcslist\n1 2\n2 1 3\n", {}, 2, ARCS),
    ],
)
def test_a_file_is_directed_where_it_says_so(write, text, options, weight, arcs):
    sources = [path := write(text)]
    if text.startswith("Source"):
        sources += [pd.read_csv(path), pl.read_csv(path)]
    for source in sources:
        graph = as_graph(source, **options)
        assert (edges_of(graph), arcs_of(graph)) == (edges((1, 2, weight), (2, 3)), arcs)


def test_directed_takes_the_ends_of_an_undirected_gml_file_in_their_order(write):
    text = "graph [ directed 0 node [ id 1 ] node [ id 2 ] edge [ source 2 target 1 ] ]"
    assert arcs_of(read_graph(write(text), directed=True)) == {(2, 1): 1}


def test_a_diagonal_holds_loops_as_networkx_reads_it(tmp_path):
    network = random_network(nx.Graph)
    matrix = nx.to_numpy_array(network)
    assert expected(nx.from_numpy_array(matrix)) == expected(network)
    for source in (matrix, np.triu(matrix), sparse.csr_array(matrix), sparse.coo_array(matrix)):
        assert contents(as_graph(source)) == expected(network)
    arcs = nx.to_numpy_array(network := random_network(nx.DiGraph))
    for layout in (sparse.coo_array, np.array):
        scipy.io.mmwrite(tmp_path / "a.mtx", layout(arcs))
        shifted = nx.relabel_nodes(network, lambda node: node + 1)
        assert contents(read_graph(tmp_path / "a.mtx", directed=True)) == expected(shifted)


def test_a_loop_that_is_listed_again_is_merged_like_an_edge(write):
    assert loops_of(read_graph(write("1 1 2\n1 2 1\n1 1 2\n"))) == {1: 2}
    with pytest.raises(InputError, match=r"line 3: 1 and 1 .*line 1.*--duplicates"):
        read_graph(path := write("1 1 2\n1 2 1\n1 1 3\n"))
    assert loops_of(read_graph(path, duplicates="mean")) == {1: 2.5}


def test_vertices_from_the_labels_leave_loops_and_arcs_in_place(write):
    graph = write("% asym unweighted\n5 9\n9 9\n9 5\n9 5\n")
    partition = as_partition(graph, write("1 a\n5 a\n7 b\n9 b\n", "labels.txt"))
    assert contents(partition.graph) == (
        [1, 5, 7, 9],
        edges((5, 9, 3)),
        {9: 1},
        {(5, 9): 1, (9, 5): 2},
    )


@pytest.mark.parametrize("suffix", ["txt", "csv", "tsv.gz", "csv.xz"])
@pytest.mark.parametrize(("name", "weight"), [("plain", 1), ("weighted", 2.5)])
def test_the_isolated_vertices_that_the_first_release_wrote_have_no_loops(suffix, name, weight):
    ids = ["Jon Snow", "a", "alone", "b", "z"]
    triangle = edges(("z", "a", weight), "ab", "bz")
    assert contents(read_graph(OLD_FILES / f"{name}.{suffix}")) == (ids, triangle, {}, None)


def test_other_loops_under_the_same_header_count(write):
    assert contents(read_graph(OLD_FILES / "empty.txt")) == ([0, 1, 2], {}, {}, None)
    assert loops_of(read_graph(OLD_FILES / "plain.csv", loops="keep")) == {
        "Jon Snow": 1,
        "alone": 1,
    }
    for rows in ("1,2\n2,2\n", "3,3\n1,2\n", "1,2\n4,1\n3,3\n", "1,1\n1,2\n3,3\n"):
        assert loops_of(read_graph(write("source,target\n" + rows, "a.csv")))


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("loop", [[], [("c", "c")]])
def test_isolated_vertices_and_lone_loops_read_back(tmp_path, name, loop):
    network = nx.Graph([("a", "b"), *loop])
    network.add_nodes_from(["x\n]", "Zoë"])
    write_graph(tmp_path / name, as_graph(network))
    assert contents(read_graph(tmp_path / name)) == expected(network)


METIS = "3 2 010\n5 2\n1 1 3\n2 2\n"


def test_vertex_weights_come_from_metis_or_the_option(write):
    path = write(METIS, "a.graph")
    assert read_graph(path).vertex_weights.tolist() == [5, 1, 2]
    assert read_graph(path, vertex_weights="none").vertex_weights is None
    keyed, column = write("id,weight\n3,0.5\n1,4\n2,0\n", "w.csv"), write("4\n0\n0.5\n", "w.txt")
    for given in (keyed, str(column), [4, 0, 0.5], np.array([4, 0, 0.5]), {3: 0.5, 2: 0, 1: 4}):
        assert read_graph(path, vertex_weights=given).vertex_weights.tolist() == [4, 0, 0.5]
    network = nx.Graph([(2, 0), (0, 1)])
    nx.set_node_attributes(network, {0: 7, 1: 8, 2: 9}, "size")
    assert as_graph(network, vertex_weights="size").vertex_weights.tolist() == [9, 7, 8]
    assert as_graph(read_graph(path), unweighted=True, directed=True).vertex_weights[0] == 5


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, 2], "2 labels for 3"),
        ([1, -2, 3], "-2 is not"),
        ([1, "x", 3], "'x' is not"),
        ({1: 1, 2: 1}, "no label for 1 vertex"),
        ([1, 2, 2**53 + 1], "more digits"),
    ],
)
def test_bad_vertex_weights_are_refused(write, given, message):
    with pytest.raises(InputError, match=f"--vertex-weights.*{message}"):
        read_graph(write(METIS, "a.graph"), vertex_weights=given)


def test_no_vertex_weight_is_made_up_or_chosen(write):
    with pytest.raises(InputError, match="without a vertex weight"):
        as_partition(write(METIS, "a.graph"), {1: 0, 2: 0, 3: 1, 4: 1})
    with pytest.raises(InputError, match=r"line 1: .*2 weights.*--vertex-weights"):
        read_graph(path := write("2 1 010 2\n1 2 2\n3 4 1\n", "a.graph"))
    assert edges_of(read_graph(path, vertex_weights="none")) == edges((1, 2))


def test_a_metis_partition_file_has_one_column_in_the_order_of_the_ids(tmp_path):
    network = nx.Graph([(3, 1), (1, 2)])
    partition = as_partition(network, labels := {1: 2, 2: 0, 3: 1})
    for name, options in [("a.part.3", {}), ("a.part", {}), ("a.txt", {"one_column": True})]:
        write_labels(tmp_path / name, partition, **options)
        assert (tmp_path / name).read_text() == "2\n0\n1\n"
        assert as_partition(network, tmp_path / name).labels == labels
    named = as_partition(nx.Graph(["ab"]), [0, 1])
    write_labels(tmp_path / "a.part", named)
    assert (tmp_path / "a.part").read_text() == "a\t0\nb\t1\n"
    with pytest.raises(InputError, match="one column needs"):
        write_labels(tmp_path / "a.part", named, one_column=True)


@pytest.mark.parametrize(
    ("kind", "options", "settings"),
    [
        ("Modularity", {}, ("modularity", None)),
        ("RBConfiguration", {"resolution_parameter": 0.5}, ("modularity", 0.5)),
        ("CPM", {"resolution_parameter": 0.25}, ("cpm", 0.25)),
        ("RBER", {}, (None, 1)),
        ("Surprise", {}, (None, None)),
        ("Significance", {}, (None, None)),
    ],
)
def test_a_leiden_partition_names_its_objective(kind, options, settings):
    name = f"{kind}VertexPartition"
    assert leiden_settings(getattr(leidenalg, name)(igraph.Graph.Ring(4), **options)) == (
        name,
        *settings,
    )
    assert leiden_settings(igraph.VertexClustering(igraph.Graph.Ring(4))) is None


@pytest.mark.parametrize("kind", KINDS)
def test_a_leiden_partition_brings_its_own_weights_and_sizes(kind):
    network = random_network(kind)
    for k, (*_, data) in enumerate(network.edges(data=True)):
        data["other"] = k % 3 + 0.5
    ours = igraph.Graph.from_networkx(network)
    ours.vs["size"] = sizes = [1, 2.5, 3, 1, 1, 4, 2]
    members = [0, 0, 1, 1, 2, 2, 0]
    plain = leidenalg.ModularityVertexPartition(ours, members)
    weighted = leidenalg.CPMVertexPartition(ours, members, list(ours.es["other"]), "size")
    reordered = nx.empty_graph(range(6, -1, -1), kind)
    reordered.add_edges_from(network.edges(data=True))
    for source in (ours, reordered):
        assert contents(as_partition(source, plain).graph) == expected(network, "none")
        assert contents(as_partition(source, plain, weight="weight").graph) == expected(network)
        partition = as_partition(source, weighted)
        assert contents(partition.graph) == expected(network, "other")
        order = ids_of(partition.graph)
        assert partition.codes.tolist() == [members[k] for k in order]
        assert partition.graph.vertex_weights.tolist() == [sizes[k] for k in order]
    del ours.vs["size"]
    with pytest.raises(InputError, match="vertex_weights="):
        as_partition(ours, weighted)
    assert as_partition(ours, weighted, vertex_weights=sizes).graph.vertex_weights[1] == 2.5


def test_an_anndata_is_a_graph_and_its_columns_are_labels():
    matrix = sparse.csr_matrix(np.float32([[0, 0.1, 0], [0.1, 0, 1], [0, 1, 0]]))
    obs = pd.DataFrame({"leiden": pd.Categorical(list("100"))}, index=["TTG-1", "AAC-1", "CCA-1"])
    data = SimpleNamespace(
        obsp={"connectivities": matrix}, obs=obs, obs_names=obs.index, shape=(3, 9)
    )
    for labels in ("leiden", obs["leiden"].sort_index()):
        partition = as_partition(data, labels)
        assert partition.labels == {"TTG-1": "1", "AAC-1": "0", "CCA-1": "0"}
    assert edges_of(partition.graph)[frozenset(["TTG-1", "AAC-1"])] == float(np.float32(0.1))
    assert as_partition(matrix, obs["leiden"]).codes.tolist() == [1, 0, 0]
    with pytest.raises(InputError, match="order or their index"):
        as_partition(matrix, obs["leiden"].set_axis(["2", "0", "1"]))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
@pytest.mark.parametrize("kind", KINDS)
def test_graphs_and_partitions_can_be_copied(duplicate, kind):
    network = random_network(kind)
    nx.set_node_attributes(network, {node: "ab"[node % 2] for node in network}, "side")
    partition = as_partition(network.subgraph(range(7)), "side")
    again = duplicate(partition)
    assert (contents(again.graph), again.labels) == (expected(network), partition.labels)
    assert as_partition(duplicate(partition.graph), "side").labels == partition.labels
    assert duplicate(partition.graph.core).total_weight == partition.graph.core.total_weight
