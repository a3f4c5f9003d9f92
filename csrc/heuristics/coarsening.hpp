// Small blocks of neighbours, for the partitioner to contract.
#pragma once

#include "core/random.hpp"
#include "heuristics/contraction.hpp"

namespace sbmcert {

// Each vertex that is still alone joins the block that it shares most with, for that block's mass.
// No block outweighs `most_mass` or, if `fences` are given, has two of their labels. Blocks are
// named after one of their vertices.
Labelling gather_neighbours(Level level, Labels fences, double most_mass, Random& random);

}  // namespace sbmcert
