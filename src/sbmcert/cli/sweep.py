"""sbmcert sweep"""

import argparse
from typing import Any

from sbmcert.cli.arguments import given, whole_numbers
from sbmcert.cli.printing import print_result
from sbmcert.cli.random_models import PARAMETERS, add_model_choice, numbers
from sbmcert.core.options import RUNGS
from sbmcert.experiments.checks import CHECKS, QUICK_CHECKS

_GRID = {**PARAMETERS, "signal": "in place of --a: the theorem's exponent, with the threshold at 1"}
_OPTIONS = "trials checks penalty inlier_penalty effort time_limit seed threads scheduler"
_LONGEST_RANGE = 10**6


def grid_values(text: str) -> list[float]:
    """4,5,6 or 4:6:3."""
    if ":" not in text:
        return numbers(text)
    first, last, *count = text.split(":", 2)
    steps = int(count[0]) - 1 if count else 0
    if not 1 <= steps < _LONGEST_RANGE:
        raise argparse.ArgumentTypeError(f"a range is FIRST:LAST:COUNT, from 2 values up: {text!r}")
    return [
        float(f"{(float(first) * (steps - k) + float(last) * k) / steps:.12g}")
        for k in range(steps + 1)
    ]


def grid_shares(text: str) -> list[list[float]]:
    """A comma joins the shares of one point, as in `sample`."""
    return [[share] for share in grid_values(text)] if ":" in text else [numbers(text)]


def grid_sizes(text: str) -> list[list[int]]:
    return [whole_numbers(text)]


def names(text: str) -> list[str]:
    return text.split(",")


def number_or_rule(text: str) -> float | str:
    return text if text.isalpha() else float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_choice(parser)
    parser.add_argument("-o", "--output", metavar="CSV", help="the table to write or resume")
    grid = parser.add_argument_group(
        "grid", "Each takes several values (--n 300 3000) or FIRST:LAST:COUNT (--a 4:8:9)."
    )
    for name, meaning in _GRID.items():
        kind: Any = {"rho": grid_shares, "sizes": grid_sizes}.get(name, grid_values)
        grid.add_argument(f"--{name}", type=kind, nargs="+", action="extend", help=meaning)
    add = parser.add_argument_group("trials").add_argument
    add("--trials", type=int, help="how many at each point of the grid (default 20)")
    add(
        "--checks",
        type=names,
        help=f"some of {','.join(CHECKS)} (default: {','.join(QUICK_CHECKS)})",
    )
    add("--penalty", type=number_or_rule, help="a number, likelihood (default), theorem or degrees")
    add("--inlier-penalty", type=float, help="the price of an inlier in general-penalized")
    add("--effort", choices=RUNGS, help="the last rung of the check 'optimum' (default: cuts)")
    add(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="for each trial of 'optimum' and 'exhaustive' (default 60)",
    )
    add("--seed", type=int, help="the seed of the whole experiment (default 0)")
    add = parser.add_argument_group("running").add_argument
    add("--threads", type=int, help="how many trials run at once (default: every core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead")
    add("--no-progress", dest="progress", action="store_false", help="show no progress bar")


def run(arguments: argparse.Namespace) -> int:
    from sbmcert.experiments.sweeping import sweep

    words = given(arguments, frozenset(_GRID))
    grid: dict[str, Any] = {
        name: [value for word in words[name] for value in word] for name in words
    }
    options = given(arguments, frozenset(_OPTIONS.split()))
    table = sweep(
        arguments.model, output=arguments.output, progress=arguments.progress, **grid, **options
    )
    print_result(table, arguments)
    return 0
