// Searches that never look back: downhill moves, and moves that make a labelling admissible.
#pragma once

#include "core/random.hpp"
#include "heuristics/assignment.hpp"

namespace sbmcert {

// Which of the model's sizes each cluster should have: the largest goes to the largest.
std::vector<Vertex> match_sizes(const Objective& objective, std::span<const Vertex> sizes);

// Gives each vertex its best move if that gains, and again whenever a neighbour has moved.
// Ignores fixed sizes. Returns whether any vertex moved.
bool descend(Assignment& assignment, Random& random, const Deadline& deadline);

// With a table: merges the two clusters that gain most by it, if any do. Returns whether so.
bool merge_best_pair(Assignment& assignment);

// Numbers the clusters from 0 and leaves no more of them, and no more outliers, than the model
// allows. The smallest clusters are merged into the others.
void fold(const Objective& objective, Labelling& labels);

// Reaches the model's sizes by the cheapest moves from groups too large to groups too small.
void resize(Assignment& assignment);

}  // namespace sbmcert
