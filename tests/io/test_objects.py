import copy
import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from graph_contents import arcs_of, edges, edges_of, ids_of
from scipy import sparse

from sbmcert import InputError, as_graph

MATRIX = np.array([[0, 2, 0, 0], [2, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]])
ROWS = [("c", "a", 2.0), ("a", "b", -1.0)]
COLUMNS = {"Weight": [2.0, -1.0], "source": ["c", "a"], "target": ["a", "b"]}


def dense(source, **options):
    return as_graph(source, **options).to_scipy().toarray()


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "i4", "i8", "u8", "f4", "f8", "g"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_sparse_matrices_of_any_layout_and_type(dtype, layout):
    values = MATRIX.astype(dtype)
    for kind in (sparse.csr_array, sparse.csr_matrix):
        assert np.array_equal(dense(kind(values).asformat(layout)), values)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i4", "f2", "f8", "O"])
def test_dense_matrices_of_any_type(dtype):
    values = MATRIX.astype(dtype)
    for source in (values, np.asfortranarray(values), values.tolist()):
        graph = as_graph(source)
        assert np.array_equal(graph.to_scipy().toarray(), values)
        assert (graph.ids, graph.notes) == (None, ())


def test_an_untidy_matrix_means_what_scipy_says_and_is_not_modified():
    arrays = np.int8([100, 5, 100, 0, 100, 100]), [1, 0, 1, 2, 0, 0], [0, 4, 6, 6]
    matrix = sparse.csr_array(arrays, shape=(3, 3))
    before = copy.deepcopy(matrix)
    graph = as_graph(matrix)
    assert (edges_of(graph), graph.notes) == (edges((0, 1, 200)), ("1 self-loop",))
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(matrix, part), getattr(before, part))


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array, sparse.csc_array])
def test_an_asymmetric_matrix_is_half_of_a_graph_or_is_asked_about(layout):
    assert np.array_equal(dense(layout(np.triu(MATRIX))), MATRIX)
    directed = layout(np.array([[0, 1], [3, 0]]))
    with pytest.raises(InputError, match=r"--duplicates.*--directed"):
        as_graph(directed)
    one_way = as_graph(layout(np.array([[0, 1, 0], [0, 0, 1], [1, 0, 0]])))
    assert (one_way.m, one_way.arcs) == (3, None)
    assert "see --directed" in one_way.notes[0]
    assert dense(directed, duplicates="sum")[0, 1] == 4
    assert dense(directed, unweighted=True)[0, 1] == 1
    assert arcs_of(as_graph(directed, directed=True)) == {(0, 1): 1, (1, 0): 3}


@pytest.mark.parametrize(
    ("layout", "part", "values"),
    [
        ("csr", "indices", [1, 0, 2, 99]),
        ("csr", "indices", [1, 0, 2, -1]),
        ("csr", "indices", [1, 0]),
        ("csr", "indptr", [0, 3, 1, 4, 4]),
        ("csr", "indptr", [0, 99, 0, 0, 0]),
        ("csr", "indptr", [0, 1, 3, 4, 99]),
        ("csr", "indptr", [0, 1, 3, 4]),
        ("csc", "indptr", []),
        ("csr", "data", [1]),
        ("coo", "row", [0, 1, 1, 99]),
        ("bsr", "indices", [99]),
        ("dia", "offsets", [1]),
    ],
)
def test_a_malformed_matrix_is_refused(layout, part, values):
    matrix = sparse.csr_array(MATRIX).asformat(layout)
    setattr(matrix, part, np.array(values, dtype=np.int32))
    with pytest.raises(InputError, match="malformed"):
        as_graph(matrix)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.ones((5, 2)), "format='edges'"),
        (np.ones(4), "square"),
        (sparse.csr_array((2, 5)), "square"),
        (np.zeros((0, 0)), "no vertices"),
        (nx.Graph(), "no vertices"),
        (MATRIX * 1j, "real numbers"),
        (sparse.csr_array(MATRIX * 1j), "real numbers"),
        (np.where(MATRIX == 1, np.nan, MATRIX), "between 1 and 2 is not a number"),
        (sparse.csr_array(MATRIX * 1e200), "beyond"),
        ([[0, 1], [1]], "different lengths"),
        ([(0, 1), (1, 2)], "edges or a matrix"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), "not a number"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "missing at position 1"),
        (pl.DataFrame({"source": [1, None], "target": [2, 3]}), "missing at position 1"),
        (pl.DataFrame({"a": [1], "b": [2], "weight": [None]}), "not a number"),
        (pd.DataFrame({"source": [1, 2], "target": ["2", "3"]}), "as a number and as text"),
        (pd.DataFrame([[1, 2, 3, 4]]), "--columns"),
        (pd.DataFrame({"a": [1], "b": [2], "c": [1407470400]}), "timestamps"),
        (sparse.coo_array((10**12, 10**12)), "too many"),
        (3, "cannot take a graph"),
    ],
)
def test_bad_objects_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        as_graph(source)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_edge_tables(table):
    graph = as_graph(table(COLUMNS))
    assert (ids_of(graph), edges_of(graph)) == (["a", "b", "c"], edges(*ROWS))
    numbers = table({"x": [10**12, 5], "y": [5, -3], "cost": [4, 5], "size": [1, 1]})
    assert edges_of(as_graph(numbers, columns=["x", "y", "cost"])) == edges(
        (10**12, 5, 4), (5, -3, 5)
    )


def test_rows_of_edges_and_adjacency_tables():
    assert edges_of(as_graph(ROWS)) == edges(*ROWS)
    assert edges_of(as_graph(np.array([[7, 8, 0.5]]), format="edges")) == edges((7, 8, 0.5))
    table = pd.DataFrame(MATRIX, index=list("wxyz"), columns=list("wxyz"))[list("zxwy")]
    assert edges_of(as_graph(table)) == edges(("w", "x", 2), ("x", "y", 1))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_graphs_keep_their_nodes(kind):
    network = kind()
    network.add_nodes_from([(0, 1), "alone"])
    network.add_weighted_edges_from([*ROWS, ("a", "c", 2), ("b", "b", 1)])
    network.add_edge((0, 1), 7)
    before = pickle.dumps(nx.to_dict_of_dicts(network))
    graph = as_graph(network, undirected=True)
    assert (ids_of(graph), edges_of(graph)) == (list(network), edges(*ROWS, ((0, 1), 7)))
    assert edges_of(as_graph(network.subgraph("ab"))) == edges(ROWS[1])
    assert pickle.dumps(nx.to_dict_of_dicts(network)) == before


def test_networkx_agrees_with_its_own_matrix():
    network = nx.gnm_random_graph(300, 3000, seed=1)
    for k, (_, _, data) in enumerate(network.edges(data=True)):
        data["sign"] = np.float32(k % 7 - 3)
    assert np.array_equal(dense(network), nx.to_numpy_array(network))
    assert np.array_equal(dense(network, weight="sign"), nx.to_numpy_array(network, weight="sign"))
    assert "'sign'" in as_graph(network).notes[0]
    with pytest.raises(InputError, match=r"no edge has 'Sign'.*'sign'"):
        as_graph(network, weight="Sign")


def test_weights_can_be_ignored():
    network = nx.from_numpy_array(MATRIX)
    assert np.array_equal(dense(network, weight=None), MATRIX != 0)
    assert np.array_equal(dense(as_graph(network), unweighted=True), MATRIX != 0)
    assert np.array_equal(dense(sparse.csr_array(MATRIX), unweighted=True), MATRIX != 0)


def test_igraph_graphs_go_by_name_if_they_have_names():
    graph = as_graph(igraph.Graph.TupleList(ROWS, weights=True))
    assert (ids_of(graph), edges_of(graph)) == (["c", "a", "b"], edges(*ROWS))
    graph = as_graph(igraph.Graph([(0, 1), (1, 0)], n=3, directed=True))
    assert (graph.ids, graph.n, edges_of(graph)) == (None, 3, edges((0, 1, 2)))
