// Finds the cuts that Y = V Vᵀ violates.
#pragma once

#include <vector>

#include "checker/operator.hpp"

namespace sbmcert {

// The numbers are those of `Kind` in checker/cuts.py.
enum class CutKind : int32_t { kTransitive = 0, kPigeonhole = 1, kFloor = 2 };

struct Cut {
  CutKind kind;
  Vertex i, j, k;
  double amount;  // a violation, or a multiplier
};

struct Vectors {
  const double* data;
  int64_t n;
  int rank;

  const double* row(int64_t i) const { return data + i * rank; }
};

// For each base pair, a triangle that is about the most violated. The third vertex is any vertex
// of a small graph; in a large one it is a neighbour in `graph` or one of a random sample.
std::vector<Cut> violated_triangles(const Graph& graph, Vectors v, std::span<const Vertex> first,
                                    std::span<const Vertex> second, bool two_sided,
                                    double least_violation, uint64_t seed);

// Entries of Y under `ceiling`: all of them, or a random sample of about `most`.
std::vector<Cut> low_entries(Vectors v, double ceiling, double floor, int64_t most, uint64_t seed);

}  // namespace sbmcert
