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

// Terms that add up, with no rounding, to the in-cluster weight of `to` less that of `from`.
std::vector<double> inside_weight_change(const Graph& graph, Labels from, Labels to);

// The greatest number of which every weight is a whole multiple, after multiplying the weights by
// `scale` and rounding them; 0 if that moves one by more than its own rounding error.
double common_divisor(const Graph& graph, double scale);

}  // namespace sbmcert
