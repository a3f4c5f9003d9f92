"""Clusters of known sizes, with the other vertices as outliers: SDP (15)."""

from collections.abc import Iterator

from sbmcert.bounds.closed_forms import paper, products
from sbmcert.checker.dual import DualPoint
from sbmcert.core.partition import Partition
from sbmcert.models.densities import logarithmic_mean, noise_norm
from sbmcert.models.fixed_sizes import FixedSizes


class General(FixedSizes):
    name = "general"
    allows_outliers = True

    @property
    def claim(self) -> str:
        return (
            f"no choice of {self.sizes_in_words}, with the rest as outliers, "
            "keeps more edge weight inside clusters"
        )

    def paper_duals(self, partition: Partition) -> Iterator[DualPoint]:
        # ψ₁ = ψ₂ = (τ - b)/2, as in Corollary 2, and the limit of ‖A - E[A]‖.
        p, q = self.densities(partition)
        largest = max(self.sizes)
        eta = noise_norm(self.graph, largest * p + (self.graph.n - largest) * q)
        yield paper.any_sizes(self, partition, logarithmic_mean(p, q), eta)

    def tuned_duals(self, partition: Partition) -> Iterator[DualPoint]:
        return products.with_outliers(self, partition, self.densities(partition)[0])
