"""Two clusters of known sizes: SDP (3)."""

from collections.abc import Iterator

from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.checker.dual import DualPoint
from sbmcert.core.partition import Partition
from sbmcert.models.densities import logarithmic_mean
from sbmcert.models.fixed_sizes import FixedSizes


class Bisection(FixedSizes):
    name = "bisection"
    required_clusters = 2

    @property
    def claim(self) -> str:
        return f"no split into {self.sizes_in_words} keeps more edge weight inside clusters"

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        family = TwoClusters(self, partition)
        m = family.imbalance
        yield family.dual(m * logarithmic_mean(*self.densities(partition)) if m else 0.0)

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        return TwoClusters(self, partition).search()
