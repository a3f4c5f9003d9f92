"""Clusters of known sizes, with the other vertices as outliers: SDP (15)."""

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
