"""Files and other libraries' objects, in and out."""

from sbmcert.io.graphs import as_graph, as_graph_of_format_1, read_graph
from sbmcert.io.leiden import LeidenSettings, leiden_settings
from sbmcert.io.options import ReadOptions
from sbmcert.io.partitions import as_partition, read_inputs
from sbmcert.io.quadratic import Quadratic, as_quadratic, quadratic_kind
from sbmcert.io.writing import write_graph, write_labels

__all__ = [
    "LeidenSettings",
    "Quadratic",
    "ReadOptions",
    "as_graph",
    "as_graph_of_format_1",
    "as_partition",
    "as_quadratic",
    "leiden_settings",
    "quadratic_kind",
    "read_graph",
    "read_inputs",
    "write_graph",
    "write_labels",
]
