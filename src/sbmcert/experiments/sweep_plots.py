"""Success curves and phase diagrams from the rows of a sweep."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from sbmcert.core.arrays import Floats
from sbmcert.core.errors import InputError
from sbmcert.experiments.checks import OUTCOMES
from sbmcert.experiments.table import Row, Table, grouped, values_of
from sbmcert.theory.conditions import Condition, conditions_of
from sbmcert.theory.setting import Setting, listed, make_setting

AXES = {
    "a": "a",
    "signal": "signal (threshold at 1)",
    "b": "b",
    "epsilon": "ε",
    "rho": "ρ",
    "clusters": "clusters",
    "n": "n",
}
_MOST_PANELS = 24
# The prediction is of exact recovery, which these outcomes are not.
_UNPREDICTED = ("witness", "f1", "f2", "proved")
_PREDICTION: dict[str, Any] = {"linestyle": ":", "linewidth": 1.4}
# After Okabe and Ito, without the red that marks thresholds.
_COLOURS = ("#E69F00", "#0072B2", "#000000", "#009E73", "#CC79A7", "#56B4E9")
_STYLES = ("-", "--")


def plot_sweep(
    table: Table, kind: str | None, checks: Sequence[str] | None, x: str | None, y: str | None
) -> Figure:
    """One panel for each outcome, and for each combination of the parameters on no axis."""
    rows, recorded = table.rows, table.outcomes
    if not recorded:
        raise InputError("the table has no results yet")
    usual = [each for each in recorded if each not in ("witness", "f1", "f2")]
    outcomes = usual if checks is None else list(map(str, listed(checks)))
    if not outcomes or not set(outcomes) <= set(recorded):
        raise InputError(f"--checks takes some of this table's outcomes: {', '.join(recorded)}")
    x, y, others = _choose_axes(rows, kind, x, y)
    slices = grouped(rows, others)
    panels = [(key, outcome) for key in slices for outcome in outcomes]
    if len(panels) > _MOST_PANELS:
        raise InputError(f"that makes {len(panels)} panels; name fewer --checks, or other axes")
    across = len(outcomes) if min(len(outcomes), len(slices)) > 1 else ceil(len(panels) ** 0.5)
    down = ceil(len(panels) / across)
    figure = Figure(figsize=(3.6 * across + 2.2, 3.2 * down + 0.5), layout="constrained")
    for place, (key, outcome) in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, place)
        if y is None:
            draw_curves(axes, slices[key], outcome, x, sorted({row["n"] for row in rows}))
        else:
            mesh = draw_phase(axes, slices[key], outcome, x, y)
        detail = _caption(slices[key][0], [name for name in others if _count(rows, name) > 1])
        axes.set_title(f"{OUTCOMES[outcome]}\n{detail}".strip(), fontsize="medium")
    add_legend(figure)
    if y is not None:
        figure.colorbar(mesh, ax=figure.axes, label="share of trials", aspect=30)
    fixed = [name for name in ("n", "a", "b", "epsilon", "shares") if _count(rows, name) == 1]
    figure.suptitle(", ".join(filter(None, (rows[0]["model"], _caption(rows[0], fixed)))))
    return figure


def _count(rows: list[Row], column: str) -> int:
    return len(set(values_of(rows, column)))


def _caption(row: Row, columns: list[str]) -> str:
    def words(column: str) -> str:
        if column == "shares":
            shares = [f"{float(share):.3g}" for share in row[column].split()]
            equal = len(shares) > 2 and len(set(shares)) == 1
            return f"{len(shares)} shares of {shares[0]}" if equal else "ρ = " + "/".join(shares)
        return f"{AXES.get(column, column)} = {_number(row[column])}"

    return ", ".join(words(column) for column in columns).replace(AXES["signal"], "signal")


def _number(value: object) -> str:
    return f"{value:,.12g}" if isinstance(value, int | float) else str(value)


def _choose_axes(
    rows: list[Row], kind: str | None, x: str | None, y: str | None
) -> tuple[str, str | None, list[str]]:
    """x, y (None for curves), and the columns that tell panels apart."""
    if kind not in (None, "curves", "phase") or (kind == "curves" and y is not None):
        raise InputError("--kind takes curves, or phase, which alone has a --y")
    usable = [name for name in AXES if len(values_of(rows, name)) == len(rows)]
    for name in (x, y):
        if name is not None and name not in usable:
            raise InputError(f"this table has no axis {name!r}; choose from {', '.join(usable)}")
    # Of a and the signal, one was asked for. The other follows from it, and has more values.
    strengths = [name for name in ("a", "signal") if name in usable]
    strength = min(strengths, key=lambda name: (name not in (x, y), _count(rows, name)))
    shape = "clusters" if _count(rows, "clusters") > 1 or "clusters" in (x, y) else "rho"
    free = [
        name
        for name in (strength, "b", "epsilon", shape, "n")
        if _count(rows, name) > 1 and name not in (x, y)
    ]
    wanted = (x is None) + (y is None)
    if kind is None and y is None:
        kind = "phase" if len(set(free) - {"n"}) >= wanted else "curves"
    if kind == "curves":
        x = x or (free[0] if free else strength)
    elif len(free) < wanted:
        raise InputError("a phase diagram needs two parameters that vary; use --kind curves")
    else:
        y = y or free.pop(0)
        x = x or free[0]
    if y is not None and (x == y or {x, y} in ({"a", "signal"}, {"rho", "clusters"})):
        raise InputError(f"{x} and {y} do not vary independently; choose other axes")
    others = [name for name in ("model", strength, "b", "epsilon") if name not in (x, y)]
    shapes_on_axis = max(
        (_count(rows, name) for name in (x, y) if name in ("rho", "clusters")), default=0
    )
    if shapes_on_axis < _count(rows, "shares"):
        others.append("shares")
    if y is not None and "n" not in (x, y):
        others.append("n")
    return x, y, others


def add_legend(figure: Figure) -> None:
    """One legend for all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    # Sizes first, from the least.
    labels = sorted(
        entries, key=lambda label: (0, len(label), label) if label[:3] == "n =" else (1,)
    )
    across = max(2, int(figure.get_figwidth() / 1.55))
    handles = [entries[label] for label in labels]
    figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)


def wilson_interval(successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """The 95% score interval of a binomial proportion."""
    z = 1.959964
    centre = (successes + z * z / 2) / (trials + z * z)
    reach = z * np.sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z)
    return centre - reach, centre + reach


def draw_curves(axes: Axes, rows: list[Row], outcome: str, x: str, every_n: list[int]) -> None:
    """The rate of an outcome against x for each n, with intervals, predictions and thresholds.

    An n takes its colour and marker from its place in `every_n`, which all panels share.
    """
    series = grouped(sorted(rows, key=lambda row: (row["n"], row[x])), [] if x == "n" else ["n"])
    span = np.ptp([row[x] for row in rows])
    for place, (key, part) in enumerate(series.items()):
        points = grouped((row for row in part if row[outcome] is not None), [x])
        if not points:
            continue
        at = np.array([value for (value,) in points], dtype=float)
        results = [values_of(each, outcome) for each in points.values()]
        successes, trials = np.array([(sum(each), len(each)) for each in results], dtype=float).T
        rate, (low, high) = successes / trials, wilson_interval(successes, trials)
        style = every_n.index(part[0]["n"])
        colour = _COLOURS[style % len(_COLOURS)]
        if outcome not in _UNPREDICTED:
            predictions = [each[0]["prediction"] for each in points.values()]
            axes.plot(at, predictions, color=colour, **_PREDICTION)
        axes.errorbar(
            at + (place - (len(series) - 1) / 2) * span / 150,  # Apart, so that all bars show.
            rate,
            np.maximum([rate - low, high - rate], 0),
            color=colour,
            marker="osD^v"[style % 5],
            markersize=4,
            linewidth=1.2,
            elinewidth=0.6,
            label=f"n = {key[0]:,}" if key else None,
        )
    if outcome not in _UNPREDICTED:
        axes.plot([], [], color="grey", label="ML, predicted", **_PREDICTION)
    _draw_thresholds(axes, rows, x, None)
    axes.set(xlabel=AXES[x], ylabel="share of trials", ylim=(-0.04, 1.04))
    if x == "n":
        axes.set_xscale("log")


def draw_phase(axes: Axes, rows: list[Row], outcome: str, x: str, y: str) -> QuadMesh:
    """The rate of an outcome in each cell of a grid, under the theorems' curves."""
    xs, ys = (sorted({row[name] for row in rows}) for name in (x, y))
    if min(len(xs), len(ys)) < 2:
        raise InputError(f"a phase diagram needs several values of both {x} and {y}")
    rates = np.full((len(ys), len(xs)), np.nan)
    for (across, up), part in grouped(rows, (x, y)).items():
        if results := values_of(part, outcome):
            rates[ys.index(up), xs.index(across)] = np.mean(results)
    mesh = axes.pcolormesh(
        _borders(xs, x), _borders(ys, y), rates, cmap="Blues", vmin=0, vmax=1, shading="flat"
    )
    axes.set(xlabel=AXES[x], ylabel=AXES[y], facecolor="silver")
    axes.set(xscale="log" if x == "n" else "linear", yscale="log" if y == "n" else "linear")
    _draw_thresholds(axes, rows, x, y)
    return mesh


def _borders(centres: list[float], name: str) -> Floats:
    at = np.log(centres) if name == "n" else np.array(centres, dtype=float)
    middle = (at[1:] + at[:-1]) / 2
    borders = np.concatenate([[2 * at[0] - middle[0]], middle, [2 * at[-1] - middle[-1]]])
    return np.exp(borders) if name == "n" else borders


def _setting(row: Row) -> Setting:
    shares = [float(share) for share in row["shares"].split()]
    setting = make_setting(row["model"], a=row["a"], b=row["b"], epsilon=row["epsilon"], rho=shares)
    return replace(setting, n=row["n"])


def _main_conditions(setting: Setting) -> list[Condition]:
    """The main theorem and, where that is not sharp, the necessary condition."""
    first, *rest = conditions_of(setting)
    return [first, *(each for each in rest if each.kind == "necessary")]


def _draw_thresholds(axes: Axes, rows: list[Row], x: str, y: str | None) -> None:
    """Trace where each exponent is 1, on a grid that is fine along a, b, ε and the signal."""
    names = [x] if y is None else [x, y]
    ticks = {name: np.unique([row[name] for row in rows]) for name in names}
    for name in ticks.keys() & {"a", "signal", "b", "epsilon"}:
        ticks[name] = np.linspace(ticks[name][0], ticks[name][-1], 40)
    grid = dict(zip(names, np.meshgrid(*ticks.values()), strict=True))
    shape_axes = [name for name in names if name in ("rho", "clusters")]
    exponents = np.full((2, *grid[x].shape), np.nan)
    sources: list[list[str]] = [[], []]
    for key, (row, *_) in grouped(rows, shape_axes).items():
        setting = _setting(row)
        here = grid[shape_axes[0]] == key[0] if key else np.full(grid[x].shape, True)
        cell = {name: values[here] for name, values in grid.items()}
        noise = cell.get("b", cell.get("epsilon", np.array(setting.noise)))
        conditions = _main_conditions(setting)
        a = cell.get("a", np.array(setting.a))
        if "signal" in cell or ("a" not in cell and _count(rows, "a") > 1):
            a = conditions[0].critical_a(noise, (row | cell)["signal"])
        a = np.clip(a, 0 if setting.family.signed else noise, 1e12)
        for place, condition in enumerate(conditions):
            exponents[place][here] = condition.exponent(a, noise)
            sources[place].append(condition.source)
    for exponent, named, style in zip(exponents, sources, _STYLES, strict=True):
        if not named or not np.nanmin(exponent) < 1 < np.nanmax(exponent):
            continue
        label = named[0] if len(set(named)) == 1 else "threshold"
        look: dict[str, Any] = {"color": "crimson", "linestyle": style, "linewidth": 1.3}
        if y is None:
            order = np.argsort(exponent)
            axes.axvline(np.interp(1, exponent[order], grid[x][order]), **look, zorder=0)
        else:
            curve = axes.contour(
                grid[x], grid[y], exponent, [1], colors="crimson", linestyles=style
            )
            curve.set_path_effects([withStroke(linewidth=3, foreground="white")])
        axes.add_line(Line2D([], [], label=label, **look))
