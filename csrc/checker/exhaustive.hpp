// Evaluates every competitor of a model. Trusted: "optimal" may rest on its word alone.
//
// Each term of the objective is multiplied by `scale` and rounded once, and all sums are of
// integers. A term counts once or not at all in a competitor's value, so the difference of two
// values is off by at most the total of the rounding errors.
#pragma once

#include <optional>

#include "core/labels.hpp"
#include "heuristics/objective.hpp"

namespace sbmcert {

struct EnumerationPlan {
  int bits;        // of the integers: 32, 64 or 128
  double scale;    // the terms' magnitudes, scaled, must add up to less than 2^(bits - 4)
  double doubt;    // an error in differences of values that the objective itself brings
  Vertex tail;     // how many vertices, the last ones, are labelled from tables
  int64_t chunks;  // about how many pieces of work to make
  double seconds;
};

struct Enumeration {
  Labelling best;
  Labelling rival;  // another of the ties, or empty
  int64_t ties;     // at least the number of competitors as good as `best`, itself included
  int64_t visited;
  double gap;  // no competitor beats `best` by more
};

// Returns nothing if time runs out.
std::optional<Enumeration> enumerate(const Objective& objective, const EnumerationPlan& plan);

}  // namespace sbmcert
