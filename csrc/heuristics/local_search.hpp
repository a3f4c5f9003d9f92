// The local search of every model. Untrusted: the caller checks what it returns.
#pragma once

#include "core/labels.hpp"
#include "heuristics/objective.hpp"

namespace sbmcert {

struct SearchPlan {
  uint64_t seed;
  double seconds;    // a safety stop: short of it, the answer depends on the seed alone
  int64_t restarts;  // further searches: the children of a Population
  bool rough;        // the labels are a guess, and worth rebuilding from blocks at any size
  bool hasty;        // the guess is probably right: stop as soon as no single move gains
};

// A good admissible labelling. Each of `labels` is in -1..n-1. If the search cannot meet a limit,
// it returns the least overloaded labelling that it met.
Labelling local_search(const Objective& objective, Labels labels, SearchPlan plan);

}  // namespace sbmcert
