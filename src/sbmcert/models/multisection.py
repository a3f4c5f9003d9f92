"""Any number of clusters of known sizes: SDP (9) if they are equal, else Perry and Wein's."""

from sbmcert.models.fixed_sizes import FixedSizes


class Multisection(FixedSizes):
    name = "multisection"

    @property
    def claim(self) -> str:
        return f"no partition into {self.sizes_in_words} keeps more edge weight inside clusters"
