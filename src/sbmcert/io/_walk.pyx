# cython: language_level=3, wraparound=False, initializedcheck=False
"""The loops that walk Python objects: NetworkX adjacency and id mappings, into arrays."""

import numpy as np

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t

cdef extern from "Python.h":
    ctypedef struct PyDictObject:
        void* ma_keys
    bint PyDict_CheckExact(PyObject*)
    void __builtin_prefetch(const void*)


def plain_integers(list values):
    """The values as int64, or None unless all are integers that fit."""
    cdef Py_ssize_t k
    cdef int overflow = 0
    result = np.empty(len(values), dtype=np.int64)
    cdef int64_t[::1] out = result
    for k in range(out.shape[0]):
        value = values[k]
        if type(value) is not int and not isinstance(value, np.integer):
            return None
        out[k] = PyLong_AsLongLongAndOverflow(value, &overflow)
        if overflow:
            return None
    return result


def factorize(list values, dict codes):
    """The code of each value. A value that `codes` lacks is added, with the next number."""
    cdef Py_ssize_t k
    result = np.empty(len(values), dtype=np.int32)
    cdef int32_t[::1] out = result
    for k in range(out.shape[0]):
        value = values[k]
        code = codes.get(value)
        if code is None:
            code = codes[value] = len(codes)
        out[k] = code
    return result


def look_up(list values, dict codes):
    """The code of each value, or -1."""
    cdef Py_ssize_t k
    result = np.empty(len(values), dtype=np.int32)
    cdef int32_t[::1] out = result
    for k in range(out.shape[0]):
        out[k] = codes.get(values[k], -1)
    return result


def pair_ends(list pairs):
    """The first and the second integer of each tuple."""
    cdef Py_ssize_t k
    sources, targets = np.empty(len(pairs), dtype=np.int32), np.empty(len(pairs), dtype=np.int32)
    cdef int32_t[::1] first = sources, second = targets
    for k in range(first.shape[0]):
        first[k], second[k] = pairs[k]
    return sources, targets


@cython.final
cdef class _Edges:
    cdef int32_t[::1] sources, targets
    cdef double[::1] weights
    cdef Py_ssize_t size, weighted
    cdef object key

    def __init__(self, key, room):
        self.key = key
        self.sources = np.empty(room, dtype=np.int32)
        self.targets = np.empty(room, dtype=np.int32)
        self.weights = np.empty(room)

    cdef int add(self, int32_t source, int32_t target, data) except -1:
        cdef double weight = 1
        if self.size == self.sources.shape[0]:
            self.sources = np.concatenate([self.sources] * 2)
            self.targets = np.concatenate([self.targets] * 2)
            self.weights = np.concatenate([self.weights] * 2)
        value = (<dict>data).get(self.key, self) if type(data) is dict else data.get(self.key, self)
        if value is not self:
            self.weighted += 1
            try:
                weight = value
            except (TypeError, OverflowError):
                weight = float("nan")
        self.sources[self.size] = source
        self.targets[self.size] = target
        self.weights[self.size] = weight
        self.size += 1
        return 0


cdef inline void _prefetch(void* address) noexcept:
    __builtin_prefetch(address)
    __builtin_prefetch(<char*>address + 56)


def adjacency_edges(adjacency, dict index, key, bint directed, bint multiple):
    """Sources, targets and weights from NetworkX's dict of dicts, and how many edges had `key`.

    A missing weight is 1, and one that is not a number is NaN.
    """
    adjacency = list(adjacency)
    cdef _Edges edges = _Edges(key, 1 + sum([len(pair[1]) for pair in adjacency]))
    cdef int32_t[::1] targets = np.empty(len(index), dtype=np.int32)
    cdef int32_t source, least
    cdef Py_ssize_t position, k
    cdef PyObject *neighbour
    cdef PyObject *data
    cdef dict row
    # Each neighbour, each dict of attributes and its table is a cache miss. A pass over the row for
    # each kind lets the misses overlap, and skips the attributes of edges that were already met.
    for node, neighbours in adjacency:
        PyErr_CheckSignals()
        source = index[node]
        least = 0 if directed else source
        row = neighbours if type(neighbours) is dict else dict(neighbours)
        position = 0
        while PyDict_Next(row, &position, &neighbour, &data):
            _prefetch(neighbour)
        position = k = 0
        while PyDict_Next(row, &position, &neighbour, &data):
            name = <object>neighbour
            targets[k] = index[name]
            if targets[k] >= least:
                _prefetch(data)
            k += 1
        position = k = 0
        while PyDict_Next(row, &position, &neighbour, &data):
            if targets[k] >= least and PyDict_CheckExact(data):
                _prefetch((<PyDictObject*>data).ma_keys)
            k += 1
        position = k = 0
        while PyDict_Next(row, &position, &neighbour, &data):
            if targets[k] >= least:
                attributes = <object>data
                if multiple:
                    for parallel in attributes.values():
                        edges.add(source, targets[k], parallel)
                else:
                    edges.add(source, targets[k], attributes)
            k += 1
    columns = [edges.sources, edges.targets, edges.weights]
    return *[np.asarray(column)[: edges.size] for column in columns], edges.weighted
