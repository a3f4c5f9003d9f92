"""A certificate file, back into a model, partitions and a proof. Nothing in it is believed."""

import json
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np

from sbmcert import _core
from sbmcert.checker.cuts import Cuts
from sbmcert.checker.dual import Blocks, DualPoint
from sbmcert.checker.proof import Node, Proof
from sbmcert.core.errors import CertificateError
from sbmcert.core.graph import Graph
from sbmcert.core.partition import OUTLIER, Partition
from sbmcert.io.files import PathName
from sbmcert.models import Model, build_model
from sbmcert.results.stored import CLAIMS, FORMAT, REDUCTIONS, VERSION, fingerprint


@dataclass
class Stored:
    model: Model
    partition: Partition
    others: list[Partition]
    """A better partition and a tie, where the file has them."""
    proof: Proof
    claims: dict[str, Any]


def read_certificate(path: PathName, graph: Graph) -> Stored:
    """Raises CertificateError, or whichever error a malformed part gives."""
    with zipfile.ZipFile(path) as archive:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise CertificateError("its parts are compressed, which sbmcert never does")
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(
                archive.open(name), allow_pickle=False
            )
            for name in archive.namelist()
        }
    return _Reader(arrays, graph).stored()


class _Reader:
    def __init__(self, arrays: dict[str, Any], graph: Graph) -> None:
        self._arrays = arrays
        self._header = header = json.loads(self._array("header", np.uint8).tobytes())
        if header["format"] != FORMAT:
            raise CertificateError("it is not a certificate")
        if header["version"] != VERSION:
            raise CertificateError(f"it has format version {header['version']!r}; upgrade sbmcert")
        self._graph = _in_stored_order(graph, header["ids"])
        if fingerprint(self._graph) != header["graph"]["sha256"]:
            n, m = int(header["graph"]["n"]), int(header["graph"]["m"])
            raise CertificateError(
                f"it belongs to another graph, with {n:,} vertices and {m:,} edges; this one has "
                f"{graph.n:,} and {graph.m:,} (was it read with the same options?)"
            )
        self._partitions: list[Partition] = []

    def stored(self) -> Stored:
        header = self._header
        partition = self._partition("labels")
        others = [self._partition(name) for name in ("better", "tie") if name in self._arrays]
        partition.names = header["names"]
        shown = list(range(partition.clusters) if partition.names is None else partition.names)
        shown += [partition.outlier_label] * (partition.outliers > 0)
        if not len(shown) == len(set(shown)) == len(set(map(str, shown))) == partition.groups:
            raise CertificateError("it does not give each cluster a name of its own")
        reductions = [
            REDUCTIONS[kind](self._array(f"reduction{at}", np.int32))
            for at, kind in enumerate(header["reductions"])
        ]
        proof = Proof(self._tree(), reductions, header["exhaustive"] is True)
        model = build_model(self._graph, header["model"], partition)
        return Stored(
            model, partition, others, proof, {key: header["claims"][key] for key in CLAIMS}
        )

    def _tree(self) -> Node | None:
        records = self._header["nodes"]
        nodes, next_branch = [Node() for _ in records], 1
        for at, (node, record) in enumerate(zip(nodes, records, strict=True)):
            if "dual" in record:
                node.dual = self._dual(record["dual"], f"node{at}.")
            if "pair" in record:
                # Numbering in level order rules out cycles and shared branches.
                expected = [next_branch, next_branch + 1]
                if record["branches"] != expected or not at < next_branch < len(nodes) - 1:
                    raise CertificateError(f"a branch of node {at} is missing")
                first, second = record["pair"]
                node.pair = int(first), int(second)
                node.branches = nodes[next_branch], nodes[next_branch + 1]
                next_branch += 2
        return nodes[0] if nodes else None

    def _dual(self, record: dict[str, Any], prefix: str) -> DualPoint:
        def floats(name: str) -> Any:
            return self._array(prefix + name, np.float64) if prefix + name in self._arrays else None

        dual = DualPoint(
            self._array(prefix + "diagonal", np.float64),
            float(record["size"]),
            float(record["trace"]),
            floats("balance"),
            centred=record["centred"] is True,
            scale=floats("scale"),
        )
        if prefix + "anchor" in self._arrays:
            dual.anchor = self._partition(prefix + "anchor")
        if (factors := floats("factors")) is not None:
            dual.blocks = Blocks(factors, floats("coupling"))
        if (multipliers := floats("multipliers")) is not None:
            kinds, vertices = (
                self._array(prefix + name, np.int32) for name in ("kinds", "vertices")
            )
            dual.cuts = Cuts(kinds, vertices, multipliers)
        return dual

    def _array(self, name: str, dtype: type[np.generic]) -> Any:
        return np.ascontiguousarray(self._arrays[name].astype(dtype, casting="equiv", copy=False))

    def _partition(self, name: str) -> Partition:
        codes, n = self._array(name, np.int32), self._graph.n
        if codes.shape != (n,) or codes.min() < OUTLIER or codes.max() >= n:
            raise CertificateError(f"its part {name!r} does not label the graph's vertices")
        for known in self._partitions:
            if np.array_equal(known.codes, codes):
                return known
        partition = Partition(self._graph, codes, outlier_label=self._header["outlier_label"])
        if 0 in partition.sizes:
            raise CertificateError(f"its part {name!r} has an empty cluster")
        self._partitions.append(partition)
        return partition


def _in_stored_order(graph: Graph, stored_ids: list[str] | None) -> Graph:
    """Match vertices by id, since a file and a Python object list them in different orders.

    The rows of a matrix are its ids. Vertices that only the labels named are added back.
    """
    if graph.ids is None:
        return graph
    names = graph.ids.tolist()
    texts = [str(name) for name in names]
    wanted = stored_ids or [str(row) for row in range(graph.n)]
    if texts == wanted:
        return graph
    place = {text: at for at, text in enumerate(wanted)}
    if len(place) < len(wanted):
        raise CertificateError("it gives two vertices one id")
    if not place.keys() >= set(texts) or len(set(texts)) < graph.n:
        if stored_ids is None:
            return graph
        raise CertificateError("it belongs to another graph, whose vertices have other ids")
    image = np.array([place[text] for text in texts], dtype=np.int32)
    ids = np.array(wanted, dtype=object)
    ids[image] = np.fromiter(names, dtype=object)
    lower, upper, weights = graph.edges()
    core = _core.graph_from_edges(len(ids), [image[lower]], [image[upper]], [weights])[0]
    added = len(ids) - graph.n
    note = f"the certificate adds {added:,} isolated vertices that this graph does not list"
    return Graph(core, ids, (*graph.notes, note) if added else graph.notes)
