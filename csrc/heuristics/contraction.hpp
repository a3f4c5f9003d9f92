// Smaller graphs made from larger ones. Their rows are unsorted, and they are not summarized.
#pragma once

#include <vector>

#include "core/labels.hpp"

namespace sbmcert {

// A graph with the same number of masses at each vertex, side by side.
struct Level {
  const Graph& graph;
  std::span<const double> masses;

  size_t terms() const { return masses.size() / graph.n; }
};

struct OwnedLevel {
  Graph graph;
  std::vector<double> masses;

  operator Level() const { return {graph, masses}; }
};

// The vertices of each cluster, in increasing order.
class Members {
 public:
  Members(Labels labels, Label clusters);

  std::span<const Vertex> operator[](Label k) const {
    return {vertices_.data() + starts_[k], vertices_.data() + starts_[k + 1]};
  }

 private:
  std::vector<Vertex> starts_, vertices_;
};

// Each vertex in a cluster of its own.
Labelling singletons(Vertex n);

// One vertex for each block.
OwnedLevel contract(Level fine, Labels block, Label blocks);

// The subgraph on `vertices`. `place` is scratch: -1 for each vertex, before and after.
OwnedLevel induce(Level whole, std::span<const Vertex> vertices, std::span<Vertex> place);

// The label of each block, whose vertices must agree. Empty labels stay empty.
Labelling labels_of_blocks(Labels labels, Labels block, Label blocks);

// The label of each vertex, from that of its block.
Labelling labels_of_vertices(Labels block_labels, Labels block);

// The connected pieces of the intersections of two partitions' clusters, numbered from 0.
Labelling overlay(const Graph& graph, Labels first, Labels second);

// Blocks that hardly shrink the graph would make a recursion deep and costly.
inline bool shrinks(const Graph& graph, Label blocks) { return blocks < graph.n - graph.n / 32; }

}  // namespace sbmcert
