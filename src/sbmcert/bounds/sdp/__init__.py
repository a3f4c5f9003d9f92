"""Solvers for the relaxations. Their dual points are proposals, like any other."""
