"""Any number of clusters of known sizes: SDP (9) if they are equal, else Perry and Wein's."""

from collections.abc import Iterator

from sbmcert.bounds.closed_forms import paper, products
from sbmcert.bounds.closed_forms.two_clusters import TwoClusters
from sbmcert.checker.dual import DualPoint
from sbmcert.core.partition import Partition
from sbmcert.models.densities import logarithmic_mean
from sbmcert.models.fixed_sizes import FixedSizes


class Multisection(FixedSizes):
    name = "multisection"

    @property
    def claim(self) -> str:
        return f"no partition into {self.sizes_in_words} keeps more edge weight inside clusters"

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        p, q = self.densities(partition)
        if self.relaxation.balanced:
            yield paper.equal_sizes(self, partition, q)
        else:
            yield paper.any_sizes(self, partition, logarithmic_mean(p, q))

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        if self.clusters == 2:
            yield from TwoClusters(self, partition).search()
            return
        p, q = self.densities(partition)
        tau = logarithmic_mean(p, q)
        # With equal sizes λ only shifts γ.
        multipliers = [tau + share * (p - q) for share in (0, -0.1, 0.1, -0.2, 0.2, -0.05, 0.05)]
        for lift in products.LIFTS:
            for lam in [0.0] if self.relaxation.balanced else multipliers:
                yield products.on_differences(self, partition, lam, lift=lift)
