// Graphs from the block models, in O(n + m) time. The seed alone decides the result.
#pragma once

#include <optional>

#include "core/graph.hpp"

namespace sbmcert {

// A uniformly random labelling with sizes[k] vertices in cluster k. The rest are outliers.
Buffer<Label> shuffled_labels(Vertex n, std::span<const Vertex> sizes, uint64_t seed);

// Each pair is an edge with probability p inside a cluster, and q otherwise. With `flip`, edges
// weigh +1 inside a cluster and -1 elsewhere, and each sign is reversed with that probability.
Graph sample_graph(Labels labels, Label clusters, double p, double q, std::optional<double> flip,
                   uint64_t seed);

}  // namespace sbmcert
