// Moves of whole blocks of vertices, after the Leiden algorithm of Traag, Waltman and van Eck.
#pragma once

#include "core/random.hpp"
#include "heuristics/assignment.hpp"

namespace sbmcert {

// Descends, gathers each cluster into well-knit blocks, contracts them, and repeats on the smaller
// graph. For free sizes and no outliers. Without `split`, the blocks are whole clusters, which is
// much cheaper and can only merge them. Returns whether anything moved.
bool multilevel_cycle(const Objective& objective, Labelling& labels, bool split, Random& random,
                      const Deadline& deadline);

// Contracts small blocks again and again, then runs tabu search on each graph from the smallest
// back to this one, as graph partitioners do. This straightens the long borders that meshes have.
// Fixed sizes are only approached, through a penalty. For a limited number of clusters, which the
// labels must keep to, and no outliers.
void refinement_cycle(const Objective& objective, Labelling& labels, Random& random,
                      const Deadline& deadline);

}  // namespace sbmcert
