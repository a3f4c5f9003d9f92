"""The keyword options that several functions share. Each is also a command-line option."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypedDict

MODEL_NAMES = (
    "bisection",
    "multisection",
    "penalized",
    "censored",
    "maxcut",
    "general",
    "general-penalized",
    "modularity",
)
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
