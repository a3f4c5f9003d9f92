"""sbmcert audit GRAPH LABELS"""

import argparse

from sbmcert.cli.arguments import add_model_options, add_run_options, given
from sbmcert.cli.printing import print_result
from sbmcert.cli.reading import add_read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", metavar="GRAPH", help="an edge list or other graph file; - for standard input")
    add("labels", metavar="LABELS", help="a file of 'id label' rows, or a vertex attribute")
    add("-o", "--output", metavar="TABLE", help="write a row for each cluster, as CSV")
    add("--save-better", metavar="FILE", help="write the labels with the splits that gain, if any")
    add_model_options(parser)
    add_run_options(parser)
    add_read_options(parser)
    parser.epilog = (
        "With no model, it judges by modularity, or by correlation if a weight is negative.\n"
        "Exit status: 0 whatever it finds, 2 bad input."
    )


def run(arguments: argparse.Namespace) -> int:
    from sbmcert.api.audit import audit
    from sbmcert.api.inputs import Options

    names = Options.__optional_keys__ | {"output", "save_better"}
    print_result(audit(arguments.graph, arguments.labels, **given(arguments, names)), arguments)
    return 0
