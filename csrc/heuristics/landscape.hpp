// What the searches need to know of a problem, worked out once.
#pragma once

#include "core/random.hpp"
#include "heuristics/contraction.hpp"
#include "heuristics/objective.hpp"

namespace sbmcert {

enum class Family {
  kPartitioning,  // the least cut of positive weights, under a limit or at fixed sizes
  kClustering,    // any number of clusters, of any sizes
  kOther,
};

Family family_of(const Objective& objective);

// Up to `size` vertices, breadth first from a random one, and from others if that one's component
// runs out.
std::vector<Vertex> random_ball(const Graph& graph, size_t size, Random& random);

// Whether balls have thin surfaces, as in meshes, road maps and nearest-neighbour graphs of few
// dimensions. There the spectrum converges slowly and says little.
bool is_meshlike(const Graph& graph);

// An objective's penalties, as a Level and a Clusterer take them.
struct Masses {
  explicit Masses(const Objective& objective);

  std::vector<double> coefficients, of_vertices;
};

}  // namespace sbmcert
