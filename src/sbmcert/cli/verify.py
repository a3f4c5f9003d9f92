"""sbmcert verify GRAPH CERTIFICATE"""

import argparse

from sbmcert.cli.arguments import add_run_options, given
from sbmcert.cli.printing import print_result
from sbmcert.cli.reading import add_read_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help="the graph, read as when it was certified")
    parser.add_argument("certificate", metavar="CERTIFICATE", help="from --save-certificate")
    add = parser.add_argument
    add("partition", metavar="LABELS", nargs="?", help="the partition that it must be about")
    add("--labels", metavar="LABELS", help="the same, as an option")
    add_run_options(parser, ladder=False, searches=False)
    add_read_options(parser)
    parser.epilog = "Exit status: 0 if the file proves what it claims, 2 if it is rejected."


def run(arguments: argparse.Namespace) -> int:
    from sbmcert.api.verify import verify
    from sbmcert.io import ReadOptions

    options = given(arguments, ReadOptions.__optional_keys__ | {"deterministic", "threads"})
    labels = arguments.labels or arguments.partition
    print_result(verify(arguments.graph, arguments.certificate, labels, **options), arguments)
    return 0
