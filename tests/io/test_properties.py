"""Seeded property tests: what is written reads back, and no bytes do worse than InputError."""

import csv
import io
from contextlib import suppress
from unittest import mock

import networkx as nx
import numpy as np
import pytest
from graph_contents import edges, edges_of, ids_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from sbmcert import InputError, _core, as_graph, read_graph
from sbmcert.io import as_partition, write_graph, write_labels
from sbmcert.io.dialect import Dialect
from sbmcert.io.ids import rank_texts

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=150,
    suppress_health_check=list(HealthCheck),
)
AWKWARD = st.text(" \t\r\n,;|\"#%{}'\\.-017aé\ufeff\0", min_size=1, max_size=5)
WORDS = st.sampled_from(["id", "label", "source", "target", "weight", "x", "graph", "outlier"])
NAMES = AWKWARD | WORDS | st.text(min_size=1, max_size=12) | st.integers(-3, 12).map(str)
CELLS = ["a", "a b", "é", "C#", '"x"', '" ""\n#"', "", " a", "a ", "#a", "\ufeffa", '"a', "a\tb"]
MARKS = st.sampled_from(" \t,;|")
WEIGHTS = st.floats(-1e100, 1e100).filter(bool)


@st.composite
def networks(draw):
    names = draw(st.lists(NAMES, min_size=2, max_size=8, unique=True))
    network = nx.empty_graph(names)
    weights = WEIGHTS if draw(st.booleans()) else st.just(1)
    for _ in range(draw(st.integers(1, 12))):
        network.add_edge(*draw(st.permutations(names))[:2], weight=draw(weights))
    return network


def as_text(graph):
    return {frozenset(map(str, pair)): weight for pair, weight in edges_of(graph).items()}


@seeded
@given(networks(), st.sampled_from([".txt", ".csv"]), st.data())
def test_what_we_write_reads_back(tmp_path, network, suffix, data):
    labels = {node: data.draw(NAMES) for node in network}
    partition = as_partition(network, labels)
    write_graph(graph_path := tmp_path / f"graph{suffix}", partition.graph)
    write_labels(label_path := tmp_path / f"labels{suffix}", partition)
    again = as_partition(graph_path, label_path)
    assert as_text(again.graph) == edges(*network.edges(data="weight"))
    assert {str(node): str(label) for node, label in again.labels.items()} == labels


@seeded
@given(
    networks(), st.sampled_from(" \t,;|"), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 40)
)
def test_what_the_csv_module_writes_reads_back_in_blocks_of_any_size(
    write, network, delimiter, ending, block
):
    rows = [(*edge,) for edge in network.edges(data="weight")]
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=delimiter, lineterminator=ending, quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writerows([("source", "target", "weight"), *rows])
    assert as_text(read_graph(path := write(text.getvalue()))) == edges(*rows)
    with (
        mock.patch("sbmcert.io.source.BLOCK_BYTES", block),
        mock.patch("sbmcert.io.source.FIRST_BLOCK_BYTES", 64),
        mock.patch("sbmcert.io.table.FIRST_BLOCK_BYTES", 64),
    ):
        assert as_text(read_graph(path, delimiter=delimiter)) == edges(*rows)


@seeded
@given(st.lists(NAMES | st.integers(-(2**64), 2**64).map(str), max_size=30))
def test_names_rank_as_python_sorts_them(texts):
    values = texts
    with suppress(ValueError):
        if all(str(int(text)) == text and -(2**63) <= int(text) < 2**63 for text in texts):
            values = list(map(int, texts))
    codes, names = rank_texts(texts)
    assert names.tolist() == sorted(set(values))
    assert names[codes].tolist() == values


@seeded
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), max_size=2), MARKS)
def test_text_that_passes_for_tidy_is_left_alone_by_tidying(rows, mark):
    text = "".join(mark.join(row) + "\n" for row in rows).encode()
    dialect = Dialect(mark, trims_ends=True)
    if dialect.is_tidy(text):
        assert dialect.tidy(text) == (text, [])


def test_large_quoted_files_take_the_short_cut_and_read_the_same(write):
    rows = [(f"Jon {k}", f'C# "{k + 1}",\n') for k in range(60_000)]
    csv.writer(text := io.StringIO()).writerows(rows)
    assert Dialect(",").is_tidy(text.getvalue().encode())
    assert edges_of(read_graph(write(text.getvalue()))) == edges(*rows)


@seeded
@given(st.text("a\r\n", max_size=9), st.integers(1, 200))
def test_lines_are_counted_as_python_splits_them(text, repeats):
    data = text.encode() * repeats
    assert _core.count_lines(data) == len((data + b".").splitlines()) - 1


def _samples():
    network = nx.Graph([("a", "b", {"weight": 2.5}), ("b", "c", {"weight": 1.0})])
    yield b'Title\nsource,target,weight\n"a",b,1.5\n# c\nb,c,2\n'
    yield b"4 2\n1 2 1\n2 3 -1\n"
    yield b"1;2;1,5\r\n2;3;2\r\n"
    yield b"id label\n0 a\n1 b\n2 a\n"
    yield b"%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 1\n2 3 4\n"
    yield b"%%MatrixMarket matrix array real symmetric\n2 2\n0\n1\n0\n"
    yield b"c x\np edge 3 2\ne 1 2\ne 2 3\n"
    yield b",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n"
    yield b"Source,Target,Type\n#a,b,Directed\nb,b,Undirected\n"
    yield b"*Vertices 2\n*Matrix\n0 1\n1 0\n*Arcslist\n1 2\n*Partition p\n*Vertices 2\n1\n2\n"
    yield b'# isolated vertices: ["x"]\n0 1 2\n'
    yield b"3 2 11\n1 2 5\n1 1 5 3 2\n1 2 2\n"
    for writer in (nx.write_gml, nx.write_graphml, nx.write_pajek, nx.write_gexf):
        writer(network, buffer := io.BytesIO())
        yield buffer.getvalue()
    sparse.save_npz(buffer := io.BytesIO(), nx.to_scipy_sparse_array(network), compressed=False)
    yield buffer.getvalue()
    np.save(buffer := io.BytesIO(), nx.to_numpy_array(network))
    yield buffer.getvalue()


SAMPLES = list(_samples())
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 6), AWKWARD.map(str.encode) | st.binary(max_size=2)),
    max_size=3,
)


@pytest.mark.parametrize("sample", range(len(SAMPLES)))
@settings(seeded, max_examples=60)
@given(edits=EDITS)
def test_a_damaged_file_is_read_or_refused_in_one_line(write, sample, edits):
    content = bytearray(SAMPLES[sample])
    for place, length, replacement in edits:
        start = int(place * len(content))
        content[start : start + length] = replacement
    path = write(bytes(content), "a.graph" if SAMPLES[sample].startswith(b"3 2 11") else "a.txt")
    for read in (read_graph, lambda labels: as_partition(as_graph(np.eye(3)), labels).graph):
        try:
            graph = read(path)
        except InputError as error:
            said = str(error)
        else:
            said = "".join(graph.notes)
            assert len(set(ids_of(graph))) == graph.n
        assert said.isprintable()


@seeded
@given(
    st.lists(st.integers(-1, 6), min_size=4, max_size=4), st.lists(st.integers(-1, 3), max_size=6)
)
def test_any_compressed_rows_are_read_as_scipy_would_or_refused(offsets, columns):
    matrix = sparse.csr_array((3, 3))
    matrix.indptr, matrix.indices = np.int32([0, *offsets[1:]]), np.int32(columns)
    matrix.data = np.ones(len(columns))
    with suppress(InputError):
        found = as_graph(matrix, duplicates="max").to_scipy().toarray()
        expected = matrix.toarray() * (1 - np.eye(3))
        assert np.array_equal(found, np.maximum(expected, expected.T))
