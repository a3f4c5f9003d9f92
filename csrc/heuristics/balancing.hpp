// Lessens the cut on one graph, while keeping the mass of each part within its capacity.
#pragma once

#include "core/random.hpp"
#include "heuristics/contraction.hpp"

namespace sbmcert {

struct Cooling {
  double sweeps = 110;  // over the border; fewer if it holds much of a large graph
  double heat = 0.33;   // the first temperature, as a share of Border::pull()
  double rigour = 1;    // scales the price of overload
};

// Anneals the border, with a price on overload that stiffens as it cools. Returns the cut plus the
// last price, and keeps the old labels if they are better by that measure. If `strict`, it ends
// within the capacities if it can, and not merely near them.
double anneal_within(Level level, std::span<const double> capacities, Labelling& labels,
                     Cooling cooling, bool strict, Random& random, const Deadline& deadline);

}  // namespace sbmcert
