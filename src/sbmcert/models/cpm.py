"""The constant Potts model of Traag, Van Dooren and Nesterov, as leidenalg gives its quality."""

from sbmcert.core.exact import Exact, Fraction
from sbmcert.core.graph import Graph
from sbmcert.core.options import ModelOptions
from sbmcert.core.partition import Partition
from sbmcert.core.problem import Penalty, Problem
from sbmcert.core.weights import Weights
from sbmcert.models.base import Model


class ConstantPotts(Model):
    """inside - resolution·(pairs inside), and twice that for an undirected graph.

    A cluster of total size S has S(S - 1) ordered pairs, which count half if there is no direction.
    If the graph has a loop, each vertex is also a pair with itself.
    """

    name = "cpm"
    takes = frozenset({"resolution"})
    counts_loops = takes_vertex_weights = True

    def __init__(self, graph: Graph, options: ModelOptions, partition: Partition | None) -> None:
        resolution, measured = self.read_resolution(options)
        sizes = None if graph.vertex_weights is None else Exact.of(graph.vertex_weights)
        total = sizes.total() if sizes else graph.n
        price = resolution if graph.arcs is None else 2 * resolution
        constant = Fraction(price * total, 2)
        if graph.loops is not None:
            constant += Exact.of(graph.loops).total() - resolution * total
        self.problem = Problem(
            Weights(graph),
            constant=constant,
            penalties=(Penalty(price, sizes),) if price else (),
            measured=measured,
            unit=2 if graph.arcs is None else 1,
        )

    @property
    def claim(self) -> str:
        sized = "" if self.problem.graph.vertex_weights is None else ", with these vertex sizes"
        return (
            "no partition, into any number of clusters, has a higher CPM quality at resolution "
            f"{self.settings['resolution']:g}{sized}"
        )
