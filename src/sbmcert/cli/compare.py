"""sbmcert compare GRAPH [LABELS]"""

import argparse

from sbmcert.cli.arguments import add_model_options, add_run_options, given
from sbmcert.cli.printing import print_result
from sbmcert.cli.reading import add_read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", metavar="GRAPH", help="an edge list or other graph file; - for standard input")
    add("labels", metavar="LABELS", nargs="?", help="a partition to put beside the others")
    add(
        "--solver", help="lowrank, scs or another cvxpy solver (default: lowrank, and scs if small)"
    )
    add_model_options(parser)
    add_run_options(parser, ladder=False)
    add_read_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from sbmcert.api.compare import compare
    from sbmcert.api.inputs import Options

    names = Options.__optional_keys__ | {"solver"}
    print_result(compare(arguments.graph, arguments.labels, **given(arguments, names)), arguments)
    return 0
