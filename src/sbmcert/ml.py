"""Maximum likelihood by search: exhaustive where that is feasible, and local everywhere."""

from sbmcert.api.baselines import SearchResult, exhaustive, local_swap

__all__ = ["SearchResult", "exhaustive", "local_swap"]
