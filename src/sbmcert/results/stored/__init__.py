"""The certificate file: a NumPy .npz archive of plain arrays. docs/certificates.md describes it."""

import hashlib

from sbmcert.core.graph import Graph

FORMAT = "sbmcert-certificate"
VERSION = 2
CLAIMS = ("verdict", "unique", "objective", "upper_bound", "best_objective", "method")


def fingerprint(graph: Graph) -> str:
    """SHA-256 of the rows and, where the graph has them, its weights, loops and vertex weights."""
    digest, core = hashlib.sha256(), graph.core
    for array, layout in ((core.offsets, "<i8"), (core.neighbours, "<i4"), (core.weights, "<f8")):
        digest.update(array.astype(layout, copy=False).data)
    for name, values in (("loops", graph.loops), ("vertex weights", graph.vertex_weights)):
        if values is not None:
            digest.update(name.encode() + (values + 0.0).astype("<f8").tobytes())
    return digest.hexdigest()
