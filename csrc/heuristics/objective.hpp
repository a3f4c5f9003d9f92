// The one objective that every model maximises, and its competitors. See models/base.py.
#pragma once

#include <span>
#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

// sign * (weight inside clusters) - penalty/2 * sum of (mass of a cluster)^2
//                                 - inlier_penalty/2 * (vertices in clusters)
struct Objective {
  const Graph* graph = nullptr;
  double sign = 1, penalty = 0, inlier_penalty = 0;
  std::span<const double> masses;  // empty for a mass of 1 at each vertex
  Label clusters = 0;              // the most allowed; 0 for any number
  std::vector<Vertex> sizes;       // in descending order; empty if they are free
  bool allows_outliers = false;
  // For the searches alone: if given, each cluster's mass is counted from its target.
  std::span<const double> targets = {};

  double mass(Vertex i) const { return masses.empty() ? 1.0 : masses[i]; }
  bool fixes_sizes() const { return !sizes.empty(); }
  Label most_clusters() const { return clusters ? std::min(clusters, graph->n) : graph->n; }
};

}  // namespace sbmcert
