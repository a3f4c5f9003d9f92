"""The keyword options that several functions share. Each is also a command-line option."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypedDict

MODEL_SUMMARIES = {
    "bisection": "the least cut into two clusters of given sizes",
    "multisection": "the least cut into any clusters of given sizes",
    "penalized": "at most --clusters of any sizes, at a --penalty for each pair inside",
    "censored": "two camps in a signed graph, with the least frustration",
    "maxcut": "the greatest cut",
    "general": "clusters of given sizes, with the other vertices as outliers",
    "general-penalized": "any clusters and any outliers, at a price for pairs and inliers",
    "modularity": "what Louvain and Leiden maximise, at a --resolution",
    "cpm": "the constant Potts model of leidenalg, at a --resolution",
    "correlation": "any number of clusters in a signed graph, with the least frustration",
    "balanced": "what METIS and KaHIP minimise: the cut, within an --imbalance",
    "qubo": "the least energy x'Qx of variables that are 0 or 1",
    "ising": "the least energy of spins that are -1 or 1",
}
MODEL_NAMES = tuple(MODEL_SUMMARIES)
RUNGS = ("paper", "dual", "cuts", "branch")
FORMATS = (
    *("edges", "matrix", "metis", "dimacs", "sif", "mtx", "npz", "npy", "parquet"),
    *("gml", "graphml", "gexf", "pajek", "qubo", "biqmac"),
)
DUPLICATES = ("sum", "mean", "max")
DECIMALS = (".", ",")


class ModelOptions(TypedDict, total=False):
    """What is maximised, and against which competitors."""

    model: str | None
    sizes: Sequence[int] | None
    clusters: int | None
    penalty: float | Literal["degrees"] | None
    inlier_penalty: float | None
    resolution: float | None
    imbalance: float | None
    p: float | None
    q: float | None


class EffortOptions(TypedDict, total=False):
    """How hard to try for a verdict."""

    effort: str
    time_limit: float
    seed: int
    deterministic: bool
    exhaustive: bool
    threads: int | None
    progress: bool | Callable[[str], None]


def reject_unknown(function: str, given: Mapping[str, object], known: frozenset[str]) -> None:
    """Raise the TypeError that Python would for a misspelt keyword."""
    if not known.issuperset(given):
        name = min(given.keys() - known)
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
