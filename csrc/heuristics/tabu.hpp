// Tabu search: always make the best move, even downhill, and leave that vertex alone for a while.
//
// With fixed sizes a move leaves one group over and one under. The following moves take a vertex
// out of the group that is over, until one goes to the group that is under: an ejection chain.
#pragma once

#include "core/random.hpp"
#include "heuristics/assignment.hpp"

namespace sbmcert {

struct TabuPlan {
  int64_t patience;  // give up after about this many moves with no new best
  int64_t tenure;    // a moved vertex rests for up to this many moves
};

// Leaves the assignment at the best admissible partition met or, if none was better, at one that
// ties. With two groups, no single move or swap improves on it. Returns whether it gained.
bool tabu_search(Assignment& assignment, TabuPlan plan, Random& random, const Deadline& deadline);

}  // namespace sbmcert
