// Random orders of vertices.
#pragma once

#include <vector>

#include "core/graph.hpp"
#include "core/random.hpp"

namespace sbmcert {

// 0..n-1 in random order.
inline std::vector<Vertex> shuffled(Vertex n, Random& random) {
  std::vector<Vertex> order(n);
  for (Vertex i = 0; i < n; ++i) {
    const auto at = random.below(i + 1);
    order[i] = order[at];
    order[at] = i;
  }
  return order;
}

// Calls visit(i) for each vertex in an order that is random, but kind to the cache.
template <class Visit>
void in_random_order(Vertex n, Random& random, Visit&& visit) {
  constexpr Vertex kRun = 512;
  const auto runs = shuffled((n - 1) / kRun + 1, random),
             within = shuffled(std::min(n, kRun), random);
  for (const Vertex run : runs) {
    if (n > kRun) poll_interrupt();
    for (const Vertex at : within) {
      if (at < n - run * kRun) visit(run * kRun + at);
    }
  }
}

}  // namespace sbmcert
