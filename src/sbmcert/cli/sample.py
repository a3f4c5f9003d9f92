"""sbmcert sample"""

import argparse
from pathlib import Path

from sbmcert.cli.arguments import given
from sbmcert.cli.random_models import SETTING_OPTIONS, add_setting_options
from sbmcert.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_options(parser, needs_a=True)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="GRAPH", help="the file for the graph")
    add(
        "--labels",
        help="the file for the planted partition (default: GRAPH with the ending .labels)",
    )
    add("--seed", type=int, help="the same seed gives the same graph (default 0)")
    add("--threads", type=int, help="the most threads to use (default: every core)")


def run(arguments: argparse.Namespace) -> int:
    from sbmcert.experiments.sampling import sample
    from sbmcert.io import write_graph, write_labels
    from sbmcert.io.files import check_output
    from sbmcert.io.text import plain

    output = Path(arguments.output)
    check_output(output)
    labels = Path(arguments.labels or Path(str(output).removesuffix(".gz")).with_suffix(".labels"))
    check_output(labels)
    if labels.resolve() == output.resolve():
        raise InputError("the graph and its labels need two files; name another --labels")
    drawn = sample(**given(arguments, SETTING_OPTIONS | {"seed", "threads"}))
    write_graph(output, drawn.graph)
    write_labels(labels, drawn.partition)
    print(
        f"Wrote {drawn.graph.n:,} vertices and {drawn.graph.m:,} edges to {plain(output)}, "
        f"and the planted partition to {plain(labels)}."
    )
    return 0
