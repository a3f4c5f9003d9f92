// Edge weight between vertices and clusters.
#pragma once

#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

// Tables have one column per cluster and, if there are outliers, a last one for them.
inline Label group_of(Label label, Label groups) { return label < 0 ? groups - 1 : label; }

struct EdgeCounts {
  Buffer<double> to_group;  // e(i, l), n by groups
  Buffer<double> between;   // e(k, l), groups by groups
};

EdgeCounts count_edges(const Graph& graph, Labels labels, Label groups);

// For each vertex, the weight that it shares with its own cluster. Needs no table.
Buffer<double> inside_strengths(const Graph& graph, Labels labels);

}  // namespace sbmcert
