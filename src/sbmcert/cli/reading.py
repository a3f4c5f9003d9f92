"""The options that say how to read a graph and its labels."""

import argparse

from sbmcert.core.options import DECIMALS, DUPLICATES, FORMATS


def add_read_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "reading (needed only when a message asks for one)"
    ).add_argument
    answers = ("yes", "no")
    add("--format", choices=FORMATS, metavar="FORMAT", help="one of " + ", ".join(FORMATS))
    add("--header", choices=answers, help="whether the edge list starts with a header")
    add("--columns", metavar="S,T[,W]", help="source, target and weight, by name or number from 1")
    add("--delimiter", metavar="MARK", help="what separates fields: a mark, 'tab' or 'space'")
    add("--decimal", choices=DECIMALS, metavar="MARK", help="the decimal mark: a point or a comma")
    add("--encoding", help="the encoding of text files (default: UTF-8)")
    add("--weight", metavar="NAME", help="the column or edge attribute that holds the weights")
    add("--unweighted", action="store_true", help="give every edge the weight 1")
    add("--duplicates", choices=DUPLICATES, help="how to merge a pair that is listed again")
    add("--directed", action="store_true", help="read each row or entry as an arc")
    add("--undirected", action="store_true", help="merge mirrored arcs and parallel edges")
    add("--loops", choices=("keep", "drop"), help="what to do with self-loops (default: keep)")
    add("--comments", metavar="MARKS", help="what starts a comment: '#', '%%', '#%%' or 'none'")
    add("--vertex-weights", metavar="SOURCE", help="a file, a vertex attribute, or 'none'")
    add("--label-header", choices=answers, help="whether the labels start with a header")
    add("--label-columns", metavar="ID,LABEL", help="as --columns, for the labels")
    add("--label-delimiter", metavar="MARK", help="as --delimiter, for the labels")
    add("--outlier-label", metavar="LABEL", help="the label of outliers (default: outlier)")
