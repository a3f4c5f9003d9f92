// The steps of block Lanczos that touch every vertex. A panel is n rows of kLanes floats.
#pragma once

#include <vector>

#include "core/graph.hpp"

namespace sbmcert {

using Panels = std::span<const float* const>;

// Entries uniform on [-1, 1).
Buffer<float> random_panel(Vertex n, uint64_t seed, uint64_t stream);

// Adds to each lane the far edge of a small ball, weighted by the walks that reach it from the
// centre, with twice the norm of a random panel's lane. That is about what the first few products
// would make of one vertex, at a small part of their cost.
void add_walks(const Graph& graph, const double* scale, uint64_t seed, uint64_t stream,
               float* panel);

// sign * S (A - share * m m^T) S x, where S = diag(scale) and m = masses.
Buffer<float> scaled_product(const Graph& graph, const double* scale, const double* masses,
                             double share, double sign, const float* x);

// The panels, side by side and transposed, times `right`: kLanes rows for each panel.
std::vector<double> inner_products(Vertex n, Panels panels, const float* right);

// The panels, side by side, times `weights`, which has kLanes rows for each panel.
Buffer<float> combine_panels(Vertex n, Panels panels, const float* weights);

}  // namespace sbmcert
