// Local repair of the two-cluster certificate, by triangles that are tight at the partition.
//
// Flip signs so that the partition is all ones; an edge is then positive if it is satisfied. At a
// weak vertex i, one triangle cancels a negative edge ik against a positive edge ij and leaves a
// negative edge jk. That keeps d_i, costs j twice the weight, and uncouples i from the graph.
// Where sizes or a penalty lower d_i, positive edges are left over. The same triangle, with no edge
// ik to cancel, spreads each over many vertices k, and so divides its pull on i among them.
#pragma once

#include "bounds/separate.hpp"

namespace sbmcert {

struct Repair {
  std::vector<Cut> triangles;  // in the flipped signs, with their multipliers
  std::vector<Vertex> loose;   // still barely held, as a vertex that ties is
  std::vector<double> needs;   // about how much more d each of those needs
};

// A vertex is weak if d_i < caution·Σ w²/d_j over its neighbours, the level at which S turns
// negative if caution is 1. `sides` is ±1, and `sign` multiplies the weights.
Repair repair_weak_vertices(const Graph& graph, double sign, Numbers sides, Numbers d,
                            double caution);

}  // namespace sbmcert
