// Evaluates every competitor of a problem whose terms are integers, with no rounding.
#pragma once

#include <optional>

#include "checker/competitors.hpp"

namespace sbmcert {

using Wide = __int128_t;

struct EnumerationPlan {
  int bits;        // 32, 64 or 128; the terms' magnitudes must add up to less than 2^(bits - 4)
  int64_t window;  // competitors within this of the best count as ties
  int most_kept;
  Vertex tail;     // how many vertices, the last ones, are labelled from tables
  int64_t chunks;  // about how many pieces of work to make
  double seconds;
};

struct Enumeration {
  std::vector<Labelling> leaders;  // the best `most_kept` of the ties, the best first
  int64_t ties;                    // never too few, and exact if the window is 0 or all were kept
  int64_t visited;
};

// `terms` is n by n. Above the diagonal it holds what two vertices earn in one cluster, and on it
// what a vertex earns in any cluster. Returns nothing if time runs out.
std::optional<Enumeration> enumerate(std::span<const Wide> terms, const Constraints& constraints,
                                     const EnumerationPlan& plan);

}  // namespace sbmcert
