// Gathers vertices that lie close together: into groups that share a root, and into batches of
// roots that share a search.
#pragma once

#include <span>
#include <vector>

#include "checker/network.hpp"

namespace sbmcert {

struct Groups {
  std::vector<Vertex> members;
  std::vector<int32_t> starts{0};
};

// Each candidate joins one group. They become roots in the order given, and take in the nearest
// free candidates within `radius`, while the `demands` of those fit in the root's `room`. Each run
// of kRoots groups has roots that are near each other.
Groups gather(const Network& network, std::span<const float> lengths,
              std::span<const Vertex> candidates, std::span<const double> demands,
              std::span<const double> rooms, double radius);

// The mass at each number of hops from a vertex, until `most` of it has been found.
std::vector<double> mass_by_hops(const Network& network, Vertex start,
                                 std::span<const double> masses, double most);

// The edges that are worth closing cycles with, and the vertices at their ends.
struct ClosingEdges {
  std::vector<double> of_edge;    // its capacity, or 0
  std::vector<double> at_vertex;  // the sum of that
};

// For any number of clusters they are the repulsive edges. For two sides they are those that
// `sides` violates: every odd cycle has one, so leaving out the others loses nothing.
ClosingEdges closing_edges(const Network& network, Labels sides);

}  // namespace sbmcert
