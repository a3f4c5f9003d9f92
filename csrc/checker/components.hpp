// Connected components.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

// For each vertex, the least vertex of its connected component. Unless `sign` is 0, only the edges
// whose weight has that sign connect.
inline std::vector<Vertex> component_leaders(const Graph& graph, int sign) {
  std::vector<Vertex> leader(graph.n, -1), waiting;
  for (Vertex first = 0; first < graph.n; ++first) {
    if (leader[first] >= 0) continue;
    leader[first] = first;
    for (waiting = {first}; !waiting.empty();) {
      const Vertex i = waiting.back();
      waiting.pop_back();
      graph.for_each_neighbour(i, [&](Vertex j, double weight) {
        if (leader[j] < 0 && sign * weight >= 0) leader[j] = first, waiting.push_back(j);
      });
    }
  }
  return leader;
}

}  // namespace sbmcert
