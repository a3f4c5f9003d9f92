// The graph that flows travel in.
//
// An edge is *attractive* if the objective gains by keeping its ends together, and *repulsive* if
// it gains by parting them. It is *violated* if the partition does the opposite.
//
// For any number of clusters, nodes are vertices and arcs are attractive edges. For two sides, a
// vertex has a second node, for walks with an odd number of repulsive edges, and every edge makes
// arcs. Either way, a walk from node(u) to node(v) with no violated edge puts u and v together.
//
// Nodes and edges are numbered in breadth-first order, which keeps a search within the caches.
#pragma once

#include <span>
#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

struct Arc {
  int32_t head, edge;
};

struct ArcRows {
  std::vector<int32_t> offsets{0};
  std::vector<Arc> arcs;

  std::span<const Arc> operator[](int32_t row) const {
    return {arcs.data() + offsets[row], arcs.data() + offsets[row + 1]};
  }
  void end_row() { offsets.push_back(std::ssize(arcs)); }
};

struct Network {
  // An edge is attractive if its weight has the sign of `sign`.
  Network(const Graph& graph, int sign, bool two_sides);

  Vertex n() const { return std::ssize(vertices); }
  int32_t nodes() const { return n() * copies; }
  int32_t edges() const { return std::ssize(capacities); }
  int32_t node(Vertex v) const { return ranks[v] * copies; }
  Vertex vertex(int32_t node) const { return vertices[node / copies]; }

  int copies;
  std::vector<Vertex> vertices, ranks;  // the breadth-first order, and its inverse
  std::vector<double> capacities;       // of each edge: the size of its weight
  ArcRows arcs;                         // from each node
  // For each node: a walk from it to `head`, closed by `edge`, has a violated edge in every
  // partition.
  ArcRows conflicts;
};

}  // namespace sbmcert
