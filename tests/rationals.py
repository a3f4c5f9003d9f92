"""Matrices of Fractions."""

from fractions import Fraction

import numpy as np


def exactly(numbers):
    """Doubles as they are."""
    return np.frompyfunc(Fraction, 1, 1)(np.asarray(numbers).astype(object))


def is_semidefinite(matrix):
    """By LDLᵀ: no pivot is negative, and a zero pivot has a zero row."""
    rest = matrix
    assert np.array_equal(rest, rest.T)
    while len(rest):
        pivot, row, rest = Fraction(rest[0, 0]), rest[0, 1:], rest[1:, 1:]
        if pivot < 0 or (pivot == 0 and row.any()):
            return False
        if pivot:
            rest = rest - np.outer(row, row / pivot)
    return True
