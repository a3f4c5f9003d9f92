// How good a labelling is, in floating point and up to a constant.
#pragma once

#include "heuristics/objective.hpp"

namespace sbmcert {

struct Score {
  int64_t overload = 0;
  double value = 0, noise = 0;

  bool beats(const Score& other) const {
    return overload != other.overload ? overload < other.overload : value > other.value + noise;
  }
};

Score score(const Objective& objective, Labels labels);

// Whether labels numbered from 0 meet every constraint but the limit.
bool has_admissible_sizes(const Objective& objective, Labels labels);

// What each cluster adds to the objective.
std::vector<double> cluster_values(const Objective& objective, Labels labels);

// The total by which clusters exceed the limit; 0 if there is none.
int64_t overload(const Objective& objective, Labels labels);

}  // namespace sbmcert
