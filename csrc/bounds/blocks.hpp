// Biconnected components, by Hopcroft and Tarjan's depth-first search. Not trusted.
#pragma once

#include <algorithm>
#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

// The block of each edge i < j, in the order of the rows. Blocks are numbered from 0.
inline std::vector<Label> edge_blocks(const Graph& graph) {
  constexpr Vertex kUnseen = -1;
  // `low` is the least depth that an edge from a vertex's subtree reaches.
  std::vector<Vertex> depth(graph.n, kUnseen), low(graph.n), parent(graph.n), order;
  std::vector<int64_t> next(graph.offsets.data(), graph.offsets.data() + graph.n);
  for (Vertex root = 0; root < graph.n; ++root) {
    if (depth[root] != kUnseen) continue;
    depth[root] = low[root] = 0, parent[root] = kUnseen;
    for (Vertex i = root; i != kUnseen;) {
      if (next[i] == graph.offsets[i + 1]) {
        if (i != root) low[parent[i]] = std::min(low[parent[i]], low[i]);
        i = parent[i];
      } else if (const Vertex j = graph.neighbours[next[i]++]; depth[j] == kUnseen) {
        depth[j] = low[j] = depth[i] + 1, parent[j] = i;
        order.push_back(i = j);
      } else {
        low[i] = std::min(low[i], depth[j]);
      }
    }
  }
  // An edge lies in the block of the tree edge above its deeper end.
  std::vector<Label> above(graph.n), blocks;
  Label count = 0;
  for (const Vertex i : order) above[i] = low[i] < depth[parent[i]] ? above[parent[i]] : count++;
  blocks.reserve(graph.entries() / 2);
  for (Vertex i = 0; i < graph.n; ++i) {
    graph.for_each_neighbour(i, [&](Vertex j, double) {
      if (i < j) blocks.push_back(above[depth[i] > depth[j] ? i : j]);
    });
  }
  return blocks;
}

}  // namespace sbmcert
