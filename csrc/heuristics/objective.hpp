// What the searches maximise, and over which partitions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

// coefficient/2 * sum over clusters of (mass of the cluster)^2
struct Penalty {
  double coefficient = 0;
  std::span<const double> masses = {};  // empty for a mass of 1 at each vertex

  double mass(Vertex i) const { return masses.empty() ? 1.0 : masses[i]; }
};

// sign * (weight inside clusters) + (linear terms of the vertices in clusters) - penalties
struct Objective {
  const Graph* graph = nullptr;
  double sign = 1;
  // The first penalty stands apart, because most problems have no other and it must be quick.
  double penalty = 0;
  std::span<const double> masses = {};
  std::vector<Penalty> further_penalties = {};
  double common_linear = 0;
  std::span<const double> linears = {};  // empty for `common_linear` at each vertex

  Label clusters = 0;              // the most allowed; 0 for any number
  std::vector<Vertex> sizes = {};  // in descending order; empty if they are free
  bool allows_outliers = false;
  std::optional<int64_t> limit = {};            // on the load of a cluster: its vertices' weight
  std::span<const int64_t> limit_weights = {};  // empty for a weight of 1 at each vertex

  double mass(Vertex i) const { return masses.empty() ? 1.0 : masses[i]; }
  double linear(Vertex i) const { return linears.empty() ? common_linear : linears[i]; }
  int64_t load(Vertex i) const { return limit_weights.empty() ? 1 : limit_weights[i]; }
  bool fixes_sizes() const { return !sizes.empty(); }
  Label most_clusters() const { return clusters ? std::min(clusters, graph->n) : graph->n; }
};

}  // namespace sbmcert
