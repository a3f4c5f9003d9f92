"""sbmcert sdp GRAPH"""

import argparse

from sbmcert.cli.arguments import add_model_options, add_run_options, given
from sbmcert.cli.printing import print_result
from sbmcert.cli.reading import add_read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", metavar="GRAPH", help="an edge list or other graph file; - for standard input")
    add("labels", metavar="LABELS", nargs="?", help="a partition to take sizes or a penalty from")
    add("--solver", help="lowrank (the default), scs, or another solver that cvxpy has")
    add("--tolerance", type=float, help="the relative accuracy to reach (default 1e-5)")
    add("-o", "--output", metavar="LABELS", help="write the rounded partition")
    add_model_options(parser)
    add_run_options(parser, ladder=False)
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from sbmcert.api.inputs import Options
    from sbmcert.api.sdp import solve_sdp

    options = given(arguments, Options.__optional_keys__ | {"solver", "tolerance", "output"})
    print_result(solve_sdp(arguments.graph, arguments.labels, **options), arguments)
    return 0
