// A Graph from a list of edges in any order.
//
// The result depends on the multiset of edges alone: not on their order, their direction, the way
// they are cut into blocks, or the number of threads.
#pragma once

#include <array>

#include "core/graph.hpp"

namespace sbmcert {

// Part of an edge list. Either every block that is not empty has weights, or none has.
struct EdgeBlock {
  const Vertex* sources;
  const Vertex* targets;
  const double* weights;
  int64_t size;
};

// What to do with a pair that is listed more than once, in either direction.
enum class Duplicates { kOnce, kSum, kMean, kMax };

struct BuildReport {
  int64_t loops = 0;      // listings dropped
  int64_t repeats = 0;    // listings merged into another
  int64_t zeros = 0;      // pairs dropped because their weight is, or comes to, zero
  int64_t conflicts = 0;  // pairs listed with different weights; kOnce keeps the greatest
  std::array<Vertex, 2> first_conflict = {-1, -1};
  std::array<Vertex, 2> first_rounded = {-1, -1};  // whole weights with a sum that no double holds
  bool has_rounded_sums = false;
};

// Needs no memory beyond the Graph itself, unless something is merged. Throws invalid_argument for
// an end outside 0..n-1, a weight that is not finite, or more than kMaxEntries / 2 edges.
// With `decimal`, sums and means are those of core/decimal.hpp, and `first_rounded` is looked for.
Graph graph_from_edges(Vertex n, std::span<const EdgeBlock> blocks,
                       Duplicates duplicates = Duplicates::kOnce, BuildReport* report = nullptr,
                       bool decimal = false);

}  // namespace sbmcert
