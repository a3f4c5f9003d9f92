"""An audit as a table, in a terminal and in a notebook, and as plain data."""

from __future__ import annotations

import math
import sys
from html import escape
from typing import TYPE_CHECKING, Any

from sbmcert.io.text import counted, plain
from sbmcert.results.report import as_data, graph_rows, layout, notes_of, number

if TYPE_CHECKING:
    from sbmcert.results.audit import Audit, ClusterRow

_KEYS = (
    *("model", "objective", "best_objective", "splits_compete", "decided_share", "tolerance"),
    *("failure_probability", "stopped"),
)
_MOST_ROWS, _LONGEST_NAME = 25, 20
_RIGHT_ALIGNED = ("size", "inside", "boundary", "pieces", "merge gain")


def summary(audit: Audit) -> dict[str, Any]:
    graph, span = audit.partition.graph, audit.resolution_range
    data = {key: getattr(audit, key) for key in _KEYS} | audit.formulation.reported
    data |= {"n": graph.n, "m": graph.m, "outliers": audit.partition.outliers}
    data["resolution_range"] = span and [span[0], _upper_end(span[1])]
    data["clusters"] = [_row_as_data(row) for row in audit.clusters]
    data["notes"] = [*_why_no_splits(audit), *notes_of(audit.formulation)]
    return data


def _upper_end(resolution: float | None) -> float | None:
    """JSON has no infinity."""
    return None if resolution in (None, math.inf) else max(resolution or 0.0, -sys.float_info.max)


def _row_as_data(row: ClusterRow) -> dict[str, Any]:
    return vars(row) | {
        "label": as_data(row.label),
        "nearest": None if row.nearest is None else as_data(row.nearest),
        "min_resolution": row.min_resolution and min(row.min_resolution, sys.float_info.max),
        "max_resolution": _upper_end(row.max_resolution),
        "weakest": [{"id": as_data(v), "margin": margin} for v, margin in row.weakest.items()],
        "split": row.split and list(map(as_data, row.split)),
    }


def text(audit: Audit) -> str:
    table = _table(audit)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    sides = [">" if title in _RIGHT_ALIGNED else "<" for title in table[0]]
    lines = ["  ".join(map("{:{}{}}".format, cells, sides, widths)).rstrip() for cells in table]
    lines += _rows_left_out(audit, "-o FILE or --json")
    return layout("\n".join([_headline(audit), "", *lines, ""]), _facts(audit))


def html(audit: Audit) -> str:
    titles, *rows = _table(audit)
    sides = ["right" if title in _RIGHT_ALIGNED else "left" for title in titles]

    def line(tag: str, cells: list[str]) -> str:
        cell = f'<{tag} style="text-align:{{}}">{{}}</{tag}>'
        return f"<tr>{''.join(map(cell.format, sides, map(escape, cells)))}</tr>"

    below = _rows_left_out(audit, "to_frame()") + [": ".join(fact) for fact in _facts(audit)]
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(_headline(audit))}</b></p>'
        f"<table><thead>{line('th', titles)}</thead>"
        f"<tbody>{''.join(line('td', cells) for cells in rows)}</tbody></table>"
        f"<p>{'<br>'.join(map(escape, below))}</p></div>"
    )


def _merges(row: ClusterRow) -> bool:
    return (row.merge_gain or 0) > 0


def _headline(audit: Audit) -> str:
    rows, parts = audit.clusters, []
    if audit.splits_compete:
        found = [row.splittable for row in rows]
        within = f" (to within {audit.tolerance:.2g})" if audit.tolerance else ""
        parts.append(f"{found.count(False):,} proved to gain from no split{within}")
        parts.append(f"{found.count(True):,} with a split that gains")
        parts += [f"{found.count(None):,} unknown"] * (None in found)
    if any(row.merge_gain is not None for row in rows):
        parts.append(f"{sum(map(_merges, rows)):,} with a merge that gains")
    parts.append(f"{sum(not row.connected for row in rows):,} not connected")
    return f"{counted(len(rows), 'cluster')}: {', '.join(parts)}."


def _name(name: object) -> str:
    shown = plain(name)
    return shown if len(shown) <= _LONGEST_NAME else shown[: _LONGEST_NAME - 3] + "..."


def _weight(value: float) -> str:
    return number(value) if value == round(value) else f"{value:,.6g}"


def _split(row: ClusterRow) -> str:
    if row.splittable:
        return f"yes, {row.split_gain:+.3g}"
    if row.splittable is None:
        return "unknown"
    return f"no, within {row.tolerance:.2g}" if row.tolerance else "no"


def _span(low: float, high: float) -> str:
    if low > high or low == math.inf:
        return "none"
    return f"{low:.3g} up" if high == math.inf else f"{low:.3g} to {high:.3g}"


def _table(audit: Audit) -> list[list[str]]:
    """The clusters that need attention come first, and otherwise the largest."""

    def urgency(row: ClusterRow) -> tuple[bool, bool, int]:
        is_flawed = row.splittable or _merges(row) or not row.connected
        return not is_flawed, row.splittable is False, -row.size

    rows = sorted(audit.clusters, key=urgency)[:_MOST_ROWS]
    columns = {
        "cluster": [_name(row.label) for row in rows],
        "size": [f"{row.size:,}" for row in rows],
        "inside": [_weight(row.inside_weight) for row in rows],
        "boundary": [_weight(row.boundary_weight) for row in rows],
        "pieces": [f"{row.components:,}" for row in rows],
        "splittable": [_split(row) if audit.splits_compete else "" for row in rows],
        "nearest": ["" if row.nearest is None else _name(row.nearest) for row in rows],
        "merge gain": ["" if row.merge_gain is None else f"{row.merge_gain:+.3g}" for row in rows],
        "resolutions": [
            "" if row.max_resolution is None else _span(row.min_resolution or 0, row.max_resolution)
            for row in rows
        ],
        "weakest": [", ".join(map(_name, row.weakest)) for row in rows],
    }
    filled = [[title, *cells] for title, cells in columns.items() if any(cells)]
    return [list(line) for line in zip(*filled, strict=True)]


def _rows_left_out(audit: Audit, means: str) -> list[str]:
    more = len(audit.clusters) - _MOST_ROWS
    return [f"and {counted(more, 'more cluster')}; {means} gives them all"] * (more > 0)


def _why_no_splits(audit: Audit) -> list[str]:
    problem, name = audit.formulation.problem, audit.model
    if audit.splits_compete:
        return []
    if problem.sizes is not None:
        cause = f"the model {name} fixes the sizes; try --model modularity"
    else:
        cause = f"the model {name} allows no more than these {problem.clusters:,} clusters"
        if name in ("penalized", "correlation"):
            cause += f"; try --clusters {audit.partition.clusters + 1}"
    return [f"splits are not judged, since {cause}"]


def _facts(audit: Audit) -> list[tuple[str, str]]:
    objective = number(audit.objective)
    if audit.best is not audit.partition:
        objective += f"; with the splits {number(audit.best_objective)} (--save-better writes that)"
    facts = [("objective", objective)]
    if audit.resolution is not None:
        span = audit.resolution_range
        where = f"from {_span(*span)} no" if span else "at every resolution some"
        facts.append(
            ("resolution", f"{audit.resolution:g}; {where} merge or split is known to gain")
        )
    if audit.splits_compete:
        share, chance = math.floor(1000 * audit.decided_share) / 10, audit.failure_probability
        trust = f"wrong with probability at most {chance:g}" if chance else "deterministic"
        facts.append(("decided", f"{share:g}% of the vertices; the proofs are {trust}"))
    if audit.stopped:
        advice = "; a longer --time-limit may decide more" * (audit.stopped == "time limit")
        facts.append(("stopped", f"{audit.stopped}, after {audit.seconds:.0f} s{advice}"))
    if outliers := audit.partition.outliers:
        facts.append(("outliers", f"{outliers:,}, which have no row"))
    facts += [("note", note) for note in _why_no_splits(audit)]
    return facts + graph_rows(audit.formulation)
