"""No whole weight is rounded, and decimals add up as they do on paper."""

from fractions import Fraction

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from graph_contents import edges_of, loops_of
from scipy import sparse

from sbmcert import InputError, as_graph

GRAPHML = (
    '<graphml><key id="w" for="edge" attr.name="weight" attr.type="long"/><graph><node id="a"/>'
    '<node id="b"/><edge source="a" target="b"><data key="w">{}</data></edge></graph></graphml>'
)
FILES = {
    "a.txt": "a b {}\n",
    "a.csv": "source;target;weight\n1;2;{},0\n",
    "a.graph": "2 1 1\n2 {0}\n1 {0}\n",
    "a.mtx": "%%MatrixMarket matrix coordinate integer symmetric\n2 2 1\n2 1 {}\n",
    "b.mtx": "%%MatrixMarket matrix array integer symmetric\n2 2\n0\n{}\n0\n",
    "a.gml": "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 weight {} ] ]",
    "a.net": "*Vertices 2\n*Edges\n1 2 {}\n",
    "a.graphml": GRAPHML,
}
OBJECTS = {
    "list": lambda w: [[0.0, w], [w, 0]],
    "rows": lambda w: [("a", "b", w)],
    "int64": lambda w: np.array([[0, w], [w, 0]]),
    "object": lambda w: np.array([[0, w], [w, 0]], dtype=object),
    "csr": lambda w: sparse.csr_array(np.array([[0, w], [w, 0]])),
    "uint64": lambda w: sparse.csr_array(np.array([[0, w], [w, 0]], dtype=np.uint64)),
    "coo": lambda w: sparse.coo_array(np.array([[0, w], [0, 0]])),
    "pandas": lambda w: pd.DataFrame({"source": [1], "target": [2], "weight": [w]}),
    "adjacency": lambda w: pd.DataFrame({"a": [0.0, 0.0], "b": [w, 0]}, index=["a", "b"]),
    "polars": lambda w: pl.DataFrame({"source": [1], "target": [2], "weight": [w]}),
    "networkx": lambda w: nx.Graph([(1, 2, {"weight": w})]),
    "igraph": lambda w: igraph.Graph([(0, 1)], edge_attrs={"weight": [w]}),
}


def only_weight(source, **options):
    (weight,) = edges_of(as_graph(source, **options)).values()
    return weight


@pytest.mark.parametrize("form", [*FILES, *OBJECTS])
def test_an_integer_that_no_double_holds_is_refused_with_advice_that_works(write, form):
    make = OBJECTS.get(form) or (lambda weight: write(FILES[form].format(weight), form))
    with pytest.raises(
        InputError, match=f"{2**62 + 1}.*round it, as to 4.61168601842739e.18.*--unweighted"
    ):
        as_graph(make(2**62 + 1))
    assert only_weight(make(2**62)) == 2**62
    assert only_weight(make(461168601842739 * 10**4)) == 4.61168601842739e18
    assert only_weight(make(2**62 + 1), unweighted=True) == 1


def multigraph(weights, ends=(0, 1)):
    return nx.MultiGraph([(*ends, {"weight": weight}) for weight in weights])


def test_a_large_round_number_stands_for_its_decimal():
    assert only_weight(multigraph([10**23])) == 1e23
    assert only_weight(multigraph([10**23, 2 * 10**23])) == 3e23
    assert only_weight(multigraph([2**63, 2**63])) == 2**64
    assert only_weight(multigraph([2**53, 1, 1])) == 2**53 + 2


@pytest.mark.parametrize("weights", [[2**53, 1], [-(2**60), -3], [1e23, 1], [1e90, 1]])
def test_a_sum_that_would_be_rounded_is_refused(weights):
    repeats = sparse.coo_array((np.array(weights, dtype=float), ([0, 0], [1, 1])), shape=(2, 2))
    for source in (multigraph(weights), multigraph(weights, (1, 1)), repeats):
        with pytest.raises(InputError, match=r"sum of the weights between [01] and 1 "):
            as_graph(source)


def test_sums_and_means_are_the_doubles_nearest_the_exact_ones():
    random = np.random.default_rng(0)
    for _ in range(300):
        count, size = random.integers(2, 6), 10 ** random.integers(1, 15)
        powers = random.integers(-40, 0) + random.integers(-8, 1, count)
        texts = [f"{random.integers(1, size) * random.choice([-1, 1])}e{power}" for power in powers]
        total, weights = sum(map(Fraction, texts)), list(map(float, texts))
        if total:
            assert only_weight(multigraph(weights)) == float(total)
            assert only_weight(multigraph(weights), duplicates="mean") == float(total / int(count))


def test_every_way_of_adding_is_exact(write):
    assert only_weight(write("a b 0.1\nb a 0.2\n"), duplicates="sum") == 0.3
    assert only_weight(nx.DiGraph([(0, 1, {"weight": 0.1}), (1, 0, {"weight": 0.2})])) == 0.3
    assert only_weight(sparse.coo_array(([0.1, 0.2], ([0, 0], [1, 1])), shape=(2, 2))) == 0.3
    assert loops_of(as_graph(multigraph([0.1, 0.2], (0, 0)))) == {0: 0.3}
    assert as_graph(multigraph([0.1, 0.2, -0.3])).m == 0
