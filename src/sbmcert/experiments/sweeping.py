"""Trials over a grid of parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from functools import cache, partial
from itertools import islice

from numpy.typing import ArrayLike
from tqdm import tqdm

from sbmcert import _core
from sbmcert.core.runtime import ThreadLimit, memory_budget, require_memory
from sbmcert.experiments.checks import QUICK_CHECKS
from sbmcert.experiments.design import Experiment, Protocol, design
from sbmcert.experiments.ledger import Ledger, open_ledger
from sbmcert.experiments.sampling import bytes_to_draw
from sbmcert.experiments.table import FORMAT, Row, Table, make_row
from sbmcert.experiments.trial import run_trials
from sbmcert.experiments.workers import dask_workers, local_workers
from sbmcert.io.files import PathName
from sbmcert.theory.conditions import signal_of
from sbmcert.theory.setting import whole_number

# Quick trials travel in batches of about this many bytes of graph: some hundredths of a second.
_BATCH_BYTES = 2e6
_LARGEST_BATCH = 32
# A trial's peak memory, in units of what drawing its graph takes.
_TRIAL_MEMORY = 2

Batch = tuple[int, list[int]]


def sweep(
    model: str = "bisection",
    *,
    output: PathName | None = None,
    n: ArrayLike | None = None,
    a: ArrayLike | None = None,
    signal: ArrayLike | None = None,
    b: ArrayLike | None = None,
    epsilon: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    rho: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    trials: int = 20,
    checks: Sequence[str] = QUICK_CHECKS,
    penalty: float | str = "likelihood",
    inlier_penalty: float | None = None,
    effort: str = "cuts",
    time_limit: float = 60.0,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Table:
    """Run `trials` trials at each combination of the parameters, and return a row for each.

    Each parameter of `sample` takes one value or a list. A flat list is already one value of
    `rho` or `sizes`, so those take a list of lists. `signal` may stand in for `a`: it is the
    exponent of the model's theorem, with the threshold at 1. Rows go to the CSV file `output` as
    they come, and a sweep that finds some of its rows there runs only the others.

    On Ctrl-C, the `KeyboardInterrupt` holds the table of the finished trials as `.result`.
    """
    grid = {"clusters": clusters, "rho": rho, "sizes": sizes, "n": n, "epsilon": epsilon, "b": b}
    checks = (checks,) if isinstance(checks, str) else tuple(checks)
    protocol = Protocol(checks, penalty, inlier_penalty, effort, time_limit)
    experiment = design(model, grid | {"a": a, "signal": signal}, protocol, seed)
    trials = whole_number("trials", trials, 1)
    costs = [bytes_to_draw(point.setting) for point in experiment.points]
    if scheduler is None:
        workers = local_workers(_local_worker_count(threads, _TRIAL_MEMORY * max(costs)))
    else:
        workers = dask_workers(scheduler)
    with open_ledger(output, experiment) as ledger:
        if any(_missing(experiment, trials, costs, ledger)):
            with workers as (executor, window), _Progress(costs, trials, ledger, progress) as bar:
                batches = _missing(experiment, trials, costs, ledger)
                for rows in _run(experiment, batches, executor, window):
                    ledger.add(rows)
                    bar.advance(rows)
    return ledger.table()


def _local_worker_count(threads: int | None, trial_bytes: float) -> int:
    require_memory(trial_bytes, "the largest trial", "lower --n")
    with ThreadLimit(threads):
        return max(1, min(_core.thread_count(), int(memory_budget() / trial_bytes)))


def _missing(
    experiment: Experiment, trials: int, costs: list[float], ledger: Ledger
) -> Iterator[Batch]:
    """Batches in rounds over the whole grid, so that an unfinished table can be plotted."""
    quick = set(experiment.protocol.checks) <= set(QUICK_CHECKS)
    lengths = [int(min(_BATCH_BYTES / cost + 1, _LARGEST_BATCH)) if quick else 1 for cost in costs]
    for first in range(trials):
        for point, length in enumerate(lengths):
            if first % length == 0:
                numbers = range(first, min(first + length, trials))
                if batch := [trial for trial in numbers if (point, trial) not in ledger.done]:
                    yield point, batch


def _run(
    experiment: Experiment, batches: Iterator[Batch], executor: Executor, window: int
) -> Iterator[list[Row]]:
    """The rows of each batch, in the order in which they finish."""
    describe = cache(partial(_describe, experiment, experiment.fingerprint()))
    running: dict[Future[list[Row]], tuple[int, list[int], list[int]]] = {}
    while True:
        for point, trials in islice(batches, window - len(running)):
            seeds, setting = experiment.trial_seeds(point, trials), experiment.points[point].setting
            task = executor.submit(run_trials, setting, experiment.protocol, seeds)
            running[task] = point, trials, seeds
        if not running:
            return
        for point, _, _ in running.values():
            describe(point)  # While the workers are busy.
        # On Windows, Ctrl-C does not end a wait.
        for task in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
            point, trials, seeds = running.pop(task)
            yield [
                make_row(describe(point) | cells | {"trial": trial, "seed": seed})
                for trial, seed, cells in zip(trials, seeds, task.result(), strict=True)
            ]


def _describe(experiment: Experiment, fingerprint: str, index: int) -> Row:
    """The cells that all trials of a point share."""
    from sbmcert.theory.finite import predict

    point, protocol = experiment.points[index], experiment.protocol
    setting = point.setting
    signal = signal_of(setting) if point.signal is None else point.signal
    prediction = predict(setting, protocol.fixed_penalty(setting), protocol.inlier_penalty)
    return {
        "format": FORMAT,
        "experiment": fingerprint,
        "point": index,
        "model": setting.model,
        "n": setting.n,
        "a": setting.a,
        "b": None if setting.family.signed else setting.b,
        "epsilon": setting.epsilon,
        "clusters": len(setting.shares),
        "rho": f"{setting.shares[0]:.12g}",
        "shares": " ".join(f"{share:.12g}" for share in setting.shares),
        "sizes": " ".join(map(str, setting.at_size()[1])),
        "signal": None if signal is None else f"{signal:.6g}",
        "prediction": round(prediction, 6),
    }


class _Progress(tqdm):  # type: ignore[misc]
    """Counts trials, but weighs them by their graphs to estimate the time left."""

    def __init__(self, costs: list[float], trials: int, ledger: Ledger, show: bool) -> None:
        done = [point for point, trial in ledger.done if trial < trials]
        self._costs = [round(cost) for cost in costs]
        self._done, self._all = len(done), trials * len(costs)
        super().__init__(
            desc=self._count(),
            total=trials * sum(self._costs),
            initial=sum(self._costs[point] for point in done),
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed} spent, {remaining} left",
            smoothing=0,
            mininterval=0.5,
            miniters=1,
            disable=not show,
        )

    def _count(self) -> str:
        return f"{self._done:,}/{self._all:,} trials"

    def advance(self, rows: list[Row]) -> None:
        self._done += len(rows)
        self.desc = self._count()
        self.update(len(rows) * self._costs[rows[0]["point"]])
