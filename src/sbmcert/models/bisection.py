"""Two clusters of known sizes: SDP (3)."""

from sbmcert.models.fixed_sizes import FixedSizes


class Bisection(FixedSizes):
    name = "bisection"
    required_clusters = 2

    @property
    def claim(self) -> str:
        return f"no split into {self.sizes_in_words} keeps more edge weight inside clusters"
