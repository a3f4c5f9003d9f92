"""Saved certificates: a true one is confirmed, and no altered one is."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from brute_force import MODEL_NAMES, random_problem

import sbmcert

EFFORTS = [{"effort": "paper"}, {"effort": "dual"}, {"effort": "cuts"}, {"exhaustive": False}, {}]
FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.mark.parametrize("model", MODEL_NAMES)
@pytest.mark.parametrize(
    ("seed", "weights"), list(enumerate(["unit", "signed", "real", "decimal"]))
)
def test_every_model_and_rung_verifies_to_the_same_result(model, seed, weights, tmp_path):
    rng = np.random.default_rng(seed)
    matrix, options = random_problem(rng, model, 10, weights)
    best = sbmcert.recover(matrix, **options).labels
    for labels in (best, rng.permutation(best)):
        for effort in EFFORTS:
            saved = sbmcert.certify(
                matrix, labels, save_certificate=tmp_path / "c", **options, **effort
            )
            again = sbmcert.verify(matrix, tmp_path / "c")
            assert (again.verdict, again.unique, again.method) == (
                saved.verdict,
                saved.unique,
                saved.method,
            )
            assert (again.objective, again.best_objective) == (
                saved.objective,
                saved.best_objective,
            )
            assert again.upper_bound == pytest.approx(saved.upper_bound, rel=1e-5)
            assert list(again.labels) == list(labels)


@pytest.mark.parametrize(
    ("a", "time_limit"), [(9, 60), (5, 60), (2, 1)], ids=["closed form", "repair", "unfinished"]
)
def test_a_randomised_proof_verifies_with_fresh_starts(a, time_limit, tmp_path):
    graph = sbmcert.sample("bisection", n=2000, a=a, b=1, seed=1).graph
    saved = sbmcert.recover(
        graph, model="bisection", time_limit=time_limit, save_certificate=tmp_path / "c"
    )
    again = sbmcert.verify(graph, tmp_path / "c")
    assert again.verdict == saved.verdict
    assert again.upper_bound <= saved.upper_bound


def test_a_certificate_made_in_python_verifies_against_the_graph_as_a_file(tmp_path):
    graph = nx.relabel_nodes(nx.florentine_families_graph(), str.upper)
    saved = sbmcert.recover(
        graph, model="modularity", exhaustive=False, save_certificate=tmp_path / "c"
    )
    nx.write_edgelist(graph, tmp_path / "graph.txt", data=False)
    again = sbmcert.verify(tmp_path / "graph.txt", tmp_path / "c")
    assert (again.verdict, again.labels) == ("optimal", saved.labels)


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.npz")), ids=lambda path: path.stem)
def test_files_of_format_1_still_verify(path):
    assert sbmcert.verify(FORMAT_1 / "graph.txt", path).verdict == path.stem.split("-")[0]


class Editor:
    """The stored branch-and-bound proof, opened for editing."""

    def __init__(self, folder):
        self.path = folder / "edited.npz"
        with np.load(FORMAT_1 / "optimal-tree.npz") as archive:
            self.arrays = dict(archive)
        self.header = json.loads(self.arrays["header"].tobytes())
        nodes = self.header["nodes"]
        self.leaf = next(f"node{at}." for at, node in enumerate(nodes) if list(node) == ["dual"])

    def verify(self):
        self.arrays["header"] = np.frombuffer(json.dumps(self.header).encode(), np.uint8)
        np.savez(self.path, **self.arrays)
        return sbmcert.verify(FORMAT_1 / "graph.txt", self.path)


def scaled(name, factor):
    return lambda e: e.arrays.update({e.leaf + name: e.arrays[e.leaf + name] * factor})


def first_entry(name, value):
    return lambda e: e.arrays[e.leaf + name].flat.__setitem__(0, value)


EDITS = {
    "smaller diagonal": scaled("diagonal", 0.5),
    "no multipliers": scaled("multipliers", 0.0),
    "negative multiplier": first_entry("multipliers", -1e-9),
    "NaN": first_entry("diagonal", np.nan),
    "cut of no known kind": first_entry("kinds", 7),
    "cut without its decision": first_entry("kinds", 4),
    "cut off the graph": first_entry("vertices", 99),
    "short diagonal": lambda e: e.arrays.update({e.leaf + "diagonal": np.ones(2)}),
    "missing array": lambda e: e.arrays.pop(e.leaf + "diagonal"),
    "missing branch": lambda e: e.header["nodes"].pop(),
    "emptied leaves": lambda e: [node.clear() for node in e.header["nodes"] if "pair" not in node],
    "shared branch": lambda e: e.header["nodes"][0].update(branches=[1, 1]),
    "pair of one vertex": lambda e: e.header["nodes"][0].update(pair=[1, 1]),
    "no tree": lambda e: e.header.update(nodes=[]),
    "other labels": lambda e: e.arrays.update(labels=np.roll(e.arrays["labels"], 1)),
    "other model": lambda e: e.header["model"].update(resolution=1.5),
    "claims uniqueness": lambda e: e.header["claims"].update(unique=True),
    "merged names": lambda e: e.header.update(
        names=["x"] * 9 + list(range(e.arrays["labels"].max()))
    ),
    "id that is no text": lambda e: e.header["ids"].append(3),
    "repeated id": lambda e: e.header["ids"].insert(0, e.header["ids"][0]),
    "absurd scale": lambda e: e.arrays.update(
        {e.leaf + "scale": np.full(len(e.arrays[e.leaf + "diagonal"]), 1e-200)}
    ),
    "later version": lambda e: e.header.update(version=3),
    "pickled part": lambda e: e.arrays.update(labels=np.array([{}], dtype=object)),
}


def test_the_editor_alone_changes_nothing(tmp_path):
    assert Editor(tmp_path).verify().verdict == "optimal"


@pytest.mark.parametrize("edit", EDITS)
def test_an_altered_certificate_is_rejected(edit, tmp_path):
    editor = Editor(tmp_path)
    EDITS[edit](editor)
    with pytest.raises(sbmcert.CertificateError, match="is rejected"):
        editor.verify()


def test_a_worse_partition_cannot_borrow_the_proof(tmp_path):
    editor = Editor(tmp_path)
    editor.arrays["labels"] = codes = np.roll(editor.arrays["labels"], 1)
    editor.arrays.pop("tie", None)
    graph = sbmcert.read_graph(FORMAT_1 / "graph.txt")
    value = sbmcert.certify(
        graph, graph.by_vertex(codes), model="modularity", effort="paper"
    ).objective
    editor.header["claims"].update(
        objective=value, best_objective=value, upper_bound=value, unique=None
    )
    with pytest.raises(sbmcert.CertificateError, match="proves only"):
        editor.verify()


def test_another_graph_is_rejected(tmp_path):
    lines = (FORMAT_1 / "graph.txt").read_text().splitlines()
    (tmp_path / "other.txt").write_text("\n".join(lines[:-1]))
    with pytest.raises(sbmcert.CertificateError, match="another graph"):
        sbmcert.verify(tmp_path / "other.txt", FORMAT_1 / "optimal-tree.npz")


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_rejected(kept, tmp_path):
    content = (FORMAT_1 / "optimal-tree.npz").read_bytes()
    (tmp_path / "c").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(sbmcert.CertificateError):
        sbmcert.verify(FORMAT_1 / "graph.txt", tmp_path / "c")


TRIANGLES = "0 1\n1 2\n0 2\n2 3\n3 4\n4 5\n3 5\n"


@pytest.fixture
def padded(tmp_path):
    """Two joined triangles, and labels that add six vertices with no edges."""
    (tmp_path / "graph").write_text(TRIANGLES)
    (tmp_path / "labels").write_text("".join(f"{i} {i // 6}\n" for i in range(12)))
    (tmp_path / "own labels").write_text("".join(f"{i} 0\n" for i in range(6)))
    return tmp_path


def test_a_certificate_cannot_add_vertices_that_change_its_claim(padded):
    graph, options = padded / "graph", {"model": "penalized", "penalty": 0.5}
    assert sbmcert.certify(graph, padded / "own labels", **options).verdict == "suboptimal"
    saved = sbmcert.certify(graph, padded / "labels", save_certificate=padded / "c", **options)
    assert saved.verdict == "optimal"
    for labels in (None, padded / "own labels"):
        with pytest.raises(sbmcert.CertificateError, match="depends on 6 isolated vertices"):
            sbmcert.verify(graph, padded / "c", labels)
    assert sbmcert.verify(graph, padded / "c", padded / "labels").labels == saved.labels


@pytest.mark.parametrize("model", ["modularity", "maxcut"])
def test_vertices_that_change_nothing_are_added_back_and_reported(padded, model):
    graph = padded / "graph"
    saved = sbmcert.certify(graph, padded / "labels", model=model, save_certificate=padded / "c")
    again = sbmcert.verify(graph, padded / "c")
    assert (again.n, again.upper_bound) == (12, saved.upper_bound)
    assert "adds 6 isolated" in str(again)


def test_labels_must_be_the_partition_that_the_proof_is_about(padded):
    sbmcert.certify(padded / "graph", list("aaabbb"), save_certificate=padded / "c")
    assert sbmcert.verify(padded / "graph", padded / "c", list("yyyxxx")).verdict == "optimal"
    with pytest.raises(sbmcert.CertificateError, match="another partition"):
        sbmcert.verify(padded / "graph", padded / "c", list("aababb"))


def test_a_vertex_that_the_graph_lacks_makes_no_tie(tmp_path):
    (graph := tmp_path / "graph").write_text("0 1 2\n1 2 -1\n2 3 1\n0 3 -1\n")
    (labels := tmp_path / "labels").write_text("0 a\n1 a\n2 b\n3 b\n4 a\n")
    assert sbmcert.certify(graph, labels, save_certificate=tmp_path / "c").unique is False
    assert sbmcert.verify(graph, tmp_path / "c", labels).unique is False
    assert sbmcert.verify(graph, tmp_path / "c").unique is None


def test_a_flipped_bit_is_rejected_or_changes_nothing(tmp_path):
    star = nx.star_graph(2000)
    sbmcert.recover(star, model="maxcut", effort="paper", save_certificate=tmp_path / "c")
    content, graph, rejected = (tmp_path / "c").read_bytes(), sbmcert.as_graph(star), 0
    for at in range(0, 200, 2):
        (tmp_path / "c").write_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])
        try:
            assert sbmcert.verify(graph, tmp_path / "c").objective == 2000
        except sbmcert.CertificateError:
            rejected += 1
    assert rejected > 50
