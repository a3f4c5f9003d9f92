from itertools import product
from pathlib import Path

import dimod
import networkx as nx
import numpy as np
import pytest
from graph_contents import edges, edges_of, ids_of, loops_of
from scipy import sparse

from sbmcert import InputError, as_graph, read_graph
from sbmcert.io import as_partition, as_quadratic, quadratic_kind

Q = np.random.default_rng(0).integers(-9, 10, (4, 4))
TERMS = {("abcd"[i], "abcd"[j]): int(Q[i, j]) for i, j in product(range(4), repeat=2)}


def energies(quadratic):
    """For each assignment to the variables, in the order of their names."""
    graph, found = quadratic.graph, []
    assert graph.arcs is None
    for values in product((-1, 1) if quadratic.spins else (0, 1), repeat=graph.n):
        x = dict(zip(sorted(ids_of(graph)), values, strict=True))
        pairs = sum(weight * x[i] * x[j] for (i, j), weight in edges_of(graph).items())
        found.append(quadratic.offset + pairs + sum(w * x[i] for i, w in loops_of(graph).items()))
    return found


def dimod_energies(model):
    rows = list(product(sorted(model.vartype.value), repeat=len(model.variables)))
    return model.energies((rows, sorted(model.variables))).tolist()


@pytest.mark.parametrize("matrix", [Q, Q + Q.T, np.triu(Q)])
def test_a_qubo_is_the_quadratic_form_of_its_matrix(write, matrix):
    expected = [np.array(x) @ matrix @ x for x in product((0, 1), repeat=4)]
    entries = [(i, j, int(matrix[i, j])) for i, j in product(range(4), repeat=2)]
    sources = [matrix, matrix.tolist(), sparse.csr_array(matrix), sparse.csc_array(matrix), entries]
    sources.append({(i, j): weight for i, j, weight in entries})
    sources.append(write("".join(f"{i} {j} {weight}\n" for i, j, weight in entries)))
    for source in sources:
        assert quadratic_kind(source, {}) is None
        assert energies(as_quadratic(source, {}, spins=False)) == expected


def test_a_graph_gives_each_edge_once_and_its_loops_are_linear(write):
    network = nx.Graph([(1, 2, {"weight": 3}), (1, 1, {"weight": -2})])
    for source in (network, as_graph(network), write("2 2 1\n1 -2 2 3\n1 3\n", "a.graph")):
        assert energies(as_quadratic(source, {}, spins=True)) == [5, -1, -5, 1]


@pytest.mark.parametrize(("vartype", "kind"), [("BINARY", "qubo"), ("SPIN", "ising")])
def test_a_dimod_model_keeps_its_own_energies(vartype, kind):
    model = dimod.BQM.from_qubo(TERMS, offset=1.5).change_vartype(vartype, inplace=False)
    assert quadratic_kind(model, {}) == kind
    assert energies(as_quadratic(model, {}, spins=kind == "qubo")) == dimod_energies(model)
    with pytest.raises(InputError, match="qubo"):
        as_graph(model)


def test_fields_and_couplings_are_an_ising_model():
    couplings = Q - np.diag(np.diag(Q))
    named = {pair: weight for pair, weight in TERMS.items() if pair[0] != pair[1]}
    fields = dict(zip("abcd", [1, 0, -2, 3], strict=True))
    expected = dimod_energies(dimod.BQM.from_ising(fields, named))
    for source in [
        (fields, named),
        ([1, 0, -2, 3], couplings),
        ([1, 0, -2, 3], couplings.tolist()),
    ]:
        assert quadratic_kind(source, {}) == "ising"
        assert energies(as_quadratic(source, {}, spins=False)) == expected
    for source in [([1, 2], couplings), ([0] * 4, Q), ({}, TERMS), {"a": 1}]:
        with pytest.raises(InputError):
            as_quadratic(source, {}, spins=True)


def test_a_qubo_file_is_never_read_as_a_graph(write):
    path = Path(__file__).parent / "inputs/diag.qubo"
    for source in (path, write(path.read_text())):
        assert quadratic_kind(source, {}) == "qubo"
        assert energies(as_quadratic(source, {}, spins=True)) == [0, -1, 4, -2, -3, -4, 3, -3]
        with pytest.raises(InputError, match="--model qubo"):
            read_graph(source)
    with pytest.raises(InputError, match=r"line 2: .*5 terms.*4 rows"):
        as_quadratic(write(path.read_text().replace("1 2 -5", "")), {}, spins=False)


def test_biq_mac_lists_one_triangle_of_a_symmetric_matrix(write):
    path = write("3 2\n1 1 -5\n1 2 4\n", "a.sparse")
    graph = as_quadratic(path, {}, spins=False).graph
    assert quadratic_kind(path, {}) == "qubo"
    assert (ids_of(graph), edges_of(graph), loops_of(graph)) == (
        [1, 2, 3],
        edges((1, 2, 8)),
        {1: -5},
    )
    assert edges_of(read_graph(path, format="edges")) == edges((1, 2, 4))


@pytest.mark.parametrize("values", [(0, 1), (-1, 1)])
def test_an_assignment_is_joined_to_the_variables(values):
    graph = as_quadratic(TERMS, {}, spins=False).graph
    labels = dict(zip("dcba", values * 2, strict=True))
    assert as_partition(graph, labels).labels == labels
