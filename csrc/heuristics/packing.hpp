// Meeting a limit on the load of every cluster, which with vertex weights is bin packing.
#pragma once

#include "heuristics/assignment.hpp"

namespace sbmcert {

// Moves vertices out of overloaded clusters, the cheapest first. If that is not enough, packs with
// ever less regard for the objective. It may fail, but never adds to the overload.
void unload(Assignment& assignment, const Deadline& deadline);

}  // namespace sbmcert
