// Simulated annealing, which beats tabu search on large, sparse and frustrated graphs.
#pragma once

#include "core/random.hpp"
#include "heuristics/assignment.hpp"

namespace sbmcert {

// Metropolis sweeps that cool linearly. `heat` is the first temperature, as a share of the typical
// pull on a vertex in a random partition. For an assignment with a table; ignores fixed sizes.
void anneal(Assignment& assignment, double heat, int sweeps, Random& random,
            const Deadline& deadline);

}  // namespace sbmcert
