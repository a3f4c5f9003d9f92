#include "checker/network.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace sbmcert {

Network::Network(const Graph& graph, int sign, bool two_sides)
    : copies(two_sides ? 2 : 1), ranks(graph.n, -1) {
  if (std::max<int64_t>(graph.n, graph.entries()) > INT32_MAX / copies) {
    throw std::invalid_argument("the graph is too large for a flow");
  }
  const auto rank = [&](Vertex v) {
    if (ranks[v] < 0) ranks[v] = n(), vertices.push_back(v);
    return ranks[v];
  };
  const Vertex* neighbours = graph.neighbours.data();
  Buffer<int32_t> edge_at(graph.entries());
  arcs.arcs.reserve(graph.entries() * copies);
  for (Vertex at = 0, unseen = 0; at < graph.n; ++at) {
    if (at % 1024 == 0) poll_interrupt();
    while (at == n()) rank(unseen++);
    const Vertex u = vertices[at];
    for (int64_t entry = graph.offsets[u]; entry < graph.offsets[u + 1]; ++entry) {
      const Vertex v = neighbours[entry];
      if (rank(v) < at) continue;
      const Vertex* mirror =
          std::lower_bound(neighbours + graph.offsets[v], neighbours + graph.offsets[v + 1], u);
      edge_at[entry] = edge_at[mirror - neighbours] = edges();
      capacities.push_back(std::abs(graph.weight(entry)));
    }
    for (int parity = 0; parity < copies; ++parity) {
      for (int64_t entry = graph.offsets[u]; entry < graph.offsets[u + 1]; ++entry) {
        const int32_t head = node(neighbours[entry]), edge = edge_at[entry];
        const bool repulsive = sign * graph.weight(entry) < 0;
        if (two_sides || !repulsive) arcs.arcs.push_back({head + (parity ^ repulsive), edge});
        if (two_sides ? parity == 0 : repulsive)
          conflicts.arcs.push_back({head + !repulsive, edge});
      }
      arcs.end_row();
      conflicts.end_row();
    }
  }
}

}  // namespace sbmcert
