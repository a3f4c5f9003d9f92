"""The entry point of plots. Figures are made without pyplot, so they need no display."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sbmcert
from sbmcert.core.errors import InputError
from sbmcert.experiments.sampling import Sample
from sbmcert.experiments.table import Table, read_sweep
from sbmcert.io.files import PathName, check_output, deliver, is_stream, open_output
from sbmcert.io.text import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = (".png", ".pdf", ".svg")


def plot(
    source: Any,
    labels: Any = None,
    *,
    output: PathName | None = None,
    kind: str | None = None,
    checks: Sequence[str] | None = None,
    x: str | None = None,
    y: str | None = None,
    **options: Any,
) -> Figure:
    """Draw a sweep (its table, or the path of one), or a graph and its labels, or a sample.

    For a sweep, `kind` is "curves" or "phase", `checks` names outcomes, and `x` and `y` name
    parameters; each has a default that suits the grid. A graph takes the `options` of `certify`.
    """
    if find_spec("matplotlib") is None:
        raise InputError("plots need matplotlib; install sbmcert with its extra [plot]")
    inputs = (source, labels)
    if output is not None:
        check_output(output, inputs)
        _picture_format(output)
    if isinstance(source, Sample):
        options = {"model": source.setting.model} | options
        source, labels = source.graph, source.labels if labels is None else labels
    if labels is None:
        figure = _plot_sweep(source, kind, checks, x, y, options)
    elif any(option is not None for option in (kind, checks, x, y)):
        raise InputError("--kind, --checks, --x and --y go with a sweep, not with a graph")
    else:
        figure = _plot_graph(source, labels, options)
    return deliver(figure, [(output, lambda path: save_figure(figure, path, inputs))])


def _picture_format(path: PathName) -> str:
    suffix = Path(path).suffix.lower() or (".png" if is_stream(path) else "")
    if suffix not in _FORMATS:
        raise InputError(f"{plain(path)} must end in one of {', '.join(_FORMATS)}")
    return suffix[1:]


def _plot_sweep(
    source: object,
    kind: str | None,
    checks: Sequence[str] | None,
    x: str | None,
    y: str | None,
    options: dict[str, Any],
) -> Figure:
    from sbmcert.experiments.sweep_plots import plot_sweep

    if options:
        raise InputError(f"--{min(options).replace('_', '-')} goes with a graph and its labels")
    if isinstance(source, str | Path):
        source = read_sweep(source)
    if not isinstance(source, Table):
        raise InputError("give the table of a sweep, or a graph together with its labels")
    return plot_sweep(source, kind, checks, x, y)


def _plot_graph(graph: Any, labels: Any, options: dict[str, Any]) -> Figure:
    from sbmcert.experiments.graph_plot import plot_graph

    options.setdefault("effort", "dual")
    result = sbmcert.certify(graph, labels, **options)
    title = f"{result.n:,} vertices, {result.m:,} edges; {result.verdict} for {result.model}"
    return plot_graph(result.partition, result.margins, title)


def save_figure(figure: Figure, path: PathName, inputs: Iterable[object] = ()) -> None:
    """A PNG gets a palette, which makes it a third of the size."""
    from PIL import Image

    kind, drawn = _picture_format(path), io.BytesIO()
    figure.savefig(drawn, format=kind, dpi=100 if kind == "png" else None)
    with open_output(path, inputs) as file:
        if kind == "png":
            picture = Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
            picture.save(file, kind, optimize=True)
        else:
            file.write(drawn.getbuffer())
