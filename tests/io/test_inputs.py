"""Files that were once misread or refused, and others of their kinds."""

import bz2
import lzma
import zipfile
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from graph_contents import edges, edges_of, ids_of, loops_of
from scipy import sparse

from sbmcert import InputError, as_graph, read_graph
from sbmcert.io import as_graph_of_format_1, as_partition

INPUTS = Path(__file__).parent / "inputs"
PAIRS = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5)]
FROM_ONE, TAGS = range(1, 7), ["#ai", "data", "python", "#art", "paint", "ink"]
SIDES = dict(zip(FROM_ONE, [0, 0, 0, 1, 1, 1], strict=True))


def triangles(names):
    return edges(*((names[i], names[j]) for i, j in PAIRS))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, triangles("abcdef")) for name in (
            "blank_before_edges.net", "blank_in_edges.net", "infomap.net", "two_sections.net",
            "time_marks.net", "pandas_01_header.csv", "net.sif", "matrix_named.csv",
        )),
        *((name, triangles(FROM_ONE)) for name in (
            "edges.csv", "suid.graphml", "dup.graphml", "padded.txt.xz", "dimacs.col",
            "edges.parquet",
        )),
        ("matrix.csv", triangles(range(6))),
        ("graph.gexf", triangles(range(6))),
        ("hashtags.csv", triangles(TAGS)),
        ("nested.graphml", edges("ab", "bc", "cd")),
        ("key_for_all.graphml", edges(("a", "b", 5))),
        ("some_weights.graphml", triangles(FROM_ONE) | edges((3, 4, 9))),
        ("mixed_weights.graphml", edges(("a", "b", 2), ("b", "c", 0.5), ("c", "d", 3))),
    ],
)  # fmt: skip
def test_a_graph_file_is_read_whole(name, expected):
    assert edges_of(read_graph(INPUTS / name)) == expected


def graphml(body, keys=""):
    nodes = '<node id="a"/><node id="b"/>'
    return f'<graphml>{keys}<graph edgedefault="undirected">{nodes}{body}</graph></graphml>'


EDGE = '<edge source="a" target="b"/>'
WEIGHED = '<edge source="a" target="b"><data key="w">{}</data></edge>'
KEY = '<key id="w" for="edge" attr.name="{}" attr.type="double">{}</key>'
GML = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 {} ] ]\n"
XZ, BZ2 = (pack(b"1 2\n") for pack in (lzma.compress, bz2.compress))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (INPUTS / "unknown_section.net", r"line 4: .*'\*Foo'"),
        (INPUTS / "two_networks.paj", "line 18: a second network"),
        (INPUTS / "no_size.mtx", "line 3: the size line.* is missing"),
        ("%%MatrixMarket matrix coordinate real general\n2 1 5\n", "the size line is missing"),
        ("*Vertices 3\n*Edges\n1 2\n\n2 3\nthe end\n", "not valid Pajek"),
        ("*Vertices 3\n\n*Edges\n1 2\n*Edges\n\n2 3 x\n", "line [78]"),
        ("*Vertices 3\n*Matrix\n0 1 0\n", "line 2: .*9 entries"),
        (GML.format("") * 2, "more than one graph"),
        (GML.format("weight NAN"), "not a number"),
        (graphml(f"{EDGE}</graph><graph><node id='c'/>"), "more than one graph"),
        (graphml('<hyperedge><endpoint node="a"/></hyperedge>'), "hyperedge"),
        (graphml(WEIGHED.format("NaN"), KEY.format("weight", "")), "not a number"),
        (graphml(WEIGHED.format("heavy"), KEY.format("weight", "")), "not a number"),
        ("p edge 3 2\ne 1 2\n", "declares 3 vertices and 2 edges"),
        ("p edge 3 1\nn 1 5\ne 1 2\n", "line 2: .*neither"),
        (XZ + XZ[:30] + b"??" + XZ[32:], "cannot read"),
        (XZ + XZ[:-9], "cannot read"),
        (XZ + b"3 4\n" * 9, "cannot read"),
        (BZ2 + BZ2[:4] + b"??" + BZ2[6:], "cannot read"),
        (b"PAR1\x15 broken", "not valid Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save the sheet as CSV"),
    ],
)
def test_what_cannot_be_read_whole_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        read_graph(content if isinstance(content, Path) else write(content))


def test_a_workbook_is_refused_as_a_graph_and_as_labels(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    for inputs in ((path, [0]), (INPUTS / "edges.csv", path)):
        with pytest.raises(InputError, match="save the sheet as CSV"):
            as_partition(*inputs)


AB = edges("ab")
ABC = edges("ab", "bc")
PATH = edges((1, 2), (2, 3))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("*Vertices\n1 a\n2 b\n*Edges\n1 2\n", AB),
        ('*Vertices 2\r1 "a" 0.5\r2 "b" 0.5\r# links\r*Links 1\r1 2 1 [2-3]\r', AB),
        ("*Vertices 3\n*Edges\n1 2\n# note\n2 3 4\n", edges((1, 2), (2, 3, 4))),
        ("*Vertices 3\n*Edgeslist\n1 2\n\n3 2\n*Arcs\n", PATH),
        (graphml(EDGE, KEY.format("weight", "<default>4</default>")), edges(("a", "b", 4))),
        (graphml(WEIGHED.replace('"w"', '"weight"').format(4)), edges(("a", "b", 4))),
        (graphml(EDGE + '<edge source="b" target="c"/>'), ABC),
        ("p col 3 2\r\nc note\r\ne 1 2\r\ne 2 1\r\ne 2 3\r\ne 3 2\r\n", PATH),
        ("%%MatrixMarket matrix coordinate unsigned-integer general\n3 3 2\n2 1 1\n3 2 1\n", PATH),
        ("sep=,\na,b\nb,c\n", ABC),
        ("sep=;\na;b,c\nb,c;d\n", edges(("a", "b,c"), ("b,c", "d"))),
        ("My small network\na,b\nb,c\n", ABC),
        ("Friends,\n,\na,b\nb,c\n", ABC),
        ("My small network\na b\nb c\n", ABC),
        ("0\t1\t2\na\tb\t1\nb\tc\t1\n", ABC),
        ("0 1 2 3\n1 0 0 0\n2 0 0 0\n3 0 0 0\n", edges((0, 1), (0, 2, 2), (0, 3, 3))),
        ("Source,Target,Note\n#a,b,\nb,c,x\n", edges(("#a", "b"), "bc")),
        ("0,1\n1,2\n", edges((0, 1), (1, 2))),
        ("#source target\na b\nb c\n", ABC),
        ("# my network\na b\nb c\n", ABC),
        ("#FromNodeId ToNodeId\n1 2\n#3 4\n2 3\n", PATH),
        ("#made,today\nSource,Target\na,b\n# so, too\n#end\nb,c\n", ABC),
        ("Source,Target\n#a,#b\n%c,#b\n", edges(("#a", "#b"), ("%c", "#b"))),
        ("a;b;c;d\n0;1,5;0;0\n1,5;0;0;0\n0;0;0;0\n0;0;0;0\n", edges(("a", "b", 1.5))),
        ('"b" "a" "c"\n"b" 0 1 1\n"a" 1 0 0\n"c" 1 0 0\n', ABC),
        ("from,to,weight,time\n1,2,1,5\n2,3,1,6\n2,1,1,7\n3,2,1,8\n", PATH),
        (XZ + bytes(8) + lzma.compress(b"2 3\n") + bytes(4), PATH),
        (BZ2 + bz2.compress(b"2 3\n"), PATH),
    ],
)  # fmt: skip
def test_an_ordinary_file_is_read(write, content, expected):
    assert edges_of(read_graph(write(content))) == expected


RELATED = "a pp b\nb pd c\n"
STRENGTH = graphml(WEIGHED.format(3), KEY.format("strength", ""))
COUNTED = "Source,Target,Kind,Count\na,b,x,3\n"
TRIANGLE = "0 1 1\n1 0 1\n1 1 0\n"
LOPSIDED = "0 1 0 0\n0 0 1 0\n0 0 0 0\n0 0 0 0\n"
UNTAGGED = [name.replace("#art", "art") for name in TAGS]


@pytest.mark.parametrize(
    ("content", "advice", "options", "expected"),
    [
        (INPUTS / "hashtags_first.txt", "line 1: .*--comments none",
         {"comments": "none"}, triangles(UNTAGGED)),
        ("a b\n#c d\nb c\n", "line 2: .*--comments '#%'", {"comments": "#%"}, ABC),
        ("#a #b\n", "--comments none", {"comments": "none"}, edges(("#a", "#b"))),
        ("% c\n#a b\nb c\n", "line 2: .*--comments", {"comments": "%"}, edges(("#a", "b"), "bc")),
        (RELATED, "--columns 1,3", {"columns": "1,3"}, ABC),
        ("one how other\n" + RELATED, "--columns 1,3", {"columns": "1,3", "header": "yes"}, ABC),
        ("a x red\nb x blue\n", "--columns 1,2", {"columns": "1,2"}, edges("ax", "bx")),
        (STRENGTH, "'strength'.*--weight", {"weight": "strength"}, edges(("a", "b", 3))),
        (STRENGTH, "--unweighted", {"unweighted": True}, AB),
        (COUNTED, "'Count'.*--weight", {"weight": "Count"}, edges(("a", "b", 3))),
        (TRIANGLE, "--format matrix", {"format": "matrix"}, edges((0, 1), (0, 2), (1, 2))),
        (LOPSIDED, "--format matrix", {"format": "matrix"}, edges((0, 1), (1, 2))),
        (",0,1,2\n0,1,2,1\n1,2,3,1\n2,3,2,1\n", "--columns 2,3,4", {"columns": "2,3,4"}, PATH),
        ("1 2 1\n2 1 3\n", "--directed", {"directed": True}, edges((1, 2, 4))),
    ],
)  # fmt: skip
def test_following_the_advice_gives_the_right_graph(write, content, advice, options, expected):
    path = content if isinstance(content, Path) else write(content)
    with pytest.raises(InputError, match=advice):
        read_graph(path)
    assert edges_of(read_graph(path, **options)) == expected


def test_a_relation_is_no_vertex_even_without_weights(write):
    with pytest.raises(InputError, match="--columns 1,3"):
        read_graph(write(RELATED), unweighted=True)
    graph = read_graph(write("a\tis by\tb c\td\nalone\n", "a.sif"))
    assert (graph.n, edges_of(graph)) == (4, edges(("a", "b c"), "ad"))


def test_hashtags_far_into_a_file_are_rows_or_are_asked_about(write):
    rows = "".join(f"a{k},b{k}\n" for k in range(9000)) + "#tag,a1\n"
    assert read_graph(write("Source,Target\n" + rows)).m == 9001
    with pytest.raises(InputError, match=r"line 9001: .*--comments"):
        read_graph(write(rows))


@pytest.mark.parametrize("n", [4, 150])
@pytest.mark.parametrize("form", [{}, {"index": False}, {"index": False, "header": False}])
def test_a_matrix_as_pandas_saves_it(tmp_path, n, form):
    matrix = np.random.default_rng(0).random((n, n))
    pd.DataFrame(matrix := matrix + matrix.T).to_csv(tmp_path / "a.csv", **form)
    graph = read_graph(tmp_path / "a.csv")
    assert np.array_equal(graph.to_scipy().toarray() + np.diag(graph.loops), matrix)


def test_the_warnings_of_a_parser_are_reported(write):
    graph = read_graph(write(GML.format("graphics [ width 2 ]")))
    assert "Composite edge attribute 'graphics' ignored" in graph.notes[1]


def test_a_pajek_project_gives_its_partition_as_an_attribute(write):
    path = write("*Network n\n*Vertices 2\n*Edges\n1 2\n\n*Partition sides\n*Vertices 2\n4\n5\n")
    assert as_partition(path, "sides").labels == {1: 4, 2: 5}


def test_a_matrix_means_what_it_does_to_scipy(tmp_path, write):
    matrix = nx.to_scipy_sparse_array(nx.Graph(PAIRS))
    scipy.io.mmwrite(path := tmp_path / "a.mtx", matrix, symmetry="general")
    assert edges_of(read_graph(path, duplicates="sum")) == triangles(FROM_ONE)
    path = write("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 2 1\n1 2 2\n2 1 3\n")
    assert np.array_equal(read_graph(path).to_scipy().toarray(), scipy.io.mmread(path).toarray())
    repeats = sparse.coo_array(([True] * 4, ([0, 0, 1, 1], [1, 1, 0, 0])))
    assert np.array_equal(as_graph(repeats).to_scipy().toarray(), repeats.toarray())


def test_a_matrix_that_is_symmetric_but_for_rounding_is_symmetric():
    matrix = np.load(INPUTS / "corr.npy")
    assert not np.array_equal(matrix, matrix.T)
    for options in ({}, {"duplicates": "sum"}):
        found = read_graph(INPUTS / "corr.npy", **options).to_scipy().toarray()
        assert np.array_equal(np.triu(found), np.triu(matrix, 1))
    for weights in ((0.5, 0.5000001), (2**52, 2**52 + 1)):
        with pytest.raises(InputError, match="--duplicates"):
            as_graph(np.array([[0, weights[0]], [weights[1], 0]]))


@pytest.mark.parametrize(
    "labels",
    [
        INPUTS / "gephi_nodes.csv",
        INPUTS / "groups.cmty",
        "3 1 2\n6 5 4\n",
        ",node,Label,timeset,side\n"
        + "".join(f"{k},{k},n{k},,{side}\n" for k, side in SIDES.items()),
        pd.read_csv(INPUTS / "gephi_nodes.csv"),
    ],
)
def test_the_clusters_are_found_in_a_table_of_labels(write, labels):
    given = write(labels) if isinstance(labels, str) else labels
    assert as_partition(INPUTS / "edges.csv", given).labels == SIDES


def test_the_column_of_labels_is_named_or_asked_for(write, tmp_path):
    graph, table = INPUTS / "edges.csv", pd.read_csv(INPUTS / "gephi_nodes.csv")
    assert (
        "labels in column 'party'" in as_partition(graph, INPUTS / "gephi_nodes.csv").graph.notes[1]
    )
    table.to_parquet(tmp_path / "a.parquet")
    assert as_partition(graph, tmp_path / "a.parquet").labels == SIDES
    path = write(table.assign(modularity_class=[0, 1] * 3).to_csv(index=False))
    with pytest.raises(InputError, match=r"'party', 'modularity_class'.*--label-columns 1,3"):
        as_partition(graph, path)
    assert as_partition(graph, path, label_columns="1,3").labels == SIDES


def test_communities_may_not_overlap(write):
    with pytest.raises(InputError, match=r"line 2: 3 is also on line 1.*overlap"):
        as_partition(INPUTS / "edges.csv", write("1 2 3\n3 4 5 6\n", "a.cmty.txt"))


def test_what_savetxt_writes_is_joined(tmp_path):
    partition = as_partition(INPUTS / "savetxt_edges.txt", INPUTS / "savetxt_labels.txt")
    assert partition.codes.tolist() == list(SIDES.values())
    np.savetxt(graph := tmp_path / "edges.txt", [(k, k + 1) for k in range(11)])
    np.savetxt(column := tmp_path / "column.txt", [k // 6 for k in range(12)])
    for labels in (column, {k: k // 6 for k in range(12)}):
        found = as_partition(graph, labels).labels
        assert {float(k): float(v) for k, v in found.items()} == {k: k // 6 for k in range(12)}


@pytest.mark.parametrize("suffix", ["gml", "graphml"])
def test_an_igraph_clustering_is_joined_to_its_file_by_id(write, suffix):
    order = [3, 0, 4, 1, 5, 2]
    forms = {
        "gml": ("graph [ {} ]", "node [ id {} ] ", "edge [ source {} target {} ] "),
        "graphml": (
            '<graphml><graph edgedefault="undirected">{}</graph></graphml>',
            '<node id="{}"/>',
            '<edge source="{}" target="{}"/>',
        ),
    }
    whole, node, edge = forms[suffix]
    body = "".join([*map(node.format, order), *(edge.format(*pair) for pair in PAIRS)])
    path = write(whole.format(body), f"a.{suffix}")
    clustering = igraph.VertexClustering(igraph.Graph.Read(str(path)), [k // 3 for k in order])
    assert as_partition(path, clustering).labels == {k: k // 3 for k in range(6)}
    with pytest.raises(InputError, match="order or their numbers"):
        as_partition(path, clustering.membership)


UNEVEN = nx.MultiDiGraph([(0, 1, {"weight": 0.1}), (1, 0, {"weight": 0.2}), (1, 1, {"weight": 4})])


@pytest.mark.parametrize(
    ("source", "options", "sizes", "total"),
    [
        (INPUTS / "blank_in_edges.net", {}, (6, 3), 3),
        (INPUTS / "suid.graphml", {}, (6, 7), 1540),
        (INPUTS / "nested.graphml", {}, (3, 1), 1),
        (INPUTS / "hashtags.csv", {}, (5, 3), 3),
        (INPUTS / "pandas_01_header.csv", {}, (8, 8), 8),
        (INPUTS / "net.sif", {"unweighted": True}, (6, 5), 5),
        (INPUTS / "padded.txt.xz", {}, (3, 3), 3),
        (INPUTS / "diag.qubo", {}, (3, 2), -3),
        (INPUTS / "graph.gexf", {}, (6, 7), 7),
        (UNEVEN, {"duplicates": "sum"}, (2, 1), 0.1 + 0.2),
        (as_graph(UNEVEN), {"duplicates": "max"}, (2, 1), 0.2),
        (np.array([[1, 2**53 + 1], [2**53 + 1, 0]]), {}, (2, 1), 2**53),
    ],
)
def test_a_certificate_of_format_1_gets_the_graph_that_it_was_made_for(
    source, options, sizes, total
):
    graph = as_graph_of_format_1(source, options)
    assert (len(ids_of(graph)), graph.m, sum(edges_of(graph).values())) == (*sizes, total)
    assert (loops_of(graph), graph.arcs) == ({}, None)
