"""Prove that a graph partition is optimal, or find a better one, or bound the gap."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sbmcert.api.audit import audit as audit
    from sbmcert.api.certify import certify as certify
    from sbmcert.api.compare import compare as compare
    from sbmcert.api.recover import recover as recover
    from sbmcert.api.sdp import solve_sdp as solve_sdp
    from sbmcert.api.verify import verify as verify
    from sbmcert.core.errors import CertificateError as CertificateError
    from sbmcert.core.errors import InputError as InputError
    from sbmcert.core.errors import OutputError as OutputError
    from sbmcert.core.graph import Graph as Graph
    from sbmcert.experiments.plotting import plot as plot
    from sbmcert.experiments.sampling import sample as sample
    from sbmcert.experiments.sweeping import sweep as sweep
    from sbmcert.experiments.table import read_sweep as read_sweep
    from sbmcert.io import as_graph as as_graph
    from sbmcert.io import read_graph as read_graph
    from sbmcert.results.result import Result as Result

# Names load on first use, so that `sbmcert --help` imports nothing heavy.
_HOMES = {
    "CertificateError": "core.errors",
    "Graph": "core.graph",
    "InputError": "core.errors",
    "OutputError": "core.errors",
    "Result": "results.result",
    "as_graph": "io",
    "audit": "api.audit",
    "compare": "api.compare",
    "recover": "api.recover",
    "read_graph": "io",
    "certify": "api.certify",
    "plot": "experiments.plotting",
    "read_sweep": "experiments.table",
    "sample": "experiments.sampling",
    "solve_sdp": "api.sdp",
    "verify": "api.verify",
    "sweep": "experiments.sweeping",
}
_MODULES = ("ml", "theory")

__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"sbmcert.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("sbmcert")
    if name not in _HOMES:
        raise AttributeError(f"module 'sbmcert' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"sbmcert.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
