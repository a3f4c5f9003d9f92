"""`exhaustive` and `local_swap`: the searches on their own, for any graph that a user has."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Unpack, cast

from sbmcert import _core
from sbmcert.api.certify import Options, only
from sbmcert.checker.exhaustive import MOST_VERTICES, estimated_seconds, log_competitors, search_all
from sbmcert.core.errors import InputError, TooLargeError
from sbmcert.core.graph import ByVertex
from sbmcert.core.options import ModelOptions, reject_unknown
from sbmcert.core.partition import OUTLIER_LABEL, Partition
from sbmcert.core.runtime import ThreadLimit
from sbmcert.heuristics.local_search import improve
from sbmcert.heuristics.start import find_partition, with_estimates
from sbmcert.io import ReadOptions, as_graph, read_inputs
from sbmcert.models import Model, build_model
from sbmcert.search.effort import Effort


class SearchOptions(ReadOptions, ModelOptions, total=False):
    """The options of reading and of the model."""


@dataclass(eq=False, repr=False)
class SearchResult:
    """The best partition that a search found."""

    problem: Model
    partition: Partition
    ties: int | None = None
    """From `exhaustive`: how many partitions are optimal, up to renaming, this one included."""
    candidates: int | None = None
    """From `exhaustive`: how many partitions were tried."""

    @property
    def model(self) -> str:
        return self.problem.name

    @property
    def penalty(self) -> float | None:
        return self.problem.facts(self.partition).get("penalty")

    @cached_property
    def objective(self) -> float:
        return self.problem.objective(self.partition)

    @cached_property
    def labels(self) -> ByVertex:
        return self.partition.labels

    def __repr__(self) -> str:
        counts = f", {self.ties:,} optimal of {self.candidates:,}" if self.ties else ""
        return f"<SearchResult: {self.model}, objective {self.objective:.10g}{counts}>"


def exhaustive(
    graph: Any,
    *,
    time_limit: float = 60.0,
    threads: int | None = None,
    **options: Unpack[SearchOptions],
) -> SearchResult:
    """The optimum, and the number of partitions that reach it, by trying every competitor.

    Raises TooLargeError at once if that would clearly take longer than `time_limit` seconds, and
    at the limit if it does after all. A penalty that is not given is estimated as in `recover`.
    """
    reject_unknown("exhaustive", options, SearchOptions.__optional_keys__)
    with ThreadLimit(threads):
        graph = as_graph(graph, **_reading(options))
        effort = Effort(time_limit=time_limit)
        model = build_model(graph, options)
        seconds = estimated_seconds(model) / _core.thread_count()
        if math.isinf(seconds) or seconds > 2 * time_limit:
            raise TooLargeError(_why_hopeless(model, seconds, time_limit))
        model = with_estimates(model, options, seconds=effort.remaining)
        found = search_all(model, effort.remaining)
    if found is None:
        raise TooLargeError(
            f"{time_limit:g} s did not suffice for {count_in_words(model)} candidates; "
            "raise time_limit"
        )
    found.best.outlier_label = options.get("outlier_label", OUTLIER_LABEL)
    return SearchResult(model, found.best, found.ties, found.visited)


def local_swap(
    graph: Any,
    labels: Any = None,
    *,
    restarts: int = 0,
    seed: int = 0,
    time_limit: float = 60.0,
    threads: int | None = None,
    **options: Unpack[SearchOptions],
) -> SearchResult:
    """A partition at least as good as `labels`, by the search that `certify` refutes with.

    Without labels it starts as `recover` does. Each of `restarts` is a further, longer search.
    """
    reject_unknown("local_swap", options, SearchOptions.__optional_keys__)
    if not isinstance(restarts, Integral) or not 0 <= restarts < 2**62:
        raise InputError(f"restarts takes a whole number from 0 up, not {restarts!r}")
    with ThreadLimit(threads):
        graph, given = read_inputs(graph, labels, _reading(options))
        effort = Effort(time_limit=time_limit, seed=seed)
        if given is None:
            model, start = find_partition(graph, options, seed=effort.seed, seconds=time_limit)
            start.outlier_label = options.get("outlier_label", OUTLIER_LABEL)
        else:
            model, start = build_model(graph, options, given), given
        if given is None and not restarts:
            return SearchResult(model, start)
        found = improve(model, start, seed=effort.seed, seconds=effort.remaining, restarts=restarts)
    if found is start or not model.gain(start, found):
        return SearchResult(model, start)
    if given is None:
        found = Partition.canonical(graph, found.codes, start.outlier_label)
    return SearchResult(model, found)


def _reading(options: SearchOptions) -> ReadOptions:
    return cast(ReadOptions, only(cast(Options, options), ReadOptions))


def count_in_words(model: Model) -> str:
    """The number of competitors, which may be far beyond a float."""
    digits = log_competitors(model) / math.log(10)
    if digits < 10:
        return f"{round(10**digits):,}"
    return f"{10 ** (digits % 1):.1f}e{int(digits)}"


def _why_hopeless(model: Model, seconds: float, time_limit: float) -> str:
    if math.isfinite(seconds):
        cost = f"about {seconds:.2g} s, and time_limit is {time_limit:g}"
    elif log_competitors(model) < 30:
        cost = f"a dense matrix, which is limited to {MOST_VERTICES:,} vertices"
    else:
        cost = "far too long"
    return (
        f"exhaustive search over {count_in_words(model)} candidates would take {cost}; "
        "use recover or local_swap"
    )
